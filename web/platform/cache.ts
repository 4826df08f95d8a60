import { type DBSchema, type IDBPDatabase, openDB } from 'idb';
import type { Cache } from '../engine/platform.ts';
import type { Bytes } from '../engine/util/index.ts';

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
    await Promise.all([done, ...entries.map(([key, value]) => store.put(value, key))]);
    return true;
  } catch {
    return false;
  }
}

async function readIn(
  database: IDBPDatabase<Schema>,
  keys: readonly string[],
): Promise<(Bytes | undefined)[]> {
  const { store } = database.transaction('entries');
  return Promise.all(keys.map((key) => store.get(key)));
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
