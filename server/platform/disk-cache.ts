import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { RootDatabase } from 'lmdb';
import { messageOf, StrewError } from '../../web/engine/errors.ts';
import type { Cache } from '../../web/engine/platform.ts';
import type { Bytes } from '../../web/engine/util/index.ts';
import { chunksOf, MIB, quote } from '../../web/engine/util/index.ts';
import { DATABASE_FILE, openDatabase } from '../node/util/database.ts';

/** Sorts after every ASCII character. */
const PAST_ASCII = '\x80';
/** Also what a file from another kind of processor, or another LMDB, gives. */
const DAMAGE = /^MDB_(INVALID|VERSION_MISMATCH|CORRUPTED|PAGE_NOTFOUND|BAD_TXN)\b/;

/** Every page that is touched stays in the process's memory until the file is mapped afresh. */
const REMAP_AFTER_BYTES = 8 * MIB;
/** What a key takes, with its share of a page. */
const ENTRY_BYTES = 128;
/** What a key takes, found or not, that begins otherwise than the one before it. */
const PAGE_BYTES = 4096;
const NEIGHBOUR_CHARACTERS = 16;
const READS_AT_ONCE = 2048;

type Database = RootDatabase<Uint8Array, string>;

/** An LMDB database, which several processes on one computer may use at once. */
export class DiskCache implements Cache {
  readonly #path: string;
  #database: Database;
  #touchedBytes = 0;
  #lastStart = '';
  #remapping: Promise<void> | undefined;

  static async open(folder: string, name: string): Promise<DiskCache> {
    const path = join(folder, name);
    const database = await open(path).catch((error) => {
      if (!DAMAGE.test(messageOf(error))) throw error;
    });
    if (database && (await isWhole(database, path))) return new DiskCache(path, database);
    await database?.close();
    await rm(path, { recursive: true, force: true });
    return new DiskCache(path, await open(path));
  }

  private constructor(path: string, database: Database) {
    this.#path = path;
    this.#database = database;
  }

  write(entries: readonly (readonly [string, Bytes])[]): Promise<void> {
    return this.#change((database) => {
      for (const [key, value] of entries) database.putSync(this.#sought(key), this.#touched(value));
    });
  }

  async read(keys: readonly string[]): Promise<(Bytes | undefined)[]> {
    const values: (Bytes | undefined)[] = [];
    for (const some of chunksOf(keys, READS_AT_ONCE)) {
      await this.#use((database) => {
        for (const key of some) {
          const value = database.get(this.#sought(key));
          values.push(value && new Uint8Array(this.#touched(value)));
        }
      });
    }
    return values;
  }

  scan(prefix: string): Promise<[string, Bytes][]> {
    return this.#use((database) => {
      const range = database.getRange({ start: prefix, end: prefix + PAST_ASCII });
      return Array.from(range, ({ key, value }) => [key, new Uint8Array(this.#touched(value))]);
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

  async close(): Promise<void> {
    this.#touchedBytes = 0;
    await this.#remapping?.catch(() => {});
    await this.#database.close();
  }

  #sought(key: string): string {
    const start = key.slice(0, NEIGHBOUR_CHARACTERS);
    if (start !== this.#lastStart) this.#touchedBytes += PAGE_BYTES;
    this.#lastStart = start;
    return key;
  }

  #touched<Value extends Uint8Array>(value: Value): Value {
    this.#touchedBytes += value.length + ENTRY_BYTES;
    return value;
  }

  /** After a failure, every use fails with that. */
  async #remap(): Promise<void> {
    this.#touchedBytes = 0;
    await this.#database.close();
    this.#database = await open(this.#path);
    this.#remapping = undefined;
  }

  #change(work: (database: Database) => void): Promise<void> {
    return this.#use((database) => database.transactionSync(() => work(database)));
  }

  async #use<T>(work: (database: Database) => T): Promise<T> {
    try {
      if (this.#touchedBytes > REMAP_AFTER_BYTES) this.#remapping ??= this.#remap();
      while (this.#remapping) await this.#remapping;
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

function open(path: string): Promise<Database> {
  return openDatabase(path, { encoding: 'binary' });
}

/** LMDB maps its file into memory, so reading one that was cut short would kill the process. */
async function isWhole(database: Database, path: string): Promise<boolean> {
  const { lastPageNumber, pageSize } = database.getStats() as {
    lastPageNumber: number;
    pageSize: number;
  };
  return (await stat(join(path, DATABASE_FILE))).size >= (lastPageNumber + 1) * pageSize;
}
