import { type DBSchema, type IDBPDatabase, openDB, unwrap, wrap } from 'idb';
import type { Cache } from '../engine/platform.ts';
import { type Bytes, chunksOf } from '../engine/util/index.ts';

/** Thousands of requests in one task would freeze the page. */
const REQUESTS_AT_ONCE = 400;

interface Schema extends DBSchema {
  entries: { key: string; value: Bytes };
}

/** In IndexedDB. What the browser refuses to keep there, in private mode or when full, stays in memory. */
export async function openCache(name: string): Promise<Cache> {
  const inMemory = new Map<string, Bytes>();
  const database = await openDatabase(`strew-${name}`).catch(() => undefined);
  return {
    async write(entries) {
      const isKept = database && (await writeTo(database, entries));
      for (const [key, value] of entries) {
        if (isKept) inMemory.delete(key);
        else inMemory.set(key, value);
      }
    },
    async read(keys) {
      const stored =
        database && keys.length > 0 ? await readIn(database, keys).catch(() => []) : [];
      return keys.map((key, i) => inMemory.get(key) ?? stored[i]);
    },
    async scan(prefix) {
      const found = new Map(database && (await scanIn(database, prefix)));
      for (const [key, value] of inMemory) if (key.startsWith(prefix)) found.set(key, value);
      return [...found].sort(([a], [b]) => (a < b ? -1 : 1));
    },
    async remove(prefixes) {
      for (const key of inMemory.keys()) {
        if (prefixes.some((prefix) => key.startsWith(prefix))) inMemory.delete(key);
      }
      // A failed removal is harmless: the rows only take space.
      if (database) await removeFrom(database, prefixes).catch(() => {});
    },
    async close() {
      database?.close();
    },
  };
}

async function openDatabase(name: string): Promise<IDBPDatabase<Schema>> {
  const database = await openDB<Schema>(name, 1, {
    upgrade: (created) => created.createObjectStore('entries'),
    blocking: () => database.close(),
  });
  return database;
}

async function writeTo(
  database: IDBPDatabase<Schema>,
  entries: Parameters<Cache['write']>[0],
): Promise<boolean> {
  try {
    const { store, done } = database.transaction('entries', 'readwrite', { durability: 'relaxed' });
    const bare = unwrap(store);
    await Promise.all([done, inBatches(entries, ([key, value]) => bare.put(value, key))]);
    return true;
  } catch {
    return false;
  }
}

async function readIn(
  database: IDBPDatabase<Schema>,
  keys: readonly string[],
): Promise<(Bytes | undefined)[]> {
  const bare = unwrap(database.transaction('entries').store);
  return (await inBatches(keys, (key) => bare.get(key))).map(({ result }) => result);
}

/** Requests end in order, so only the last of each batch is waited for. */
async function inBatches<Item>(
  items: readonly Item[],
  ask: (item: Item) => IDBRequest,
): Promise<IDBRequest[]> {
  const requests: IDBRequest[] = [];
  for (const some of chunksOf(items, REQUESTS_AT_ONCE)) {
    requests.push(...some.map(ask));
    await wrap(requests.at(-1) as IDBRequest);
  }
  return requests;
}

async function removeFrom(
  database: IDBPDatabase<Schema>,
  prefixes: readonly string[],
): Promise<void> {
  const { store, done } = database.transaction('entries', 'readwrite', { durability: 'relaxed' });
  await Promise.all([done, ...prefixes.map((prefix) => store.delete(rangeOf(prefix)))]);
}

function rangeOf(prefix: string): IDBKeyRange {
  return IDBKeyRange.bound(prefix, `${prefix}\uffff`);
}

async function scanIn(database: IDBPDatabase<Schema>, prefix: string): Promise<[string, Bytes][]> {
  const range = rangeOf(prefix);
  try {
    const { store } = database.transaction('entries');
    const [keys, values] = await Promise.all([store.getAllKeys(range), store.getAll(range)]);
    return values.map((value, i) => [keys[i] as string, value]);
  } catch (cause) {
    // An empty answer would look like a vault that has lost its files.
    throw new Error('This browser has cleared Strew’s cache. Nothing is lost: reload the page.', {
      cause,
    });
  }
}
