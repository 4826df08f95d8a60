import { isUnreadable } from '../errors.ts';
import { STRAGGLER_GRACE_MS } from '../membership/index.ts';
import type { Catalog } from './catalog.ts';
import type { KnownRecord } from './known-record.ts';
import { withPrefix } from './page-tree.ts';
import { collectorQuorum } from './quorums.ts';
import { isSnapshotName } from './record.ts';
import type { Keyed } from './rows.ts';
import type { Snapshot } from './snapshot.ts';
import { openSnapshot } from './view-builder.ts';

/** Every record that the providers list, also those that a snapshot hides. */
export class Listed {
  readonly records: readonly KnownRecord[];
  /** Each comes before those that cover it. */
  readonly snapshots: readonly Snapshot[];
  /** The names of all listed objects that are not segments, whether or not they can be read. */
  readonly names: readonly string[];
  readonly segments: readonly string[];
  /** The names of the records that claim a later format. */
  readonly newer: readonly string[];

  /** Unless it is `thorough`, it takes a snapshot's word for what is a segment. */
  static async read(catalog: Catalog, thorough: boolean, signal: AbortSignal): Promise<Listed> {
    const fetch = catalog.reader.startFetch(signal);
    const { wanted } = collectorQuorum(catalog.providerSet);
    await fetch.list({ wanted, graceMs: STRAGGLER_GRACE_MS, steady: true });
    const names = [...fetch.names.keys()];
    await fetch.fetch(fetch.untried(names.filter(isSnapshotName)));
    const claimed = fetch.claimedSegments(catalog.index);
    await fetch.fetch(fetch.untried(names.filter((hash) => thorough || !claimed.has(hash))));
    const isRecord = (hash: string): boolean => fetch.records.has(hash) || fetch.newer.has(hash);
    const isSegment = (hash: string): boolean =>
      catalog.copies.segments.has(hash) || (claimed.has(hash) && !isRecord(hash));
    const records = [...fetch.records.values()];
    return new Listed({
      records,
      snapshots: await oldestFirst(
        records
          .filter(({ record }) => record.snapshot)
          .map((known) => openSnapshot(known, records, catalog.view.data)),
      ),
      names: names.filter((hash) => !isSegment(hash)),
      segments: names.filter(isSegment),
      newer: [...fetch.newer.keys()],
    });
  }

  private constructor(parts: Omit<Listed, 'recordFacts' | 'snapshotFacts'>) {
    this.records = parts.records;
    this.snapshots = parts.snapshots;
    this.names = parts.names;
    this.segments = parts.segments;
    this.newer = parts.newer;
  }

  recordFacts(prefix: string): Keyed[] {
    return this.records.flatMap(({ rows }) => withPrefix(rows, prefix));
  }

  /** From each snapshot in turn, as far as it can be read. A fact may come several times. */
  async *snapshotFacts(prefix: string): AsyncGenerator<Keyed> {
    for (const snapshot of this.snapshots) {
      try {
        for await (const facts of snapshot.scan(prefix, { use: 'once', past: true })) yield* facts;
      } catch (error) {
        if (!isUnreadable(error)) throw error;
      }
    }
  }
}

/** Unlike the numbers that a snapshot states, another's hash shows that it came later. */
export function comesAfter(one: Snapshot, other: Snapshot): Promise<boolean> {
  return one.covers(other.known.hash).catch((error) => {
    if (isUnreadable(error)) return false;
    throw error;
  });
}

async function oldestFirst(snapshots: readonly Snapshot[]): Promise<Snapshot[]> {
  const ranks = new Map<Snapshot, number>();
  for (const one of snapshots) {
    let rank = 0;
    for (const other of snapshots) rank += Number(await comesAfter(one, other));
    ranks.set(one, rank);
  }
  return snapshots.toSorted((a, b) => (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0));
}
