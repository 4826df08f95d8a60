import { StrewError } from '../../engine/errors.ts';
import type { Scheme } from '../../engine/schemes/index.ts';
import {
  type Coding,
  chooseCoding,
  LayoutError,
  type SchemeId,
  SECRET_SCHEMES,
} from '../../engine/schemes/index.ts';
import { sum } from '../../engine/util/index.ts';
import { type Footprint, footprintOf, SINGLE_CLOUD } from './footprint.ts';
import { type CostInputs, faultsOf, UNIT_BYTES } from './inputs.ts';

const TB = 1e12;
const WEEKS_IN_A_MONTH = 365.25 / 7 / 12;

export const COST_ITEMS = [
  'shares',
  'metadata',
  'maintenance',
  'nodes',
  'requests',
  'egress',
  'minimums',
] as const;
/** `maintenance` is the space that is not yet freed and the egress of repacking; `egress` is restores. */
export type CostItem = (typeof COST_ITEMS)[number];

/** One month, once the first backups have begun to expire. */
export interface Bill {
  storedBytes: number;
  sentBytes: number;
  items: Record<CostItem, number>;
  total: number;
}

export type SchemeEstimate = { scheme: SchemeId } & (
  | { coding: Coding; bill: Bill }
  | { coding?: undefined; bill?: undefined; reason: string }
);

export interface Estimate {
  singleCloud: Bill;
  schemes: SchemeEstimate[];
}

/** Every scheme on all the providers, and one encrypted copy in a single cloud. */
export function estimateCosts(inputs: CostInputs): Estimate {
  const [fault] = Object.entries(faultsOf(inputs));
  if (fault) throw new StrewError('invalid', fault.join(': '));
  return {
    singleCloud: billFor(SINGLE_CLOUD, { ...inputs, providers: 1 }),
    schemes: SECRET_SCHEMES.map((scheme) => estimateScheme(scheme, inputs)),
  };
}

/** The share of `baseline` that `total` saves. Negative when it costs more; undefined beside nothing. */
export function savingOf(total: number, baseline: number): number | undefined {
  return baseline > 0 ? 1 - total / baseline : undefined;
}

function estimateScheme({ id, family }: Scheme<SchemeId>, inputs: CostInputs): SchemeEstimate {
  const { providers, r } = inputs;
  const z = family === 'secret-sharing' ? inputs.z : 0;
  const k = providers - r - z;
  if (k < 1) return { scheme: id, reason: `It needs at least ${r + z + 1} providers.` };
  try {
    const coding = chooseCoding(id, { k, r, z }, { providers });
    return { scheme: id, coding, bill: billFor(footprintOf(coding, inputs), inputs) };
  } catch (error) {
    if (error instanceof LayoutError) return { scheme: id, reason: error.reason };
    throw error;
  }
}

function billFor(footprint: Footprint, inputs: CostInputs): Bill {
  const { keptTB, weeks } = inputs;
  const unitsInTB = TB / UNIT_BYTES[inputs.unit];
  const storage = (terabytes: number): number => terabytes * unitsInTB * inputs.storagePrice;
  const monthlyTB = (keptTB / weeks) * WEEKS_IN_A_MONTH;
  const storedTB = (footprint.shares + footprint.metadata + footprint.unfreed) * keptTB;
  const billedTB = Math.max(
    storedTB * Math.max(1, inputs.leastDays / (7 * weeks)),
    inputs.providers * inputs.leastTB,
  );
  const repackedTB = footprint.fetchedForMaintenance * monthlyTB;
  const restoredTB = footprint.fetched * inputs.restoredTB;
  const fetchedTB = repackedTB + restoredTB;
  const paidShare = fetchedTB > 0 ? Math.max(0, 1 - (inputs.freeEgress * storedTB) / fetchedTB) : 0;
  const egress = (terabytes: number): number =>
    terabytes * paidShare * unitsInTB * inputs.egressPrice;
  const sentBytes = footprint.sent * monthlyTB * TB;
  const puts = sentBytes * footprint.putsPerSentByte;
  const gets = fetchedTB * TB * footprint.getsPerFetchedByte;
  const items = {
    shares: storage(footprint.shares * keptTB),
    metadata: storage(footprint.metadata * keptTB),
    maintenance: storage(footprint.unfreed * keptTB) + egress(repackedTB),
    nodes: footprint.nodes * inputs.nodePerMonth,
    requests: (puts * inputs.putsPerThousand + gets * inputs.getsPerThousand) / 1000,
    egress: egress(restoredTB),
    minimums: storage(billedTB - storedTB),
  };
  return { storedBytes: storedTB * TB, sentBytes, items, total: sum(Object.values(items)) };
}
