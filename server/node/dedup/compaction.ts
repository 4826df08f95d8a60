import { rm, stat } from 'node:fs/promises';
import { at, sum } from '../../../web/engine/util/index.ts';
import { ignoring, syncFolder } from '../util/files.ts';
import { type Container, type Entry, MAX_SLOTS } from './container.ts';
import { checkUsersPresent, listFolders, runsIn } from './list-folders.ts';
import type { Run } from './pack-list.ts';
import type { SharedFolder } from './shared-folder.ts';
import type { ContainerUse, IndexedSpan } from './span-index.ts';

// Reference counts only pick the containers to look at. The lists decide which spans may go.

/** Which slots of some containers are in use: a bit each, set and never cleared. */
export class Marks {
  readonly #bits: Map<string, Uint8Array | undefined>;

  constructor(ids: readonly string[]) {
    this.#bits = new Map(ids.map((id) => [id, undefined]));
  }

  mark(runs: readonly Run[]): void {
    for (const { container, first, count } of runs) {
      if (!this.#bits.has(container)) continue;
      const bits = this.#bits.get(container) ?? new Uint8Array(MAX_SLOTS / 8);
      this.#bits.set(container, bits);
      for (let slot = first; slot < first + count; slot++) {
        bits[slot >> 3] = at(bits, slot >> 3) | (1 << (slot & 7));
      }
    }
  }

  hasAny(id: string): boolean {
    return this.#bits.get(id) !== undefined;
  }

  has(id: string, slot: number): boolean {
    return ((this.#bits.get(id)?.[slot >> 3] ?? 0) & (1 << (slot & 7))) !== 0;
  }
}

interface Compacted {
  dropped: IndexedSpan[];
  isDeleted: boolean;
  freedBytes: number;
}

export function isWasteful({ lengths, references }: ContainerUse, leastWaste: number): boolean {
  const counts = [...references.values()];
  const unused = lengths.filter((_, slot) => !counts.some((its) => its[slot]));
  return sum(unused) >= leastWaste * sum(lengths);
}

export async function markFromLists(
  shared: SharedFolder,
  marks: Marks,
  signal: AbortSignal,
): Promise<void> {
  await checkUsersPresent(shared);
  for (const folder of await listFolders(shared)) {
    signal.throwIfAborted();
    for await (const runs of runsIn(folder, signal)) marks.mark(runs);
    // A list that was seen to be gone must not come back after a power cut.
    await syncFolder(folder.path).catch(ignoring('ENOENT'));
  }
  await checkUsersPresent(shared);
}

interface Compaction {
  shared: SharedFolder;
  marks: Marks;
  /** The share of a container's bytes that must be unused before it is worth rewriting. */
  leastWaste: number;
  /** Has room for a container's spans. */
  scratch: Buffer;
  checkClaim(): Promise<void>;
}

/** Drops a container's unmarked spans in one rename or unlink. Undefined if it is left as it was. */
export async function compact(id: string, compaction: Compaction): Promise<Compacted | undefined> {
  const { shared, marks, checkClaim } = compaction;
  const path = shared.containerPath(id);
  const sizeNow = async () => (await stat(path).catch(ignoring('ENOENT')))?.size ?? 0;
  const isDeleted = !marks.hasAny(id);
  const plan = await shared.withContainer(id, async (container) => {
    if (container) return planCompaction(id, container, compaction);
    return isDeleted ? { kept: [], dropped: [] } : undefined;
  });
  if (!plan) return undefined;
  const sizeBefore = await sizeNow();
  if (isDeleted) {
    await checkClaim();
    await rm(path, { force: true });
  } else {
    await shared.writeContainer(id, plan.kept, checkClaim);
  }
  return { dropped: plan.dropped, isDeleted, freedBytes: sizeBefore - (await sizeNow()) };
}

async function planCompaction(id: string, container: Container, compaction: Compaction) {
  const { marks, leastWaste, scratch } = compaction;
  const bytesOf = (entries: readonly Entry[]) => sum(entries.map(({ length }) => length));
  const live = container.entries.filter(({ slot }) => marks.has(id, slot));
  const dead = container.entries.filter(({ slot }) => !marks.has(id, slot));
  const isWorthIt = dead.length > 0 && bytesOf(dead) >= leastWaste * bytesOf(container.entries);
  if (marks.hasAny(id) && !isWorthIt) return undefined;
  const fingerprintAt = await container.readFingerprints();
  const spans = await container.readSpans(live, scratch);
  return {
    kept: live.map(({ slot }, i) => ({
      slot,
      fingerprint: fingerprintAt(slot),
      bytes: at(spans, i),
    })),
    dropped: dead.map(({ slot, length }) => ({ slot, length, fingerprint: fingerprintAt(slot) })),
  };
}
