import { MAX_PIECES } from '../../engine/schemes/index.ts';

/** A backup is made every week and kept for `weeks`. TB is 10^12 bytes; prices are in dollars. */
export interface CostNumbers {
  weeklyTB: number;
  weeks: number;
  /** Logical shares over physical shares. */
  ratio: number;
  restoredTB: number;
  providers: number;
  r: number;
  /** For the secret-sharing schemes only. */
  z: number;
  chunkKiB: number;
  storagePerTB: number;
  egressPerTB: number;
  putsPerMillion: number;
  getsPerMillion: number;
  /** Of one storage node. Only the deduplicating schemes need one at each provider. */
  nodePerMonth: number;
}

export interface CostInputs extends CostNumbers {
  /** Whether to count what it takes to free the space of expired backups. */
  countsMaintenance: boolean;
}

export type CostNumber = keyof CostNumbers;

interface Bounds {
  least: number;
  most: number;
  isWhole?: boolean;
}

const PRICE: Bounds = { least: 0, most: 1e6 };

const BOUNDS: Record<CostNumber, Bounds> = {
  weeklyTB: { least: 0.000001, most: 1e6 },
  weeks: { least: 1, most: 5200 },
  ratio: { least: 1, most: 1e6 },
  restoredTB: { least: 0, most: 1e6 },
  providers: { least: 1, most: MAX_PIECES, isWhole: true },
  r: { least: 0, most: MAX_PIECES - 1, isWhole: true },
  z: { least: 1, most: MAX_PIECES - 1, isWhole: true },
  chunkKiB: { least: 4, most: 256 },
  storagePerTB: PRICE,
  egressPerTB: PRICE,
  putsPerMillion: PRICE,
  getsPerMillion: PRICE,
  nodePerMonth: PRICE,
};

export const COST_NUMBERS = Object.keys(BOUNDS) as CostNumber[];

const PLAIN = new Intl.NumberFormat('en-US', { maximumFractionDigits: 6 });

/** What is wrong with each number that cannot be used. */
export function faultsOf(numbers: CostNumbers): Partial<Record<CostNumber, string>> {
  const faults: Partial<Record<CostNumber, string>> = {};
  for (const name of COST_NUMBERS) {
    const { least, most, isWhole } = BOUNDS[name];
    const value = numbers[name];
    if (value >= least && value <= most && (!isWhole || Number.isInteger(value))) continue;
    const kind = isWhole ? 'a whole number' : 'a number';
    faults[name] = `Enter ${kind} from ${PLAIN.format(least)} to ${PLAIN.format(most)}.`;
  }
  if (!faults.providers && !faults.r && numbers.r >= numbers.providers) {
    faults.r = 'At least one provider must be left.';
  }
  return faults;
}

/** List prices of Amazon S3 Standard, as an example. */
export const SMALL_TEAM: CostInputs = {
  weeklyTB: 1,
  weeks: 26,
  ratio: 10,
  restoredTB: 0.1,
  providers: 6,
  r: 2,
  z: 2,
  chunkKiB: 64,
  storagePerTB: 23,
  egressPerTB: 90,
  putsPerMillion: 5,
  getsPerMillion: 0.4,
  nodePerMonth: 10,
  countsMaintenance: true,
};

/** The CDStore paper's case study. It gives no prices for requests and egress, so those stay. */
export const PAPER_CASE: CostInputs = {
  ...SMALL_TEAM,
  weeklyTB: 16,
  weeks: 26,
  ratio: 10,
  restoredTB: 0,
  providers: 4,
  r: 1,
  z: 2,
  chunkKiB: 8,
  storagePerTB: 30,
  nodePerMonth: 660 / 4,
};

/** The dollars a month that the paper reports for that case. */
export const PAPER_BILL = { singleCloud: 12_250, aontRs: 16_400, storage: 2880, nodes: 660 };
