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
import { type CostInputs, faultsOf } from './inputs.ts';

const TB = 1e12;
const WEEKS_IN_A_MONTH = 365.25 / 7 / 12;

export const COST_ITEMS = [
  'shares',
  'metadata',
  'maintenance',
  'nodes',
  'requests',
  'egress',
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
    singleCloud: billFor(SINGLE_CLOUD, inputs),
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
  const keptTB = inputs.weeklyTB * inputs.weeks;
  const monthlyTB = inputs.weeklyTB * WEEKS_IN_A_MONTH;
  const storage = (share: number): number => share * keptTB * inputs.storagePerTB;
  const sentBytes = footprint.sent * monthlyTB * TB;
  const repackedTB = footprint.fetchedForMaintenance * monthlyTB;
  const restoredTB = footprint.fetched * inputs.restoredTB;
  const puts = sentBytes * footprint.putsPerSentByte;
  const gets = (repackedTB + restoredTB) * TB * footprint.getsPerFetchedByte;
  const items = {
    shares: storage(footprint.shares),
    metadata: storage(footprint.metadata),
    maintenance: storage(footprint.unfreed) + repackedTB * inputs.egressPerTB,
    nodes: footprint.nodes * inputs.nodePerMonth,
    requests: (puts * inputs.putsPerMillion + gets * inputs.getsPerMillion) / 1e6,
    egress: restoredTB * inputs.egressPerTB,
  };
  return {
    storedBytes: (footprint.shares + footprint.metadata + footprint.unfreed) * keptTB * TB,
    sentBytes,
    items,
    total: sum(Object.values(items)),
  };
}
