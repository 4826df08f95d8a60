import { isUnreadable } from '../errors.ts';
import type { ByteRange } from '../format/index.ts';
import { dataBytesOf, type Extent } from '../transfer/index.ts';
import { addRange, getOrAdd } from '../util/index.ts';
import type { Move, StoredData } from './changes.ts';
import { extentRunsOf } from './locate.ts';
import { copiesOf, cutByStoredMoves } from './moves.ts';
import { isMarked, KEYS, type Keyed, type StripeRow, statementOf } from './rows.ts';
import { probeStripe } from './stripe-probe.ts';
import type { View } from './view.ts';

/**
 * Of the moves among discarded facts, just the parts without which a version cannot be read. Any of
 * them may be false. A collector deletes an original only after it has checked the moves there are,
 * so the first to arrive is taken.
 */
export async function neededMoves(
  viewWith: (moves: readonly Keyed[]) => View,
  later: readonly Keyed[],
  signal: AbortSignal,
): Promise<Keyed[]> {
  const finder = new MoveFinder(viewWith([]), later, signal);
  if (!finder.hasOffers) return [];
  for await (const { extents } of dataIn(finder.view))
    for (const extent of extents) await finder.reach(extent);
  const withLists = viewWith(finder.moves);
  for await (const data of dataIn(finder.view)) {
    try {
      for await (const run of data.indirect ? extentRunsOf(withLists, data) : [])
        await finder.reach(run);
    } catch (error) {
      // A list that is out of reach for now may need any move, so nothing is decided without it.
      const { providers } = withLists.data.context.providerSet;
      if (!isUnreadable(error) || providers.some(({ fault }) => fault)) throw error;
    }
  }
  return finder.moves;
}

/** Of every version, also in history. */
async function* dataIn(view: View): AsyncGenerator<StoredData> {
  for await (const facts of view.facts(KEYS.entries, { use: 'once', past: true })) {
    for (const { row } of facts) {
      if (row?.type === 'attached') yield* Object.values(row.attachments);
      if (row?.type === 'file')
        yield* [row.version, ...Object.values(row.version.attachments ?? {})];
    }
  }
}

class MoveFinder {
  readonly view: View;
  readonly #signal: AbortSignal;
  /** By the stripe that they lead from. */
  readonly #offers = new Map<string, StripeRow[]>();
  readonly #marked = new Set<string>();
  readonly #probes = new Map<string, Promise<boolean>>();
  /** For each move that is taken, its needed ranges, by how far it shifts them. */
  readonly #taken = new Map<StripeRow, Map<number, ByteRange[]>>();

  constructor(view: View, later: readonly Keyed[], signal: AbortSignal) {
    this.view = view;
    this.#signal = signal;
    for (const { row } of later) {
      if (row?.type !== 'stripe') continue;
      if (row.moves.length > 0) getOrAdd(this.#offers, row.id, () => []).push(row);
      if (isMarked(row)) this.#marked.add(row.id);
    }
  }

  get hasOffers(): boolean {
    return this.#offers.size > 0;
  }

  get moves(): Keyed[] {
    return [...this.#taken].map(([row, byShift]) => {
      const ranges = [...byShift].flatMap(([shift, needed]) =>
        needed.map(({ offset, length }): Move['ranges'][0] => [offset, length, offset + shift]),
      );
      const move = { ...(row.moves[0] as Move), ranges: ranges.sort(([a], [b]) => a - b) };
      return { key: KEYS.stripe(row.id), row: { ...row, moves: [move] } };
    });
  }

  /** Takes the moves that lead to a copy of each part of the extent, where it must. */
  async reach(extent: Extent): Promise<void> {
    const parts = await cutByStoredMoves(extent, async (id) =>
      [await this.view.stripeRow(id), ...(this.#offers.get(id) ?? [])].flatMap((it) => it.moves),
    );
    for (const part of parts) await this.#reachPart(part);
  }

  /** Whether a copy is there. */
  async #reachPart(extent: Extent, via: readonly string[] = []): Promise<boolean> {
    this.#signal.throwIfAborted();
    if (via.includes(extent.stripe)) return false;
    const row = await this.view.stripeRow(extent.stripe);
    const way = [...via, extent.stripe];
    for (const copy of copiesOf(extent, row.moves, []))
      if (await this.#reachPart(copy, way)) return true;
    const stripe = statementOf(row);
    const length = stripe ? dataBytesOf(stripe) : 0;
    if (extent.offset + extent.length <= length && (await this.#isThere(row))) return true;
    for (const offer of this.#offers.get(extent.stripe) ?? []) {
      const [copy] = copiesOf(extent, offer.moves, []);
      if (!copy || !(await this.#reachPart(copy, way))) continue;
      const byShift = getOrAdd(this.#taken, offer, () => new Map());
      addRange(
        getOrAdd(byShift, copy.offset - extent.offset, () => []),
        { offset: extent.offset, length: extent.length },
      );
      return true;
    }
    return false;
  }

  async #isThere(row: StripeRow): Promise<boolean> {
    const stripe = statementOf(row);
    if (!stripe || !(isMarked(row) || this.#marked.has(row.id))) return stripe !== undefined;
    const probe = async (): Promise<boolean> =>
      (await probeStripe(this.view.data.context, stripe, { signal: this.#signal })) === 'readable';
    return getOrAdd(this.#probes, row.id, probe);
  }
}
