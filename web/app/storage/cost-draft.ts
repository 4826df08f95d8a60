import {
  COST_NUMBERS,
  type CostInputs,
  type CostNumber,
  faultsOf,
  UNIT_BYTES,
} from '../../lab/cost/inputs.ts';
import { ambiguityOf, parseNumber } from '../parse-number.ts';

/** The inputs as they are typed. */
export type CostDraft = Record<CostNumber, string> & Omit<CostInputs, CostNumber>;
export type CostFaults = Partial<Record<CostNumber, string>>;

const SIZES: readonly CostNumber[] = ['keptTB', 'restoredTB', 'leastTB'];
const PRICES: readonly CostNumber[] = [
  'storagePrice',
  'egressPrice',
  'putsPerThousand',
  'getsPerThousand',
  'nodePerMonth',
];
const SIZE_UNITS = { MB: 1e6, MiB: 2 ** 20, ...UNIT_BYTES, PB: 1e15, PiB: 2 ** 50 };

export function isSize(name: CostNumber): boolean {
  return SIZES.includes(name);
}

export function draftOf(inputs: CostInputs): CostDraft {
  const texts = COST_NUMBERS.map((name) => [
    name,
    isSize(name) ? sizeText(inputs[name]) : String(inputs[name]),
  ]);
  return { ...inputs, ...Object.fromEntries(texts) };
}

/** The inputs can be used only if there is no fault. */
export function readDraft(draft: CostDraft): { inputs: CostInputs; faults: CostFaults } {
  const inputs = { ...draft } as unknown as CostInputs;
  const questions: CostFaults = {};
  for (const name of COST_NUMBERS) {
    const { digits, factor } = withoutUnit(name, draft[name]);
    inputs[name] = (parseNumber(digits) ?? Number.NaN) * factor;
    const question = ambiguityOf(digits);
    if (question) questions[name] = question;
    else if (isSize(name) && Number.isNaN(inputs[name]))
      questions[name] = 'Enter a size with its unit, such as 2 TB or 500 GB.';
  }
  return { inputs, faults: { ...faultsOf(inputs), ...questions } };
}

function withoutUnit(name: CostNumber, text: string): { digits: string; factor: number } {
  if (PRICES.includes(name)) return { digits: text.replace(/^\s*\$|\$\s*$/, ''), factor: 1 };
  if (!isSize(name)) return { digits: text, factor: 1 };
  const typed = text.trim().toLowerCase();
  for (const [unit, bytes] of Object.entries(SIZE_UNITS)) {
    if (typed.endsWith(unit.toLowerCase()))
      return { digits: typed.slice(0, -unit.length), factor: bytes / UNIT_BYTES.TB };
  }
  // A bare 500 may be meant as GB or as TB.
  return { digits: typed, factor: parseNumber(typed) === 0 ? 1 : Number.NaN };
}

function sizeText(terabytes: number): string {
  const tebibytes = (terabytes * UNIT_BYTES.TB) / UNIT_BYTES.TiB;
  return terabytes > 0 && Number.isInteger(tebibytes) ? `${tebibytes} TiB` : `${terabytes} TB`;
}
