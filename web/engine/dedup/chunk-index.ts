import { LRUCache } from 'lru-cache';
import type { Catalog, View } from '../catalog/index.ts';
import { isMarked, KEYS, type StripeRow, withPrefix } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import type { VaultKeys } from '../membership/index.ts';
import type { Cache } from '../platform.ts';
import { type Findings, type Inventory, soundPacksOf } from '../repair/index.ts';
import { DATA_PIECE_BYTES, piecesNeeded } from '../schemes/index.ts';
import {
  chunkNameOf,
  type ListedChunk,
  listBytesOf,
  readChunkList,
  type Stripe,
} from '../transfer/index.ts';
import { at, type Bytes, chunksOf, forEachAhead, KIB, MIB } from '../util/index.ts';
import type { ChunkScope } from './chunk-scope.ts';
import { ChunkStore } from './chunk-store.ts';

const STRIPES_IN_MEMORY = 16;
/** Chunks come back in the order that they were stored in, so the last stripes are asked first. */
const LIKELY_STRIPES = 4;
const ROWS_AT_ONCE = 256;
const LISTS_AT_ONCE = 6;
/** What catching up costs, in bytes: looking at a stripe's row, and asking for its list. */
const ROW_BYTES = 64;
const REQUEST_BYTES = 32 * KIB;
/** Sending less than this is cheaper than any search for it. */
const LEAST_SOUGHT_BYTES = 4 * KIB;
const LEAST_BUDGET_BYTES = MIB;

/** Where the vault holds a chunk. */
interface ChunkLocation {
  stripe: Stripe;
  offset: number;
}

export interface ChunkIndexParts {
  catalog: Catalog;
  cache: Cache;
  keys: VaultKeys;
  findings: Findings;
  inventory: Inventory;
}

/** Finds chunks among the stripes of one scope that this vault's catalog states. */
export class ChunkIndex {
  /** How many sound packs the providers list, for each earlier stripe that a chunk has led to. */
  readonly soundPacks = new Map<string, number>();
  readonly #vault: ChunkIndexParts;
  readonly #scope: ChunkScope;
  readonly #store: ChunkStore;
  readonly #own = new Set<string>();
  /** By stripe, and then by fingerprint. */
  readonly #chunks = new LRUCache<string, Map<string, ListedChunk>>({ max: STRIPES_IN_MEMORY });

  constructor(vault: ChunkIndexParts, scope: ChunkScope) {
    this.#vault = vault;
    this.#scope = scope;
    this.#store = new ChunkStore(vault.cache, vault.keys);
  }

  /**
   * Indexes what other devices and collectors have done, and tells whether that is all. It costs
   * little more than `soughtBytes`, so that a small upload to a large vault stays small.
   */
  catchUp(soughtBytes: number, signal: AbortSignal): Promise<boolean> {
    const { id: scope } = this.#scope;
    const budget = {
      bytes: soughtBytes < LEAST_SOUGHT_BYTES ? 0 : LEAST_BUDGET_BYTES + soughtBytes,
    };
    return this.#vault.catalog.read(async (view) => {
      const snapshots = view.snapshots.map(({ known }) => known.hash);
      let isComplete = await this.#applyRows(await tailRowsOf(view), budget, signal);
      if (await this.#store.covers(scope, snapshots)) return isComplete;
      if (budget.bytes === 0) return false;
      for await (const rows of view.batches<StripeRow>(KEYS.stripe(), 'once')) {
        budget.bytes -= rows.length * ROW_BYTES;
        if (budget.bytes < 0) return false;
        if (!(await this.#applyRows(rows, budget, signal))) isComplete = false;
      }
      if (isComplete) await this.#store.markCovered(scope, snapshots);
      return isComplete;
    });
  }

  /** Indexes these stripes, whatever that costs. */
  async include(stripes: Iterable<string>, signal: AbortSignal): Promise<void> {
    for (const some of chunksOf(stripes, ROWS_AT_ONCE)) {
      const rows = await this.#vault.catalog.read((view) =>
        Promise.all(some.map((id) => view.stripeRow(id))),
      );
      await this.#applyRows(rows, { bytes: Infinity }, signal);
    }
  }

  /** Indexes a stripe that this upload has stored. `find` gives it once the catalog states it. */
  add(stripe: string, chunks: readonly ListedChunk[]): Promise<void> {
    this.#own.add(stripe);
    return this.#store.add(stripe, chunks, true);
  }

  async isStated(stripe: string): Promise<boolean> {
    const row = await this.#rowOf(stripe);
    return row.stripe !== undefined || isMarked(row);
  }

