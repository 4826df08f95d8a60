import { LRUCache } from 'lru-cache';
import { Budget } from '../../util/budget.ts';
import { at } from '../../util/lists.ts';
import type { KnownRecord } from './known-record.ts';
import { byKey } from './rows.ts';
import { anyCovers, type CatalogData, Snapshot } from './snapshot.ts';
import { View } from './view.ts';

const COVERED_REMEMBERED = 10_000;

/** The records by which the view has moved on; undefined if a snapshot holds others as well. */
export type News = readonly KnownRecord[] | undefined;

/** Merges records into the current view, and lets go of those that a snapshot covers. */
export class CatalogIndex {
  view: View;
  readonly #data: CatalogData;
  readonly #covered = new LRUCache<string, true>({ max: COVERED_REMEMBERED });
  readonly #watchers = new Set<(news: News) => void>();
  readonly #turn = new Budget(1);

  constructor(data: CatalogData) {
    this.#data = data;
    this.view = new View(data);
  }

  /** Calls back whenever `view` changes, until the returned function is called. */
  watch(watcher: (news: News) => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  /** Whether the view is known to hold what this record says. */
  has(hash: string): boolean {
    return this.view.records.has(hash) || this.#covered.has(hash);
  }

  /** Asks the snapshots, so that the record itself need not be fetched. */
  async isCovered(hash: string): Promise<boolean> {
    const isCovered = await anyCovers(this.view.snapshots, hash);
    if (isCovered) this.#covered.set(hash, true);
    return isCovered;
  }

  /** It may have to read pages. If that fails, the view stays as it was. */
  add(records: readonly KnownRecord[], cached: readonly KnownRecord[] = []): Promise<void> {
    return this.#turn.run(1, undefined, async () => {
      const offered = new Map([...cached, ...records].map((it) => [it.hash, it]));
      const added = [...offered.values()].filter(({ hash }) => !this.has(hash));
      if (added.length === 0) return;
      const before = this.view;
      const all = [...before.records.values(), ...added];
      const hasNewSnapshot = added.some(({ record }) => record.snapshot);
      const snapshots = hasNewSnapshot
        ? await this.#chooseSnapshots(all)
        : before.snapshots.map(({ known }) => new Snapshot(known, all, this.#data));
      const covered = new Set<KnownRecord>();
      for (const it of hasNewSnapshot ? all : added) {
        if (await anyCovers(snapshots, it.hash, it.depth)) covered.add(it);
      }
      const kept = new Map(all.flatMap((it) => (covered.has(it) ? [] : [[it.hash, it] as const])));
      const fresh = added.filter((it) => !covered.has(it));
      const tail = hasNewSnapshot
        ? [...kept.values()].flatMap(({ rows }) => rows)
        : before.tail.concat(fresh.flatMap(({ rows }) => rows));
      const gaps: string[] = [];
      for (const parent of new Set([...before.gaps, ...fresh.flatMap((it) => it.record.parents)])) {
        if (offered.has(parent) || this.has(parent)) continue;
        if (!(await anyCovers(snapshots, parent))) gaps.push(parent);
      }
      await this.#data.store.replace(
        fresh.filter((it) => !cached.includes(it)),
        [...covered],
      );
      this.view = new View(this.#data, {
        records: kept,
        snapshots: snapshots.map(
          ({ known }) => new Snapshot(known, [...kept.values()], this.#data),
        ),
        tail: tail.sort(byKey),
        gaps,
      });
      for (const { hash } of covered) this.#covered.set(hash, true);
      const news =
        !hasNewSnapshot || coversOnlyKnown(before, snapshots, covered) ? fresh : undefined;
      if (news) this.view.listings.inherit(before.listings, news);
      for (const watcher of this.#watchers) watcher(news);
    });
  }

  /**
   * A snapshot gives way to one that covers its proposal. That one covers more records, so in this
   * order no page is read of a snapshot that has given way, and that may have been collected.
   */
  async #chooseSnapshots(records: readonly KnownRecord[]): Promise<Snapshot[]> {
    const candidates = records
      .filter(({ record }) => record.snapshot)
      .map((known) => new Snapshot(known, records, this.#data))
      .sort((a, b) => b.root.covers - a.root.covers);
    const chosen: Snapshot[] = [];
    for (const it of candidates) if (!(await anyCovers(chosen, it.root.proposal))) chosen.push(it);
    return chosen;
  }
}

/** Whether the snapshots that are in force now say nothing that `before` did not. */
function coversOnlyKnown(
  before: View,
  snapshots: readonly Snapshot[],
  covered: ReadonlySet<KnownRecord>,
): boolean {
  if (snapshots.length !== 1 || before.snapshots.length > 1) return false;
  const gained = at(snapshots, 0).root.covers - (before.snapshots[0]?.root.covers ?? 0);
  return gained === covered.size && [...covered].every(({ hash }) => before.records.has(hash));
}
