import { at, type Bytes, concatBytes } from '../util/index.ts';
import type { MirrorFile } from './mirror-file.ts';

export interface BlockChange {
  slot: number;
  key: Bytes;
  stored: Bytes;
}

export interface SegmentChange {
  index: number;
  /** The keys in force. A commit keeps them up to date. */
  keys: Bytes[];
  /** By ascending slot. With none, only the keys are written. */
  blocks: BlockChange[];
}

/**
 * The multiphase commit: the new keys beside the old, then the data, then the new keys alone. A
 * segment changes R blocks a round, and a round's first phase is also the last of the round before.
 * All segments go through the phases together, and so share the syncs. The caller makes the last sync.
 */
export async function commit(
  file: MirrorFile,
  changes: readonly SegmentChange[],
  signal: AbortSignal | undefined,
): Promise<void> {
  const { reservedSlots } = file.geometry;
  let open = changes;
  for (let done = 0; ; done += reservedSlots) {
    signal?.throwIfAborted();
    const roundOf = ({ blocks }: SegmentChange) => blocks.slice(done, done + reservedSlots);
    for (const change of open) {
      const { index, keys } = change;
      const oldKeys = new Map(roundOf(change).map(({ slot }) => [slot, at(keys, slot)]));
      for (const { slot, key } of roundOf(change)) keys[slot] = key;
      await file.writeTable(index, { keys, oldKeys });
    }
    open = open.filter(({ blocks }) => blocks.length > done);
    if (open.length === 0) return;
    await file.store.sync();
    for (const change of open) {
      for (const run of runsOf(roundOf(change))) {
        const stored = concatBytes(...run.map((block) => block.stored));
        await file.writeBlocks(change.index, at(run, 0).slot, stored);
      }
    }
    await file.store.sync();
  }
}

/** Neighbours take one write. */
function runsOf(blocks: readonly BlockChange[]): BlockChange[][] {
  const runs: BlockChange[][] = [];
  for (const block of blocks) {
    const run = runs.at(-1);
    if (run?.at(-1)?.slot === block.slot - 1) run.push(block);
    else runs.push([block]);
  }
  return runs;
}
