import { StrewError } from '../../../web/engine/errors.ts';
import { isWasteful } from './compaction.ts';
import type { Keeper } from './keeper.ts';
import { type Shares, sumShares } from './shares.ts';

// What a keeper does apart from puts and deletes. It does one of these at a time.

/** So a byte that is freed costs at most four that are copied. */
const ROUTINE_WASTE = 1 / 5;
/** Bounds a sweep's marks to some 16 MiB. Each such batch reads all lists. */
const CONTAINERS_A_SWEEP = 32_768;

export interface ChoreResults {
  /** Drops every unused span. */
  reclaim: { freedBytes: number };
  /** Builds the index afresh. */
  reindex: Shares;
  shares: Shares;
}

export type Chore = keyof ChoreResults;

export const CHORES: {
  [Name in Chore]: (keeper: Keeper, signal: AbortSignal) => Promise<ChoreResults[Name]>;
} = {
  async reclaim(keeper, signal) {
    return { freedBytes: await sweepAll(keeper, everyContainer(keeper), 0, signal) };
  },
  async reindex(keeper, signal) {
    await keeper.ledger.rebuildPlaces(signal);
    return CHORES.shares(keeper, signal);
  },
  async shares(keeper, signal) {
    await completeIndex(keeper, signal);
    const { index } = keeper.ledger;
    const shares = index && (await sumShares(index.uses(signal)));
    if (shares && index.isUsable) return shares;
    throw new StrewError('invalid', 'The index cannot be written. The disk may be full.');
  },
};

export async function completeIndex(keeper: Keeper, signal: AbortSignal): Promise<void> {
  const { ledger } = keeper;
  await keeper.checkClaim();
  await heedChangeNote(keeper);
  if (ledger.needsRebuild) await ledger.rebuildPlaces(signal);
  if (!ledger.isComplete) await ledger.recount(signal);
}

export async function heedChangeNote(keeper: Keeper): Promise<void> {
  if (!(await keeper.shared.takeChangeNote())) return;
  keeper.ledger.doubtCounts();
  keeper.mayHaveWaste = true;
}

/** Returns the bytes freed. With no index, as on a full disk, it looks at every container. */
export async function reclaimRoutinely(keeper: Keeper, signal: AbortSignal): Promise<number> {
  if (!keeper.mayHaveWaste) return 0;
  keeper.mayHaveWaste = false;
  const ids = keeper.ledger.isComplete
    ? wastefulContainers(keeper, signal)
    : everyContainer(keeper);
  try {
    return await sweepAll(keeper, ids, ROUTINE_WASTE, signal);
  } catch (error) {
    keeper.mayHaveWaste = true;
    throw error;
  }
}

async function sweepAll(
  keeper: Keeper,
  ids: AsyncIterable<string>,
  leastWaste: number,
  signal: AbortSignal,
): Promise<number> {
  const batch: string[] = [];
  let freedBytes = 0;
  for await (const id of ids) {
    if (batch.push(id) < CONTAINERS_A_SWEEP) continue;
    freedBytes += await keeper.sweep(batch.splice(0), leastWaste, signal);
  }
  if (batch.length > 0) freedBytes += await keeper.sweep(batch, leastWaste, signal);
  return freedBytes;
}

async function* everyContainer({ shared }: Keeper): AsyncGenerator<string> {
  for await (const ids of shared.containerIds()) yield* ids;
}

async function* wastefulContainers(
  { ledger }: Keeper,
  signal: AbortSignal,
): AsyncGenerator<string> {
  for await (const use of ledger.index?.uses(signal) ?? []) {
    if (isWasteful(use, ROUTINE_WASTE)) yield use.id;
  }
}
