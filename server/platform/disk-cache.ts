import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { RootDatabase } from 'lmdb';
import { messageOf, StrewError } from '../../web/engine/errors.ts';
import type { Cache } from '../../web/engine/platform.ts';
import type { Bytes } from '../../web/engine/util/index.ts';
import { quote } from '../../web/engine/util/index.ts';
import { DATABASE_FILE, openDatabase } from '../node/util/database.ts';

/** Sorts after every ASCII character. */
const PAST_ASCII = '\x80';
/** Also what a file from another kind of processor, or another LMDB, gives. */
const DAMAGE = /^MDB_(INVALID|VERSION_MISMATCH|CORRUPTED|PAGE_NOTFOUND|BAD_TXN)\b/;

type Database = RootDatabase<Uint8Array, string>;

/** An LMDB database, which several processes on one computer may use at once. */
export class DiskCache implements Cache {
  readonly #path: string;
  readonly #database: Database;

  static async open(folder: string, name: string): Promise<DiskCache> {
    const path = join(folder, name);
    const open = (): Promise<Database> => openDatabase(path, { encoding: 'binary' });
    const database = await open().catch((error) => {
      if (!DAMAGE.test(messageOf(error))) throw error;
    });
    if (database && (await isWhole(database, path))) return new DiskCache(path, database);
    await database?.close();
    await rm(path, { recursive: true, force: true });
    return new DiskCache(path, await open());
  }

  private constructor(path: string, database: Database) {
    this.#path = path;
    this.#database = database;
  }

  write(entries: readonly (readonly [string, Bytes])[]): Promise<void> {
    return this.#change((database) => {
      for (const [key, value] of entries) database.putSync(key, value);
    });
  }

  read(keys: readonly string[]): Promise<(Bytes | undefined)[]> {
    return this.#use((database) =>
      keys.map((key) => {
        const value = database.get(key);
        return value && new Uint8Array(value);
      }),
    );
  }

  scan(prefix: string): Promise<[string, Bytes][]> {
    return this.#use((database) => {
      const range = database.getRange({ start: prefix, end: prefix + PAST_ASCII });
      return Array.from(range, ({ key, value }) => [key, new Uint8Array(value)]);
    });
  }

  remove(prefixes: readonly string[]): Promise<void> {
    return this.#change((database) => {
      for (const prefix of prefixes) {
        const keys = [...database.getKeys({ start: prefix, end: prefix + PAST_ASCII })];
        for (const key of keys) database.removeSync(key);
      }
    });
  }

  close(): Promise<void> {
    return this.#database.close();
  }

  #change(work: (database: Database) => void): Promise<void> {
    return this.#use((database) => database.transactionSync(() => work(database)));
  }

  async #use<T>(work: (database: Database) => T): Promise<T> {
    try {
      // Otherwise a snapshot from earlier in this tick would hide what another process has written.
      this.#database.resetReadTxn();
      return work(this.#database);
    } catch (cause) {
      const cache = `The cache in ${quote(this.#path)}`;
      if (!DAMAGE.test(messageOf(cause))) {
        throw new StrewError('failed', `${cache} failed: ${messageOf(cause)}.`, { cause });
      }
      // Left there, it would fail every later run too.
      await rm(this.#path, { recursive: true, force: true }).catch(() => {});
      const message = `${cache} is damaged. No file is harmed: try again, which makes a new one.`;
      throw new StrewError('failed', message, { cause });
    }
  }
}

/** LMDB maps its file into memory, so reading one that was cut short would kill the process. */
async function isWhole(database: Database, path: string): Promise<boolean> {
  const { lastPageNumber, pageSize } = database.getStats() as {
    lastPageNumber: number;
    pageSize: number;
  };
  return (await stat(join(path, DATABASE_FILE))).size >= (lastPageNumber + 1) * pageSize;
}
