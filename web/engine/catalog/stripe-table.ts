import { isUnreadable } from '../errors.ts';
import type { Extent, Stripe } from '../transfer/index.ts';
import type { Catalog } from './catalog.ts';
import type { Move, StoredData } from './changes.ts';
import { bestOf, extentRunsOf, type Place } from './locate.ts';
import { groupsOf } from './merge.ts';
import { copiesOf, cutByMoves } from './moves.ts';
import { type FileRow, isMarked, KEYS, type StripeRow } from './rows.ts';
import type { View } from './view.ts';

/** A stripe's row that only says whether it has a `stripe` or a `former`. */
export interface Outline extends Pick<StripeRow, 'moves' | 'fate' | 'isDisputed'> {
  stripe?: boolean;
  former?: boolean;
}

const PLAIN: Outline = { stripe: true, moves: [] };
const UNKNOWN: Outline = { moves: [] };
/** Looking up more stripes than this takes longer than reading all their rows. */
const MOST_LOOKUPS = 500;

interface TableOptions {
  /** Any other stripe counts as unknown, unless it is marked, disputed, moved or moved to. */
  isWanted?(id: string): boolean;
  /** Called for each stripe that is not swept. */
  onStripe?(stripe: Stripe): Promise<void>;
}

/**
 * Finds where data lies, for a pass over all files. Files name stripes in no order, so to look each
 * up would read the same pages again and again. This reads them once, and keeps about 100 bytes for
 * each stripe, and its moves.
 */
export class StripeTable {
  readonly view: View;
  /** A plain stripe has its id, so that callers can share one string for it. */
  readonly #rows = new Map<string, Outline | string>();

  static async read(view: View, { isWanted, onStripe }: TableOptions = {}): Promise<StripeTable> {
    const table = new StripeTable(view);
    const targets = new Set<string>();
    for await (const rows of view.batches<StripeRow>(KEYS.stripe(), 'once')) {
      for (const row of rows) {
        if (!isPlain(row) || (isWanted?.(row.id) ?? true)) table.#add(row);
        for (const { to } of row.moves) targets.add(to);
        if (row.stripe && onStripe) await onStripe(row.stripe);
      }
    }
    for (const id of [...targets].sort())
      if (!table.#rows.has(id)) table.#add(await view.stripeRow(id));
    return table;
  }

  private constructor(view: View) {
    this.view = view;
  }

  #add(row: StripeRow): void {
    const { id, stripe, former, fate, isDisputed } = row;
    // Parsed lists have spare room, and copies have none.
    const moves = row.moves.map(
      ({ to, ranges }): Move => ({ from: id, to, ranges: ranges.map(([a, b, c]) => [a, b, c]) }),
    );
    this.#rows.set(
      id,
      isPlain(row) ? id : { stripe: !!stripe, former: !!former, moves, fate, isDisputed },
    );
  }

  /** The id, if all of the stripe's data is read from the stripe itself. */
  unmoved(id: string): string | undefined {
    const row = this.#rows.get(id);
    return typeof row === 'string' ? row : undefined;
  }

  /** As `partsOf` of the view. */
  partsOf(extent: Extent): Extent[] {
    return cutByMoves(extent, (id) => {
      const row = this.#rows.get(id);
      return typeof row === 'object' ? row.moves : [];
    });
  }

  /** As `placesOf` of the view. */
  placesOf(extent: Extent, via: readonly string[] = []): Place<Outline>[] {
    const row = this.#rows.get(extent.stripe) ?? UNKNOWN;
    if (typeof row === 'string') return [{ extent: { ...extent, stripe: row }, row: PLAIN }];
    const copies = copiesOf(extent, row.moves, via);
    return [...copies.flatMap((it) => this.placesOf(it, [...via, extent.stripe])), { extent, row }];
  }

  /**
   * Gives `visit` each part of a version where it is read from, and first those of its list of
   * extents. It stops and gives false at one that is swept, or cannot be found.
   */
  async follow(version: StoredData, visit: (extent: Extent) => void): Promise<boolean> {
    const find = (extent: Extent): boolean =>
      this.partsOf(extent).every((part) => {
        const best = bestOf(this.placesOf(part));
        if (best) visit(best.extent);
        return best !== undefined;
      });
    try {
      if (!version.extents.every(find)) return false;
      if (!version.indirect) return true;
      for await (const extent of extentRunsOf(this.view, version)) if (!find(extent)) return false;
      return true;
    } catch (error) {
      if (isUnreadable(error)) return false;
      throw error;
    }
  }

  /**
   * The rows that only history has, with where their data lies. One whose data is swept has left
   * history. Of one whose list of extents cannot be followed, it gives the place of that list.
   */
  async *pastVersions(): AsyncGenerator<{ row: FileRow; extents: Extent[] }> {
    for await (const facts of this.view.facts(KEYS.entries, { use: 'once', past: true })) {
      if (facts.every(({ row }) => row)) continue;
      for (const group of groupsOf(facts)) {
        const row = group.find((it) => it.row?.type === 'file')?.row;
        if (row?.type !== 'file' || group.every((it) => it.row)) continue;
        const extents: Extent[] = [];
        const isWhole = await this.follow(row.version, (it) => extents.push(it));
        const { length } = row.version.extents.flatMap((it) => this.partsOf(it));
        if (extents.length >= length)
          yield { row, extents: isWhole ? extents : extents.slice(0, length) };
      }
    }
  }
}

function isPlain(row: StripeRow): boolean {
  return row.stripe !== undefined && row.moves.length === 0 && !isMarked(row) && !row.isDisputed;
}

/** These stripes as the catalog has them when each is given, in order. None that is swept. */
export async function* storedStripes(
  catalog: Catalog,
  ids: ReadonlySet<string>,
): AsyncGenerator<Stripe> {
  const { view } = catalog;
  let last = '';
  try {
    // A scan leaves no page in memory.
    const scan = ids.size > MOST_LOOKUPS ? view.scan<StripeRow>(KEYS.stripe(), 'once') : undefined;
    for await (const { id, stripe } of scan ?? []) {
      if (catalog.view !== view) break;
      last = id;
      if (stripe && ids.has(id)) yield stripe;
    }
    if (scan && catalog.view === view) return;
  } catch (error) {
    // A lookup starts afresh on a later view, or fails.
    if (!isUnreadable(error)) throw error;
  }
  for (const id of [...ids].filter((it) => it > last).sort()) {
    const stripe = await catalog.stripe(id);
    if (stripe) yield stripe;
  }
}
