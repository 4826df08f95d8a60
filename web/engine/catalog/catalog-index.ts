import { LRUCache } from 'lru-cache';
import { at, Budget, Emitter } from '../util/index.ts';
import { type CatalogRecord, segmentsOf } from './changes.ts';
import type { KnownRecord } from './known-record.ts';
import { saveSighting } from './sightings.ts';
import { anyCovers, type CatalogData } from './snapshot.ts';
import { View } from './view.ts';
import { type Draft, extendView } from './view-builder.ts';

const COVERED_REMEMBERED = 10_000;

/** The records by which the view has moved on; undefined if it has changed in other ways too. */
export type NewRecords = readonly KnownRecord[] | undefined;

/** A view that an audit has built afresh. */
export interface Rebuilt extends Draft {
  /** Records that the providers no longer have, and that the device forgets too. */
  dropped: readonly KnownRecord[];
  /** Whether it differs from the current view by more than new records. */
  isBreak: boolean;
}

/** Holds the current view, and keeps the device's cache of records in step with it. */
export class CatalogIndex {
  view: View;
  /**
   * Records from this device's cache. They wait for the first sync, whose snapshots may cover them.
   */
  cached: readonly KnownRecord[] = [];
  /** Every change of `view`. */
  readonly changes = new Emitter<NewRecords>();
  readonly #data: CatalogData;
  readonly #covered = new LRUCache<string, true>({ max: COVERED_REMEMBERED });
  readonly #turn = new Budget(1);

  constructor(data: CatalogData) {
    this.#data = data;
    this.view = new View(data);
  }

  /** Whether the view is known to have taken this record into account. */
  has(hash: string): boolean {
    return this.view.records.has(hash) || this.view.doubted.has(hash) || this.#covered.has(hash);
  }

  /** The objects that the snapshots which this device has call segments. */
  get claimedSegments(): string[] {
    const { records, doubted } = this.view;
    const all = [...this.cached, ...records.values(), ...doubted.values()];
    return all.flatMap(({ record }) => segmentsNamedBy(record));
  }

  /** Whether a snapshot covers the record, so that it need not be fetched. */
  async isCovered(hash: string): Promise<boolean> {
    const { view } = this;
    const isCovered = await anyCovers(view.snapshots, hash);
    if (isCovered && view === this.view) this.#covered.set(hash, true);
    return isCovered;
  }

  /**
   * The view stays as it was if a page cannot be read, or if `accepts` refuses the new one. That is
   * asked before anything can be built on the new view, and even when there is nothing to add.
   */
  add(
    records: Iterable<KnownRecord>,
    accepts?: (view: View) => Promise<boolean>,
  ): Promise<boolean> {
    return this.#turn.run(1, undefined, async () => {
      const offered = new Map([...this.cached, ...records].map((it) => [it.hash, it]));
      const added = [...offered.values()].filter(({ hash }) => !this.has(hash));
      const draft =
        added.length > 0 ? await extendView(this.view, added, (it) => this.has(it)) : undefined;
      if (accepts && !(await accepts(draft?.view ?? this.view))) return false;
      if (draft) await this.#publish({ ...draft, dropped: [], isBreak: false });
      return true;
    });
  }

  /** Nothing is added while `build` runs. It gives undefined to leave the view as it is. */
  rebuild<Result extends Rebuilt | undefined>(
    signal: AbortSignal,
    build: () => Promise<Result>,
    onPublished: (result: Result) => void,
  ): Promise<Result> {
    return this.#turn.run(1, signal, async () => {
      const result = await build();
      if (result) await this.#publish(result, () => onPublished(result));
      return result;
    });
  }

  async #publish({ view, covered, dropped, isBreak }: Rebuilt, atOnce?: () => void): Promise<void> {
    const before = this.view;
    const isNew = ({ hash }: KnownRecord): boolean =>
      !before.records.has(hash) && !before.doubted.has(hash);
    const fresh = [...view.records.values(), ...view.doubted.values()].filter(isNew);
    const cached = new Set(this.cached.map(({ hash }) => hash));
    const unseen = fresh.filter(({ hash }) => !cached.has(hash));
    await this.#data.store.replace(unseen, [...covered, ...dropped], new Set(view.objects));
    if (unseen.length > 0) await saveSighting(view);
    this.cached = [];
    if (isBreak) this.#covered.clear();
    for (const { hash } of covered) this.#covered.set(hash, true);
    atOnce?.();
    if (!isBreak && fresh.length === 0 && view.gaps.length === before.gaps.length) return;
    this.view = view;
    const added = !isBreak && coversOnlyKnown(before, view, covered) ? fresh : undefined;
    if (added) view.listings.inherit(before.listings, added);
    this.changes.emit(added);
  }
}

/** Those that the record's snapshot uses, and those that it calls obsolete. */
export function segmentsNamedBy(record: CatalogRecord): string[] {
  const { snapshot } = record;
  return snapshot && 'obsolete' in snapshot ? [...segmentsOf(record), ...snapshot.obsolete] : [];
}

/** Whether the snapshots that are in force now say nothing that `before` did not. */
function coversOnlyKnown(
  before: View,
  { snapshots }: View,
  covered: readonly KnownRecord[],
): boolean {
  const isOld = (hash: string): boolean =>
    before.snapshots.some(({ known }) => known.hash === hash);
  if (
    snapshots.length === before.snapshots.length &&
    snapshots.every((it) => isOld(it.known.hash))
  ) {
    return true;
  }
  if (snapshots.length !== 1 || before.snapshots.length > 1) return false;
  if ('discardsAfter' in at(snapshots, 0).root) return false;
  const gained = at(snapshots, 0).root.covers - (before.snapshots[0]?.root.covers ?? 0);
  return gained === covered.length && covered.every(({ hash }) => before.records.has(hash));
}
