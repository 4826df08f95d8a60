import { LRUCache } from 'lru-cache';
import { StrewError } from '../../errors.ts';
import type { Coding } from '../../schemes/registry.ts';
import type { Stripe } from '../../transfer/stripe.ts';
import { mapAhead } from '../../util/async.ts';
import type { Bytes } from '../../util/bytes.ts';
import { at } from '../../util/lists.ts';
import { byPosition, Listing, type Position, type Segment, splitIntoSegments } from './entries.ts';
import type { CatalogRecord } from './record.ts';
import type { SealedCache } from './sealed-cache.ts';

/** Part of the cache's name: a new layout starts a new cache, and fills it from the providers. */
export const INDEX_VERSION = 1;
const LISTINGS_KEPT = 64;
const STRIPES_KEPT = 1024;
const SEALS_AT_ONCE = 32;

/** A record's place in the log. */
export interface Link extends Position {
  parents: string[];
  coding?: Coding | undefined;
}

/**
 * The merged catalog, kept in this device's cache. Every key ends in the hash of the record that
 * wrote it, so nothing is ever updated, and tabs or processes share the cache with no lock.
 */
export class CatalogIndex {
  readonly links: Map<string, Link>;
  readonly #cache: SealedCache;
  readonly #listings = new LRUCache<string, Promise<Listing>>({ max: LISTINGS_KEPT });
  readonly #stripes = new LRUCache<string, Promise<Stripe>>({ max: STRIPES_KEPT });

  static async load(cache: SealedCache): Promise<CatalogIndex> {
    return new CatalogIndex(cache, await cache.values<Link>('link/'));
  }

  private constructor(cache: SealedCache, links: readonly Link[]) {
    this.#cache = cache;
    this.links = new Map(links.map((link) => [link.hash, link]));
  }

  /** The default that was chosen last, if any was. */
  get coding(): Coding | undefined {
    const choices = [...this.links.values()].filter(({ coding }) => coding);
    return choices.sort(byPosition).at(-1)?.coding;
  }

  async add(hash: string, record: CatalogRecord, sealed: Bytes): Promise<void> {
    const cache = this.#cache;
    const link = { hash, depth: record.depth, parents: record.parents, coding: record.coding };
    const segments = splitIntoSegments(hash, record);
    const entries = await Promise.all([
      cache.entry(`link/${hash}`, link),
      ...record.stripes.map((stripe) => cache.entry(`stripe/${stripe.id}/${hash}`, stripe)),
    ]);
    const sealing = mapAhead(segments, SEALS_AT_ONCE, undefined, async ([folder, segment]) =>
      cache.entry(`folder/${await cache.tag(folder)}/${hash}`, segment),
    );
    for await (const entry of sealing) entries.push(entry);
    await cache.raw.write([...entries, [`record/${hash}`, sealed]]);
    this.links.set(hash, link);
    for (const folder of segments.keys()) this.#listings.delete(folder);
    for (const { id } of record.stripes) this.#stripes.delete(id);
  }

  /** A known record, as the providers hold it. */
  async sealedRecord(hash: string): Promise<Bytes> {
    return at(await this.#cache.raw.scan(`record/${hash}`), 0)[1];
  }

  listing(folder: string): Promise<Listing> {
    return remember(this.#listings, folder, async () => {
      const prefix = `folder/${await this.#cache.tag(folder)}/`;
      return new Listing(folder, await this.#cache.values<Segment>(prefix));
    });
  }

  stripe(id: string): Promise<Stripe> {
    return remember(this.#stripes, id, async () => {
      const statements = await this.#cache.values<Stripe>(`stripe/${id}/`);
      if (statements.length > 0) return statements.reduce(mergePlacements);
      throw new StrewError('damaged', 'The catalog record that places this file’s data is lost.');
    });
  }
}

function remember<Value>(
  memo: LRUCache<string, Promise<Value>>,
  key: string,
  load: () => Promise<Value>,
): Promise<Value> {
  const known = memo.get(key);
  if (known) return known;
  const loading = load();
  memo.set(key, loading);
  loading.catch(() => memo.delete(key));
  return loading;
}

function mergePlacements(one: Stripe, other: Stripe): Stripe {
  const packs = one.packs.map((pack, i) => {
    const holders = new Set([...pack.holders, ...at(other.packs, i).holders]);
    const tried = new Set([...pack.tried, ...at(other.packs, i).tried]);
    return { ...pack, holders: [...holders], tried: [...tried].filter((id) => !holders.has(id)) };
  });
  return { ...one, packs };
}
