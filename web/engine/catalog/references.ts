import { isUnreadable } from '../errors.ts';
import type { ByteRange } from '../format/index.ts';
import type { Extent, Stripe } from '../transfer/index.ts';
import { addRange, getOrAdd, range, sum } from '../util/index.ts';
import { attachmentsOf, THUMBNAIL } from './attachments.ts';
import type { Catalog } from './catalog.ts';
import type { Removal, StoredData } from './changes.ts';
import { compareCopies } from './copy-comparison.ts';
import type { ExtentRun } from './extent-list.ts';
import { areAllSwept, bestOf, extentRunsOf, type Place, placesOf, unsweptOf } from './locate.ts';
import { groupsOf } from './merge.ts';
import {
  type FileRow,
  isMarked,
  KEYS,
  type Keyed,
  type PendingRow,
  rowId,
  type StripeRow,
  statementOf,
} from './rows.ts';
import { probeStripe } from './stripe-probe.ts';
import { type Outline, StripeTable, storedStripes } from './stripe-table.ts';
import type { View } from './view.ts';

const PREFIX_DIGITS = 4;
/** The ranges of neighbouring files join, so this many rows take the memory of one stripe. */
const ROWS_PER_STRIPE = 16;

/** The hexadecimal names from `start` up to `end`. Memory holds one slice of a vault at a time. */
export interface Slice {
  start: string;
  end: string;
}

/** Each slice takes a pass over the catalog, so there are only as many as its stripes call for. */
export async function slicesOf(catalog: Catalog): Promise<Slice[]> {
  const { sliceRows } = catalog.tuning;
  const prefixes = 16 ** PREFIX_DIGITS;
  const weight = await catalog.read(async (view) => {
    if (view.rowCount < sliceRows) return 0;
    let stripes = 0;
    for await (const rows of view.batches(KEYS.stripe(), 'once')) stripes += rows.length;
    return stripes + (view.rowCount - stripes) / ROWS_PER_STRIPE;
  });
  const count = Math.min(prefixes, Math.ceil((weight + 1) / sliceRows));
  const bound = (i: number): string =>
    i === count
      ? 'g'
      : Math.floor((i * prefixes) / count)
          .toString(16)
          .padStart(PREFIX_DIGITS, '0');
  return range(0, count).map((i) => ({ start: bound(i), end: bound(i + 1) }));
}

export function isIn({ start, end }: Slice, name: string): boolean {
  return name >= start && name < end;
}

export interface ReferenceOptions {
  /** The stripes to find out about. */
  isAsked(stripe: string): boolean;
  /** How long the rows that a change has cancelled are kept: until this time, or with 0 no longer. */
  keptUntil?: ((change: string) => number) | undefined;
  /** Saves memory by leaving `live`, `current`, `keptUntil` and `fileBytes` empty. */
  skipsRanges?: boolean | undefined;
  /** Hears of each version that stands, in the order of the keys, and then of its part of `current`. */
  listener?: ReferenceListener | undefined;
  /** Told of each range that a version or its attachments are read from. `isPast`: only in history. */
  onRead?: ((extent: Extent, row: FileRow, isPast: boolean) => void) | undefined;
  signal: AbortSignal;
}

export interface ReferenceListener {
  onVersion(row: FileRow): void;
  onExtent(extent: Extent, isThumbnail: boolean): void;
}

/** Two copies of the same bytes, by the catalog's moves. */
export interface Duplicate {
  extent: Extent;
  /** The one that is read. */
  best: Extent;
}

/** What one view refers to, with its history, among the stripes that are asked about. */
export class References {
  /** The stripes whose packs must stay. */
  readonly needed = new Set<string>();
  /** Those of them that hold only thumbnails. If one cannot be read, nothing is lost. */
  readonly dispensable = new Set<string>();
  /** The stripes that are needed whole, by an unfinished upload or a snapshot. */
  readonly pinned = new Set<string>();
  /** What files read of each stripe, now or in history, ascending and apart. */
  readonly live = new Map<string, ByteRange[]>();
  /** The same without history. */
  readonly current = new Map<string, ByteRange[]>();
  /** For a stripe that history refers to: until when it does. */
  readonly keptUntil = new Map<string, number>();
  /** The stripes that hold data of versions which have left history. */
  readonly expired = new Set<string>();
  /** How many bytes of versions lie in each stripe. What two versions share counts twice. */
  readonly fileBytes = new Map<string, number>();
  /** For each stripe that files lead to, or through, and are not read from: what it has of them. */
  readonly duplicates = new Map<string, Duplicate[]>();
  /** The stripes that some file's extents lead to, or through whose moves they lead. */
  readonly reached = new Set<string>();
  /** Versions whose data was swept before they were committed. None was ever reported as stored. */
  readonly dangling: Removal[] = [];
  /** Versions whose list of extents cannot be read. While there is one, every stripe is pinned. */
  readonly unreadable: { row: FileRow; error: unknown }[] = [];
  /** Whether a list of extents has copies that differ. Every stripe is then pinned too. */
  hasWrongList = false;
  /** The number of versions that have left history, and are still in the catalog. */
  expiredVersions = 0;
  readonly view: View;
  readonly #options: ReferenceOptions;
  readonly #table: StripeTable;
  #isAnyUnknown = false;

