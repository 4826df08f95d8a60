import { LRUCache } from 'lru-cache';
import type { Catalog, View } from '../catalog/index.ts';
import { isMarked, KEYS, type StripeRow, withPrefix } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import type { VaultKeys } from '../membership/index.ts';
import type { Cache } from '../platform.ts';
import type { Findings } from '../repair/index.ts';
import { soundPacksOf } from '../repair/index.ts';
import { piecesNeeded } from '../schemes/index.ts';
import type { Stripe } from '../transfer/index.ts';
import { readFingerprints } from '../transfer/index.ts';
import { at, type Bytes, forEachAhead, toHex } from '../util/index.ts';
import { ChunkStore, fingerprintsIn } from './chunk-store.ts';
import type { ZoneInUse } from './zones.ts';

const STRIPES_IN_MEMORY = 16;
/** Chunks come back in the order that they were stored in, so the last stripes are asked first. */
const LIKELY_STRIPES = 4;
const ROWS_AT_ONCE = 256;
const LISTS_AT_ONCE = 6;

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
}

/** Finds chunks among the stripes of one zone that this vault's catalog states. */
export class ChunkIndex {
  readonly #vault: ChunkIndexParts;
  readonly #zone: ZoneInUse;
  readonly #store: ChunkStore;
  /** By stripe, and then by fingerprint. */
  readonly #offsets = new LRUCache<string, Map<string, number>>({ max: STRIPES_IN_MEMORY });

  constructor(vault: ChunkIndexParts, zone: ZoneInUse) {
    this.#vault = vault;
    this.#zone = zone;
    this.#store = new ChunkStore(vault.cache, vault.keys);
  }

  /** Indexes what other devices and collectors have done. Its requests reveal nothing of any file. */
  async catchUp(signal: AbortSignal): Promise<void> {
    const { id: zone } = this.#zone;
    await this.#vault.catalog.read(async (view) => {
      const snapshots = view.snapshots.map(({ known }) => known.hash);
      const isCovered = await this.#store.covers(zone, snapshots);
      const rows: StripeRow[] = [];
      let isComplete = true;
      const flush = async (): Promise<void> => {
        if (!(await this.#applyRows(rows.splice(0), signal))) isComplete = false;
      };
      for await (const row of isCovered ? tailRowsOf(view) : view.scan<StripeRow>(KEYS.stripe())) {
        if (!isMarked(row) && !this.#isReusable(row)) continue;
        if (rows.push(row) >= ROWS_AT_ONCE) await flush();
      }
      await flush();
      if (isComplete && !isCovered) await this.#store.markCovered(zone, snapshots);
    });
  }

  /** Indexes a stripe that this upload has stored. */
  add(stripe: string, fingerprints: Bytes): Promise<void> {
    return this.#store.add(stripe, fingerprints, true);
  }

  /** Looks only in stripes that have `threshold` packs, so that storing a file again also repairs it. */
  async find(
    fingerprints: readonly Bytes[],
    threshold: number,
    signal: AbortSignal,
  ): Promise<(ChunkLocation | undefined)[]> {
    const names = fingerprints.map(toHex);
    const found: (ChunkLocation | undefined)[] = names.map(() => undefined);
    const asked = new Set<string>();
    const ask = async (id: string): Promise<void> => {
      if (asked.has(id)) return;
      asked.add(id);
      const stripe = await this.#reusableStripe(id, threshold);
      const offsets = stripe && (await this.#offsetsIn(stripe, signal));
      for (const [i, name] of names.entries()) {
        const offset = found[i] ? undefined : offsets?.get(name);
        if (stripe && offset !== undefined) found[i] = { stripe, offset };
      }
    };
    for (const id of [...this.#offsets.keys()].slice(0, LIKELY_STRIPES).reverse()) await ask(id);
    const open = [...names.keys()].filter((i) => !found[i]);
    const hints = await this.#store.hintsFor(open.map((i) => at(fingerprints, i)));
    for (const [position, i] of open.entries()) {
      for (const id of at(hints, position)) if (!found[i]) await ask(id);
    }
    return found;
  }

  /** A stripe with moves is about to get a tombstone, and its chunks are in the new one. */
  #isReusable(row: StripeRow): boolean {
    const { stripe, moves } = row;
    const isOfZone = stripe?.chunks !== undefined && stripe.zoneKey === this.#zone.zoneKey;
    return isOfZone && !isMarked(row) && moves.length === 0;
  }

  async #reusableStripe(id: string, leastPacks?: number): Promise<Stripe | undefined> {
    const { catalog, findings } = this.#vault;
    const row = await catalog.read((view) => view.stripeRow(id));
    if (!row.stripe || !this.#isReusable(row)) return undefined;
    const packs = await soundPacksOf(row.stripe, findings, (it) =>
      catalog.providerSet.ids.includes(it),
    );
    return packs >= (leastPacks ?? piecesNeeded(row.stripe)) ? row.stripe : undefined;
  }

  /** Drops stripes with a tombstone, and adds new ones. False if some list could not be read. */
  async #applyRows(rows: readonly StripeRow[], signal: AbortSignal): Promise<boolean> {
    const marks = await this.#store.has(rows.map(({ id }) => id));
    for (const { id } of rows.filter((row, i) => isMarked(row) && marks[i]))
      await this.#store.drop(id);
    const lacking = rows.filter((row, i) => !isMarked(row) && !marks[i]);
    let added = Promise.resolve();
    let count = 0;
    await forEachAhead(lacking, LISTS_AT_ONCE, signal, async ({ id }, signal) => {
      const stripe = await this.#reusableStripe(id);
      const list = stripe && (await this.#fetchList(stripe, signal));
      if (!list) return;
      count += 1;
      // One at a time, or two stripes with a chunk in common would overwrite each other's hint.
      added = added.then(() => this.#store.add(id, list));
      await added;
    });
    return count === lacking.length;
  }

  async #offsetsIn(stripe: Stripe, signal: AbortSignal): Promise<Map<string, number>> {
    const known = this.#offsets.get(stripe.id);
    if (known) return known;
    let list = await this.#store.listOf(stripe.id);
    if (!list) {
      list = await this.#fetchList(stripe, signal);
      if (list) await this.#store.add(stripe.id, list);
    }
    const offsets = new Map<string, number>();
    let offset = 0;
    for (const [i, fingerprint] of (list ? fingerprintsIn(list) : []).entries()) {
      offsets.set(toHex(fingerprint), offset);
      offset += at(stripe.chunks ?? [], i);
    }
    this.#offsets.set(stripe.id, offsets);
    return offsets;
  }

  /** Undefined when it cannot be read, and then neither should its chunks be relied on. */
  #fetchList(stripe: Stripe, signal: AbortSignal): Promise<Bytes | undefined> {
    const { context } = this.#vault.catalog.view.data;
    return readFingerprints(context, stripe, signal).catch((error) => {
      if (error instanceof StrewError) return undefined;
      throw error;
    });
  }
}

/** The stripes that records outside the snapshots say anything of. */
async function* tailRowsOf(view: View): AsyncGenerator<StripeRow> {
  const rows = withPrefix(view.tail, KEYS.stripe()).map(({ row }) => row as StripeRow);
  const relevant = rows.filter((row) => row.stripe?.chunks || isMarked(row));
  for (const id of new Set(relevant.map(({ id }) => id))) yield view.stripeRow(id);
}
