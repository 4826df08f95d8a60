import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { open, type RootDatabase } from 'lmdb';
import type { Bytes, Cache } from '../../../web/src/engine/index.ts';
import { createPrivateFolder } from '../storage/files.ts';

/** Sorts after every ASCII character. */
const PAST_ASCII = '\x80';

type Database = RootDatabase<Uint8Array, string>;

/** An LMDB database, which several processes may use at once. */
export class DiskCache implements Cache {
  readonly #database: Database;

  static async open(folder: string, name: string): Promise<DiskCache> {
    const path = join(folder, name);
    const database = await openDatabase(path);
    if (await isWhole(database, path)) return new DiskCache(database);
    await database.close();
    await rm(path, { recursive: true, force: true });
    return new DiskCache(await openDatabase(path));
  }

  private constructor(database: Database) {
    this.#database = database;
  }

  async write(entries: readonly (readonly [string, Bytes])[]): Promise<void> {
    this.#database.transactionSync(() => {
      for (const [key, value] of entries) this.#database.putSync(key, value);
    });
  }

  async read(keys: readonly string[]): Promise<(Bytes | undefined)[]> {
    this.#database.resetReadTxn();
    return keys.map((key) => {
      const value = this.#database.get(key);
      return value && new Uint8Array(value);
    });
  }

  async scan(prefix: string): Promise<[string, Bytes][]> {
    // Otherwise a snapshot from earlier in this tick would hide what another process has written.
    this.#database.resetReadTxn();
    const range = this.#database.getRange({ start: prefix, end: prefix + PAST_ASCII });
    return Array.from(range, ({ key, value }) => [key, new Uint8Array(value)]);
  }

  async remove(prefixes: readonly string[]): Promise<void> {
    this.#database.transactionSync(() => {
      for (const prefix of prefixes) {
        const keys = [...this.#database.getKeys({ start: prefix, end: prefix + PAST_ASCII })];
        for (const key of keys) this.#database.removeSync(key);
      }
    });
  }

  close(): Promise<void> {
    return this.#database.close();
  }
}

async function openDatabase(path: string): Promise<Database> {
  await createPrivateFolder(path);
  return open({ path, noSubdir: false, encoding: 'binary' });
}

/** LMDB maps its file into memory, so reading one that was cut short would kill the process. */
async function isWhole(database: Database, path: string): Promise<boolean> {
  const { lastPageNumber, pageSize } = database.getStats() as {
    lastPageNumber: number;
    pageSize: number;
  };
  return (await stat(join(path, 'data.mdb'))).size >= (lastPageNumber + 1) * pageSize;
}