  static async find(view: View, options: ReferenceOptions): Promise<References> {
    const found = new References(
      await StripeTable.read(view, { isWanted: options.isAsked }),
      options,
    );
    for (const { root } of view.snapshots) if ('stripes' in root) found.#pin(root.stripes);
    for (const { record } of view.records.values()) {
      if (record.proposal) found.#pin(record.stripes.map(({ id }) => id));
    }
    for await (const { note: checkpoint } of view.scan<PendingRow>(KEYS.pending()))
      found.#pin(checkpoint.stripes);
    for await (const facts of view.facts(KEYS.entries, { use: 'once', past: true })) {
      options.signal.throwIfAborted();
      for (const group of groupsOf(facts)) await found.#addVersions(group);
    }
    if (found.#isAnyUnknown) await found.#pinAll();
    return found;
  }

  /**
   * As `find`, on the current view. An unreadable list may have moved, so it syncs and looks again.
   */
  static async read(catalog: Catalog, options: ReferenceOptions): Promise<References> {
    for (let starts = 1; ; starts++) {
      const found = await catalog.read((view) => References.find(view, options));
      const [first] = found.unreadable;
      if (!first || !(await catalog.mayStartAfresh(found.view, first.error, starts))) return found;
    }
  }

  private constructor(table: StripeTable, options: ReferenceOptions) {
    this.view = table.view;
    this.#table = table;
    this.#options = options;
  }

  #pin(stripes: readonly string[]): void {
    for (const id of stripes.filter(this.#options.isAsked)) {
      this.pinned.add(id);
      this.#need(id, false);
    }
  }

  #need(id: string, isDispensable: boolean): void {
    if (!isDispensable) this.dispensable.delete(id);
    else if (!this.needed.has(id)) this.dispensable.add(id);
    this.needed.add(id);
  }

  /**
   * Any stripe may hold the data of a version whose list cannot be read, and any move lead to it.
   */
  async #pinAll(): Promise<void> {
    for await (const row of this.view.scan<StripeRow>(KEYS.stripe(), 'once')) {
      const { id, moves } = row;
      if (statementOf(row)) this.#pin([id]);
      if ((statementOf(row) || moves.length > 0) && this.#options.isAsked(id)) this.reached.add(id);
    }
  }

  /** The bytes of a stripe that only history reads. */
  historyBytesIn(id: string): number {
    const lengthOf = (ranges: readonly ByteRange[] = []): number =>
      sum(ranges.map(({ length }) => length));
    return lengthOf(this.live.get(id)) - lengthOf(this.current.get(id));
  }

  /** The facts of one key. */
  async #addVersions(facts: readonly Keyed[]): Promise<void> {
    const { keptUntil = () => Infinity } = this.#options;
    const ends = facts.flatMap(({ by }) => (by === undefined ? [] : keptUntil(by)));
    const until = ends.length > 0 ? Math.min(...ends) : undefined;
    for (const { row } of facts) {
      if (row?.type !== 'file') continue;
      if (until === 0) this.expiredVersions += 1;
      if (until === undefined) this.#options.listener?.onVersion(row);
      const isWhole = await this.#follow(row, row.version, until);
      for (const [name, data] of attachmentsOf(row, facts)) {
        if (name !== THUMBNAIL) await this.#follow(row, data, until);
        else for (const part of this.#partsOf(data)) await this.#addPart(row, part, 1, until, true);
      }
      if (!isWhole && until === undefined)
        this.dangling.push({ path: row.path, type: 'file', records: [rowId(row)] });
    }
  }

