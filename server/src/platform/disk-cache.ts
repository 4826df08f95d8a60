import { join } from 'node:path';
import { open, type RootDatabase } from 'lmdb';
import type { Bytes, Cache } from '../../../web/src/engine/index.ts';
import { createPrivateFolder } from '../storage/files.ts';

/** Sorts after every ASCII character. */
const PAST_ASCII = '\x80';

/** An LMDB database, which several processes may use at once. */
export class DiskCache implements Cache {
  readonly #database: RootDatabase<Uint8Array, string>;

  static async open(folder: string, name: string): Promise<DiskCache> {
    const path = join(folder, name);
    await createPrivateFolder(path);
    return new DiskCache(open({ path, noSubdir: false, encoding: 'binary' }));
  }

  private constructor(database: RootDatabase<Uint8Array, string>) {
    this.#database = database;
  }

  async write(entries: readonly (readonly [string, Bytes])[]): Promise<void> {
    this.#database.transactionSync(() => {
      for (const [key, value] of entries) this.#database.putSync(key, value);
    });
  }

  async scan(prefix: string): Promise<[string, Bytes][]> {
    // Otherwise a snapshot from earlier in this tick would hide what another process has written.
    this.#database.resetReadTxn();
    const range = this.#database.getRange({ start: prefix, end: prefix + PAST_ASCII });
    return Array.from(range, ({ key, value }) => [key, new Uint8Array(value)]);
  }

  close(): Promise<void> {
    return this.#database.close();
  }
}
