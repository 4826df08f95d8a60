import { StrewError } from '../../../web/engine/errors.ts';
import { isWasteful } from './compaction.ts';
import type { ContainerStore } from './container-store.ts';
import { type DedupUsage, sumUsage } from './usage.ts';

// The maintenance of a container store: sweeping and indexing. Only one task may run at a time.

/** The unused fraction at which a container is rewritten: freeing a byte copies at most four. */
const ROUTINE_WASTE = 1 / 5;
/** Bounds a sweep's marks to some 16 MiB. Each such batch reads all lists. */
const CONTAINERS_A_SWEEP = 32_768;

/** The keys are also the endings of request files. */
export interface MaintenanceResults {
  /** Drops every unused span. */
  reclaim: { freedBytes: number };
  /** Builds the index afresh. */
  reindex: DedupUsage;
  shares: DedupUsage;
}

export type MaintenanceTask = keyof MaintenanceResults;

export const MAINTENANCE_TASKS: {
  [Name in MaintenanceTask]: (
    containers: ContainerStore,
    signal: AbortSignal,
  ) => Promise<MaintenanceResults[Name]>;
} = {
  async reclaim(containers, signal) {
    return { freedBytes: await sweepAll(containers, everyContainer(containers), 0, signal) };
  },
  async reindex(containers, signal) {
    await containers.indexer.rebuildPlaces(signal);
    return MAINTENANCE_TASKS.shares(containers, signal);
  },
  async shares(containers, signal) {
    await completeIndex(containers, signal);
    const { index } = containers.indexer;
    const usage = index && (await sumUsage(index.uses(signal)));
    if (usage && index.isUsable) return usage;
    throw new StrewError('invalid', 'The index cannot be written. The disk may be full.');
  },
};

export async function completeIndex(
  containers: ContainerStore,
  signal: AbortSignal,
): Promise<void> {
  const { indexer } = containers;
  await containers.checkClaim();
  await checkStaleFlag(containers);
  if (indexer.needsRebuild) await indexer.rebuildPlaces(signal);
  if (!indexer.isComplete) await indexer.recount(signal);
}

export async function checkStaleFlag(containers: ContainerStore): Promise<void> {
  if (!(await containers.shared.takeStaleFlag())) return;
  containers.indexer.invalidateCounts();
  containers.mayHaveWaste = true;
}

/** Returns the bytes freed. With no index, as on a full disk, it looks at every container. */
export async function reclaimRoutinely(
  containers: ContainerStore,
  signal: AbortSignal,
): Promise<number> {
  if (!containers.mayHaveWaste) return 0;
  containers.mayHaveWaste = false;
  const ids = containers.indexer.isComplete
    ? wastefulContainers(containers, signal)
    : everyContainer(containers);
  try {
    return await sweepAll(containers, ids, ROUTINE_WASTE, signal);
  } catch (error) {
    containers.mayHaveWaste = true;
    throw error;
  }
}

async function sweepAll(
  containers: ContainerStore,
  ids: AsyncIterable<string>,
  leastWaste: number,
  signal: AbortSignal,
): Promise<number> {
  const batch: string[] = [];
  let freedBytes = 0;
  for await (const id of ids) {
    if (batch.push(id) < CONTAINERS_A_SWEEP) continue;
    freedBytes += await containers.sweep(batch.splice(0), leastWaste, signal);
  }
  if (batch.length > 0) freedBytes += await containers.sweep(batch, leastWaste, signal);
  return freedBytes;
}

async function* everyContainer({ shared }: ContainerStore): AsyncGenerator<string> {
  for await (const ids of shared.containerIds()) yield* ids;
}

async function* wastefulContainers(
  { indexer }: ContainerStore,
  signal: AbortSignal,
): AsyncGenerator<string> {
  for await (const use of indexer.index?.uses(signal) ?? []) {
    if (isWasteful(use, ROUTINE_WASTE)) yield use.id;
  }
}