  /** `until` is undefined for a version that stands. Gives false if some of its data is swept. */
  async #follow(row: FileRow, data: StoredData, until: number | undefined): Promise<boolean> {
    let isWhole = true;
    const parts = this.#partsOf(data);
    for (const part of parts) {
      if (!(await this.#addPart(row, part, data.indirect ? 0 : 1, until))) isWhole = false;
    }
    if (data.indirect && until !== 0) await this.#checkList(parts);
    if (!data.indirect || !isWhole) return isWhole;
    for await (const { times, ...extent } of this.#runsOf(row, data, until)) {
      for (const part of this.#table.partsOf(extent))
        if (!(await this.#addPart(row, part, times, until))) isWhole = false;
    }
    return isWhole;
  }

  #partsOf({ extents }: StoredData): Extent[] {
    return extents.flatMap((it) => this.#table.partsOf(it));
  }

  /** As far as the list can be read. What goes wrong with the extents in it is no fault of the list. */
  async *#runsOf(
    row: FileRow,
    data: StoredData,
    until: number | undefined,
  ): AsyncGenerator<ExtentRun> {
    try {
      yield* extentRunsOf(this.view, data);
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      if (until === undefined) this.unreadable.push({ row, error });
      // A list in history that is lost for good must not hold everything else.
      const { providerSet } = this.view.data.context;
      const mayComeBack = until !== 0 && !providerSet.ids.every((id) => providerSet.isUsable(id));
      this.#isAnyUnknown ||= until === undefined || mayComeBack;
    }
  }

  /** A false move or statement can put another list in a file's way, and so disown its data. */
  async #checkList(extents: readonly Extent[]): Promise<void> {
    for (const extent of extents) {
      const stated = this.#table.placesOf(extent).filter(({ row }) => row.stripe || row.former);
      if (stated.length < 2 && !stated[0]?.row.isDisputed) continue;
      const agreement = await compareCopies(this.view, extent, this.#options.signal);
      this.hasWrongList ||= agreement === 'wrong';
      this.#isAnyUnknown ||= agreement !== 'same';
    }
  }

  /** `times` is how often a file has these bytes: never, if they are its list of extents. */
  async #addPart(
    row: FileRow,
    extent: Extent,
    times: number,
    until: number | undefined,
    isDispensable = false,
  ): Promise<boolean> {
    const places = this.#table.placesOf(extent);
    const best = bestOf(places) ?? (until === 0 ? undefined : await this.#unswept(extent, places));
    for (const place of places) {
      const id = place.extent.stripe;
      const { stripe, former, isDisputed } = place.row;
      if (!this.#options.isAsked(id)) continue;
      if (until === 0) {
        if (place === best) this.expired.add(id);
        continue;
      }
      this.reached.add(id);
      if (isDisputed) this.#pin([id]);
      if (!best || !(stripe || former)) continue;
      // A marked copy cannot stand in for the others: another collector may rely on those.
      if (place === best || isMarked(best.row)) this.#need(id, isDispensable);
      if (place !== best) {
        getOrAdd(this.duplicates, id, () => []).push({ extent: place.extent, best: best.extent });
        continue;
      }
      this.#options.onRead?.(place.extent, row, until !== undefined);
      if (this.#options.skipsRanges) continue;
      addExtent(this.live, place.extent);
      if (until !== undefined) {
        this.keptUntil.set(id, Math.max(until, this.keptUntil.get(id) ?? 0));
        continue;
      }
      addExtent(this.current, place.extent);
      this.#options.listener?.onExtent(place.extent, isDispensable);
      if (times > 0) this.fileBytes.set(id, (this.fileBytes.get(id) ?? 0) + extent.length * times);
    }
    return best !== undefined || !areAllSwept(places);
  }

  async #unswept(
    extent: Extent,
    places: readonly Place<Outline>[],
  ): Promise<Place<Outline> | undefined> {
    if (!places.some(({ row }) => row.former)) return undefined;
    const unswept = await unsweptOf(this.view, await placesOf(this.view, extent));
    return places.find((it) => it.extent.stripe === unswept?.extent.stripe);
  }
}

/** Keeps the ranges of each stripe ascending and apart. */
export function addExtent(byStripe: Map<string, ByteRange[]>, extent: Extent): void {
  const { stripe, offset, length } = extent;
  const ranges = byStripe.get(stripe);
  // A list that starts empty is given room for many.
  if (ranges) addRange(ranges, extent);
  else byStripe.set(stripe, [{ offset, length }]);
}

/**
 * Each stripe that a version, history or an unfinished upload needs, once. If some file's list
 * of extents cannot be read, any stripe may be that file's, and it gives them all. It leaves out
 * thumbnails that are beyond repair. `isLost` is asked about each stripe that holds nothing else.
 */
export async function* neededStripes(
  catalog: Catalog,
  signal: AbortSignal,
  isLost = async (stripe: Stripe): Promise<boolean> =>
    (await probeStripe(catalog.view.data.context, stripe, { signal })) === 'lost',
): AsyncGenerator<Stripe> {
  for (const slice of await slicesOf(catalog)) {
    const isAsked = (id: string): boolean => isIn(slice, id);
    const { needed, dispensable } = await References.read(catalog, {
      isAsked,
      skipsRanges: true,
      signal,
    });
    for await (const stripe of storedStripes(catalog, needed)) {
      signal.throwIfAborted();
      if (!dispensable.has(stripe.id) || !(await isLost(stripe))) yield stripe;
    }
  }
}
