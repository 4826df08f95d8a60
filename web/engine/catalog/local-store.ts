import { LRUCache } from 'lru-cache';
import * as v from 'valibot';
import { StrewError } from '../errors.ts';
import { hashOf, parseJson } from '../format/index.ts';
import { seal, unseal, type VaultKeys } from '../membership/index.ts';
import type { Cache } from '../platform.ts';
import { type Bytes, type Memo, utf8 } from '../util/index.ts';
import { type PageLink, segmentsOf } from './changes.ts';
import { type KnownRecord, knownRecord } from './known-record.ts';
import { openRecord, unpackJson } from './record.ts';
import { type Keyed, keyed } from './rows.ts';
import { pageSchema } from './schemas.ts';

/** Part of the cache's name: a new layout starts a new cache, and fills it from the providers. */
export const CACHE_VERSION = 2;
/** A parsed page takes about 0.4 MB. */
const PAGES_IN_MEMORY = 32;

/** A pass over much of the catalog reads each page `once`, and so leaves none in memory. */
export type PageUse = 'once' | 'often';

export interface LoadedPage {
  rows: Keyed[];
  pages: PageLink[];
}

/**
 * This device's copies of records and of snapshots' pages, all sealed. A key only ever has one
 * value, and whatever is missing or damaged is fetched again, so tabs share it with no lock.
 */
export class LocalStore {
  readonly keys: VaultKeys;
  readonly #cache: Cache;
  readonly #pages = new LRUCache<string, Promise<LoadedPage>>({ max: PAGES_IN_MEMORY });

  constructor(cache: Cache, keys: VaultKeys) {
    this.#cache = cache;
    this.keys = keys;
  }

  async records(): Promise<KnownRecord[]> {
    const known: KnownRecord[] = [];
    for (const [, sealed] of await this.#cache.scan('record/')) {
      const record = await openRecord(this.keys, sealed).catch(() => undefined);
      if (record) known.push(knownRecord(await hashOf(sealed), record, sealed));
    }
    return known;
  }

  /**
   * It adds before it removes, so that another tab finds each record or the snapshot that covers
   * it.
   */
  async replace(
    added: readonly KnownRecord[],
    covered: readonly KnownRecord[],
    segmentsInUse: ReadonlySet<string>,
  ): Promise<void> {
    if (added.length > 0) {
      await this.#cache.write(added.map(({ hash, sealed }) => [`record/${hash}`, sealed]));
    }
    if (covered.length > 0) {
      const owners = covered.flatMap(pageOwnersOf).filter((it) => !segmentsInUse.has(it));
      await this.#cache.remove([
        ...covered.map(({ hash }) => `record/${hash}`),
        ...owners.map((hash) => `page/${hash}`),
      ]);
    }
  }

  /** Those of a snapshot's rows that are in the cache, in no order. */
  async cachedRows(snapshot: KnownRecord): Promise<Keyed[]> {
    const pages: Keyed[][] = [];
    for (const owner of pageOwnersOf(snapshot)) {
      for (const [key, sealed] of await this.#cache.scan(`page/${owner}`)) {
        const packed = await unseal(this.keys.cache, utf8(key), sealed);
        const page = packed && (await unpackJson(pageSchema, packed).catch(() => undefined));
        if (page) pages.push(page.rows.map(keyed));
      }
    }
    return pages.flat();
  }

  async value<Value>(key: string, schema: v.GenericSchema<Value>): Promise<Value | undefined> {
    const plain = await this.#read(key);
    return plain && parseValue(schema, plain);
  }

  /** By key, in no order. */
  async values<Value>(prefix: string, schema: v.GenericSchema<Value>): Promise<Map<string, Value>> {
    const values = new Map<string, Value>();
    for (const [key, sealed] of await this.#cache.scan(prefix)) {
      const plain = await unseal(this.keys.cache, utf8(key), sealed);
      if (plain) values.set(key, parseValue(schema, plain));
    }
    return values;
  }

  removeValues(keys: readonly string[]): Promise<void> {
    return this.#cache.remove(keys);
  }

  /** For pages that this device has just written. */
  async keepPages(owner: string, pages: ReadonlyMap<number, Bytes>): Promise<void> {
    const entries: [string, Bytes][] = [];
    for (const [offset, packed] of pages) {
      const key = pageKeyOf(owner, offset);
      entries.push([key, await seal(this.keys.cache, utf8(key), packed)]);
    }
    await this.#cache.write(entries);
  }

  setValue(key: string, value: unknown): Promise<void> {
    if (value === undefined) return this.#cache.remove([key]);
    return this.#write(key, utf8(JSON.stringify(value)));
  }

  /** In one write. */
  async setValues(values: readonly (readonly [key: string, value: unknown])[]): Promise<void> {
    const sealing = values.map(async ([key, value]) => {
      const plain = utf8(JSON.stringify(value));
      return [key, await seal(this.keys.cache, utf8(key), plain)] as const;
    });
    if (values.length > 0) await this.#cache.write(await Promise.all(sealing));
  }

  /** `owner` starts with the hash of the page's segment or, in format 1, of its snapshot. */
  page(
    owner: string,
    offset: number,
    use: PageUse,
    fetch: () => Promise<Bytes>,
  ): Promise<LoadedPage> {
    const key = pageKeyOf(owner, offset);
    const load = async (): Promise<LoadedPage> => {
      const packed = await this.#packedPage(key, fetch);
      const page = await unpackJson(pageSchema, packed).catch(({ message }: Error) => {
        throw new StrewError('damaged', `A page of the catalog is damaged: ${message}.`);
      });
      const rows = page.rows.map(keyed);
      if (rows.some(({ key }, i) => key < (rows[i - 1]?.key ?? ''))) {
        throw new StrewError(
          'damaged',
          'A page of the catalog is damaged: its rows are out of order.',
        );
      }
      return { rows, pages: page.pages };
    };
    return use === 'often' ? remember(this.#pages, key, load) : (this.#pages.peek(key) ?? load());
  }

  async #packedPage(key: string, fetch: () => Promise<Bytes>): Promise<Bytes> {
    const cached = await this.#read(key);
    if (cached) return cached;
    const packed = await fetch();
    await this.#write(key, packed);
    return packed;
  }

  async #read(key: string): Promise<Bytes | undefined> {
    const [sealed] = await this.#cache.read([key]);
    return sealed && unseal(this.keys.cache, utf8(key), sealed);
  }

  async #write(key: string, plain: Bytes): Promise<void> {
    await this.#cache.write([[key, await seal(this.keys.cache, utf8(key), plain)]]);
  }
}

function pageKeyOf(owner: string, offset: number): string {
  return `page/${owner}/${offset}/`;
}

function pageOwnersOf({ hash, record }: KnownRecord): string[] {
  return record.snapshot ? [hash, ...segmentsOf(record)] : [];
}

/** Loads a value once, unless that fails. */
export function remember<Value>(
  memo: Memo<Promise<Value>>,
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

function parseValue<Value>(schema: v.GenericSchema<Value>, plain: Bytes): Value {
  const { success, output } = v.safeParse(schema, parseJson(plain));
  if (success) return output;
  throw new StrewError(
    'failed',
    'This device’s cache holds something that Strew cannot read. Delete the cache: that loses no file.',
  );
}
