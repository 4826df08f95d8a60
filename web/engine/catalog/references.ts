import { isUnreadable } from '../errors.ts';
import type { ByteRange } from '../format/index.ts';
import type { Extent, Stripe } from '../transfer/index.ts';
import { addRange, getOrAdd, range } from '../util/index.ts';
import type { Catalog } from './catalog.ts';
import type { Removal } from './changes.ts';
import { areAllSwept, bestOf, extentRunsOf, placesOf } from './locate.ts';
import {
  type FileRow,
  type FolderRow,
  isMarked,
  KEYS,
  type PendingRow,
  rowId,
  type StripeRow,
} from './rows.ts';
import type { View } from './view.ts';

const PREFIX_DIGITS = 4;

/** The hexadecimal names from `start` up to `end`. Memory holds one slice of a vault at a time. */
export interface Slice {
  start: string;
  end: string;
}

export function slicesOf({ view, tuning }: Catalog): Slice[] {
  const prefixes = 16 ** PREFIX_DIGITS;
  const count = Math.min(prefixes, Math.ceil((view.rowCount + 1) / tuning.sliceRows));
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

/** What one view refers to, among the stripes that are asked about. */
export class References {
  /** The stripes whose packs must stay. */
  readonly needed = new Set<string>();
  /** The stripes that are needed whole, by an unfinished upload or a snapshot. */
  readonly pinned = new Set<string>();
  /** What files read of each stripe, ascending and apart. */
  readonly live = new Map<string, ByteRange[]>();
  /** How many bytes of versions lie in each stripe. What two versions share counts twice. */
  readonly fileBytes = new Map<string, number>();
  /** The stripes that some file's extents lead to, or through whose moves they lead. */
  readonly reached = new Set<string>();
  /** Versions whose data was swept before they were committed. None was ever reported as stored. */
  readonly dangling: Removal[] = [];
  /** Versions whose list of extents cannot be read. While there is one, every stripe is pinned. */
  readonly unreadable: { row: FileRow; error: unknown }[] = [];
  readonly view: View;
  readonly #isAsked: (stripe: string) => boolean;

  static async find(
    view: View,
    isAsked: (stripe: string) => boolean,
    signal: AbortSignal,
  ): Promise<References> {
    const found = new References(view, isAsked);
    for (const { root } of view.snapshots) found.#pin(root.stripes);
    for (const { record } of view.records.values()) {
      if (record.proposal) found.#pin(record.stripes.map(({ id }) => id));
    }
    for await (const { note: checkpoint } of view.scan<PendingRow>(KEYS.pending()))
      found.#pin(checkpoint.stripes);
    for await (const rows of view.batches<FileRow | FolderRow>(KEYS.entries, 'once')) {
      signal.throwIfAborted();
      for (const row of rows) {
        if (row.type === 'folder' || (await found.#follow(row))) continue;
        found.dangling.push({ path: row.path, type: 'file', records: [rowId(row)] });
      }
    }
    if (found.unreadable.length > 0) await found.#pinAll();
    return found;
  }

  /**
   * As `find`, on the current view. An unreadable list may have moved, so it syncs and looks again.
   */
  static async read(
    catalog: Catalog,
    isAsked: (stripe: string) => boolean,
    signal: AbortSignal,
  ): Promise<References> {
    for (let starts = 1; ; starts++) {
      const found = await catalog.read((view) => References.find(view, isAsked, signal));
      const [first] = found.unreadable;
      if (!first || !(await catalog.mayStartAfresh(found.view, first.error, starts))) return found;
    }
  }

  private constructor(view: View, isAsked: (stripe: string) => boolean) {
    this.view = view;
    this.#isAsked = isAsked;
  }

  #pin(stripes: readonly string[]): void {
    for (const id of stripes.filter(this.#isAsked)) {
      this.pinned.add(id);
      this.needed.add(id);
    }
  }

  /**
   * Any stripe may hold the data of a version whose list cannot be read, and any move lead to it.
   */
  async #pinAll(): Promise<void> {
    for await (const { id, stripe, moves } of this.view.scan<StripeRow>(KEYS.stripe(), 'once')) {
      if (stripe) this.#pin([id]);
      if ((stripe || moves.length > 0) && this.#isAsked(id)) this.reached.add(id);
    }
  }

  /** Adds what a version refers to. Gives false if some of its data is swept. */
  async #follow(row: FileRow): Promise<boolean> {
    const { version } = row;
    let isWhole = true;
    for (const extent of version.extents) {
      if (!(await this.#addExtent(extent, version.indirect ? 0 : 1))) isWhole = false;
    }
    if (!version.indirect || !isWhole) return isWhole;
    try {
      for await (const { times, ...extent } of extentRunsOf(this.view, version)) {
        if (!(await this.#addExtent(extent, times))) isWhole = false;
      }
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      this.unreadable.push({ row, error });
    }
    return isWhole;
  }

  /** `times` is how often a file has these bytes: never, if they are its list of extents. */
  async #addExtent(extent: Extent, times: number): Promise<boolean> {
    const places = await placesOf(this.view, extent);
    const best = bestOf(places);
    for (const place of places) {
      const { id, stripe } = place.row;
      if (!this.#isAsked(id)) continue;
      this.reached.add(id);
      // A marked copy cannot stand in for the others: another collector may rely on those.
      if (stripe && (place === best || (best && isMarked(best.row)))) this.needed.add(id);
      if (place !== best) continue;
      addRange(
        getOrAdd(this.live, id, () => []),
        place.extent,
      );
      if (times > 0) this.fileBytes.set(id, (this.fileBytes.get(id) ?? 0) + extent.length * times);
    }
    return !areAllSwept(places);
  }
}

/**
 * Each stripe that a version, an unfinished upload or a snapshot needs, once. If some file's list
 * of extents cannot be read, any stripe may be that file's, and it gives them all.
 */
export async function* neededStripes(
  catalog: Catalog,
  signal: AbortSignal,
): AsyncGenerator<Stripe> {
  for (const slice of slicesOf(catalog)) {
    const { needed } = await References.read(catalog, (id) => isIn(slice, id), signal);
    for (const id of [...needed].sort()) {
      signal.throwIfAborted();
      const stripe = await catalog.stripe(id);
      if (stripe) yield stripe;
    }
  }
}