  /** Looks only in stripes that have `threshold` packs, so that storing a file again also repairs it. */
  async find(
    chunks: readonly { fingerprint: Bytes; bytes: Bytes }[],
    threshold: number,
    signal: AbortSignal,
  ): Promise<(ChunkLocation | undefined)[]> {
    const names = chunks.map(({ fingerprint }) => chunkNameOf(fingerprint));
    const found: (ChunkLocation | undefined)[] = names.map(() => undefined);
    const ask = async (id: string, positions: Iterable<number>): Promise<void> => {
      const stripe = await this.#reusableStripe(id, threshold);
      if (!stripe) return;
      const listed = await this.#chunksIn(stripe, signal);
      for (const i of positions) {
        const chunk = found[i] ? undefined : listed.get(at(names, i));
        if (chunk?.length === at(chunks, i).bytes.length)
          found[i] = { stripe, offset: chunk.offset };
      }
    };
    for (const id of [...this.#chunks.keys()].slice(0, LIKELY_STRIPES).reverse())
      await ask(id, names.keys());
    const open = [...names.keys()].filter((i) => !found[i]);
    const hints = await this.#store.hintsFor(open.map((i) => at(chunks, i).fingerprint));
    const hinted = new Set(hints.flat());
    await this.#listPacks(hinted, signal);
    for (const id of hinted) if (open.some((i) => !found[i])) await ask(id, open);
    return found;
  }

  /** The catalog and the cache only say what the providers were once sent. */
  async #listPacks(ids: Iterable<string>, signal: AbortSignal): Promise<void> {
    const stripes: Stripe[] = [];
    for (const id of ids) {
      const isNew = !this.#own.has(id) && !this.soundPacks.has(id);
      const stripe = isNew && this.#reusable(await this.#rowOf(id));
      if (stripe) stripes.push(stripe);
    }
    if (stripes.length === 0) return;
    const { findings, counted } = await this.#vault.inventory.listOnly(stripes, signal);
    for (const stripe of stripes)
      this.soundPacks.set(stripe.id, await soundPacksOf(stripe, findings, (it) => counted.has(it)));
  }

  #rowOf(id: string): Promise<StripeRow> {
    return this.#vault.catalog.read((view) => view.stripeRow(id));
  }

  /** A stripe with moves is about to get a tombstone, and its chunks are in the new one. */
  #reusable(row: StripeRow): Stripe | undefined {
    const { stripe, moves } = row;
    const isFit = stripe && this.#scope.holds(stripe) && !isMarked(row) && moves.length === 0;
    return isFit ? stripe : undefined;
  }

  async #reusableStripe(id: string, leastPacks: number): Promise<Stripe | undefined> {
    const stripe = this.#reusable(await this.#rowOf(id));
    const packs = stripe && (this.soundPacks.get(id) ?? (await this.#statedPacks(stripe)));
    return packs && packs >= leastPacks ? stripe : undefined;
  }

  #statedPacks(stripe: Stripe): Promise<number> {
    const { catalog, findings } = this.#vault;
    return soundPacksOf(stripe, findings, (it) => catalog.providerSet.ids.includes(it));
  }

  /** Drops stripes with a tombstone, and adds new ones. False if some list was not read. */
  async #applyRows(
    all: readonly StripeRow[],
    budget: { bytes: number },
    signal: AbortSignal,
  ): Promise<boolean> {
    const rows = all.filter((row) => isMarked(row) || this.#reusable(row));
    const marks = await this.#store.has(rows.map(({ id }) => id));
    for (const { id } of rows.filter((row, i) => isMarked(row) && marks[i]))
      await this.#store.drop(id);
    const lacking = rows.flatMap((row, i) => (!marks[i] && this.#reusable(row)) || []);
    let added = Promise.resolve();
    let count = 0;
    await forEachAhead(lacking, LISTS_AT_ONCE, signal, async (stripe, signal) => {
      const bytes = REQUEST_BYTES + listBytesOf(stripe) + Math.min(stripe.length, DATA_PIECE_BYTES);
      if (bytes > budget.bytes) return;
      budget.bytes -= bytes;
      const isReadable = (await this.#statedPacks(stripe)) >= piecesNeeded(stripe);
      const list = isReadable && (await this.#fetchList(stripe, signal));
      if (!list) return;
      count += 1;
      // One at a time, or two stripes with a chunk in common would overwrite each other's hint.
      added = added.then(() => this.#store.add(stripe.id, list));
      await added;
    });
    return count === lacking.length;
  }

  async #chunksIn(stripe: Stripe, signal: AbortSignal): Promise<Map<string, ListedChunk>> {
    const known = this.#chunks.get(stripe.id);
    if (known) return known;
    let list = await this.#store.listOf(stripe.id);
    if (!list) {
      list = await this.#fetchList(stripe, signal);
      if (list) await this.#store.add(stripe.id, list);
    }
    const chunks = new Map(list?.map((chunk) => [chunkNameOf(chunk.fingerprint), chunk]));
    this.#chunks.set(stripe.id, chunks);
    return chunks;
  }

  /** Undefined when it cannot be read, and then neither should its chunks be relied on. */
  #fetchList(stripe: Stripe, signal: AbortSignal): Promise<ListedChunk[] | undefined> {
    const { context } = this.#vault.catalog.view.data;
    return readChunkList(context, stripe, signal).catch((error) => {
      if (error instanceof StrewError) return undefined;
      throw error;
    });
  }
}

/** The stripes that records outside the snapshots say anything of. */
function tailRowsOf(view: View): Promise<StripeRow[]> {
  const rows = withPrefix(view.tail, KEYS.stripe()).map(({ row }) => row as StripeRow);
  const relevant = rows.filter((row) => isMarked(row) || (row.stripe && listBytesOf(row.stripe)));
  return Promise.all([...new Set(relevant.map(({ id }) => id))].map((id) => view.stripeRow(id)));
}
