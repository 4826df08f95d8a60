import { type FileHandle, open, readdir, rename, rm, unlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import {
  isObjectName,
  type ObjectKind,
  type ObjectName,
  splitName,
} from '../../../web/src/engine/format/names.ts';
import { Refusal } from '../../../web/src/engine/providers/node-protocol.ts';
import type { ByteRange, ListPage } from '../../../web/src/engine/providers/provider.ts';
import { MIB } from '../../../web/src/engine/util/bytes.ts';
import { errnoOf, ignoring, syncFolder, writeAll } from './files.ts';
import { startCheck } from './object-check.ts';
import { StoreFolder } from './store-folder.ts';

// Sockets deliver 64 KiB at a time, and each write costs a trip to the thread pool.
const WRITE_BATCH_BYTES = MIB;
const WRITE_BATCH_CHUNKS = 1024;

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** The part of an object that lies in a range, read from front to back. */
export interface RangeReader {
  readonly length: number;
  /** Fills all of `target`, which must not be longer than what is left. */
  fill(target: Uint8Array): Promise<void>;
}

/**
 * Objects in a folder, for the storage node and the `folder` provider alike. Several processes
 * may share the folder. It never creates the folder itself, and reading writes nothing.
 * A disk's failure comes out as a `Refusal`.
 */
export class ObjectStore {
  readonly #folder: StoreFolder;

  constructor(path: string) {
    this.#folder = new StoreFolder(path);
  }

  /** What the first put would do anyway. From then on, an empty folder counts as missing. */
  prepare(): Promise<void> {
    return this.#attempt('not-writable', async () => {
      await this.#folder.mark();
      await this.#folder.sweepDrafts();
    });
  }

  checkPresent(): Promise<void> {
    return this.#attempt('not-readable', () => this.#folder.checkPresent());
  }

  /** Resolves once the object is checked and durable. The chunks must not change until then. */
  put(name: ObjectName, chunks: Chunks): Promise<void> {
    return this.#attempt('not-writable', async () => {
      const path = this.#folder.pathOf(name);
      await this.prepare();
      const draft = this.#folder.newDraftPath();
      const file = await this.#folder.createIn(draft, () => open(draft, 'wx'));
      try {
        await writeChecked(file, name, chunks).finally(() => file.close());
        await this.#folder.createIn(path, () => rename(draft, path));
      } catch (error) {
        await rm(draft, { force: true });
        throw error;
      }
      await syncFolder(dirname(path));
    });
  }

  /** The reader is valid until `use` settles. */
  read<T>(
    name: ObjectName,
    range: ByteRange,
    use: (reader: RangeReader) => Promise<T>,
  ): Promise<T> {
    return this.#attempt('not-readable', async () => {
      const file = await open(this.#folder.pathOf(name), 'r').catch(ignoring('ENOENT'));
      if (!file) {
        await this.#folder.checkPresent();
        throw new Refusal('no-such-object');
      }
      try {
        return await use(await openRange(file, range));
      } finally {
        await file.close();
      }
    });
  }

  list(kind: ObjectKind, after: ObjectName | undefined, limit: number): Promise<ListPage> {
    return this.#attempt('not-readable', async () => {
      if (after && splitName(after).kind !== kind) {
        throw new Refusal('bad-request', '"after" names another kind');
      }
      const names: ObjectName[] = [];
      for await (const name of this.#namesAfter(kind, after)) {
        if (names.length === limit) return { names, more: true };
        names.push(name);
      }
      // "There are no more" is only true if the disk stayed all along.
      await this.#folder.checkPresent();
      return { names, more: false };
    });
  }

  delete(name: ObjectName): Promise<void> {
    return this.#attempt('not-writable', async () => {
      const path = this.#folder.pathOf(name);
      try {
        await unlink(path);
      } catch (error) {
        if (errnoOf(error) !== 'ENOENT') throw error;
        return this.#folder.checkPresent();
      }
      await syncFolder(dirname(path));
    });
  }

  /** Holds one 256th of the names at a time, and passes over files that are not objects. */
  async *#namesAfter(kind: ObjectKind, after: ObjectName | undefined): AsyncGenerator<ObjectName> {
    const firstPrefix = after ? splitName(after).hash.slice(0, 2) : '';
    const kindFolder = join(this.#folder.path, kind);
    for (const prefix of await sortedEntries(kindFolder)) {
      if (prefix < firstPrefix || !/^[0-9a-f]{2}$/.test(prefix)) continue;
      for (const hash of await sortedEntries(join(kindFolder, prefix))) {
        const name = `${kind}/${hash}`;
        if (isObjectName(name) && hash.startsWith(prefix) && name > (after ?? '')) yield name;
      }
    }
  }

  async #attempt<T>(denial: 'not-readable' | 'not-writable', work: () => Promise<T>): Promise<T> {
    try {
      await this.#folder.checkLayout();
      return await work();
    } catch (cause) {
      const errno = errnoOf(cause);
      switch (errno) {
        case undefined:
          throw cause;
        case 'ENOSPC':
        case 'EDQUOT':
          throw new Refusal('disk-full', undefined, { cause });
        case 'EACCES':
        case 'EPERM':
        case 'EROFS':
          throw new Refusal(denial, errno, { cause });
        default:
          throw new Refusal('failed', errno, { cause });
      }
    }
  }
}

async function writeChecked(file: FileHandle, name: ObjectName, chunks: Chunks): Promise<void> {
  const check = startCheck(name);
  let batch: Uint8Array[] = [];
  let batchBytes = 0;
  for await (const chunk of chunks) {
    check.update(chunk);
    batch.push(chunk);
    batchBytes += chunk.length;
    if (batchBytes >= WRITE_BATCH_BYTES || batch.length >= WRITE_BATCH_CHUNKS) {
      await writeAll(file, batch);
      batch = [];
      batchBytes = 0;
    }
  }
  check.finish();
  if (batchBytes > 0) await writeAll(file, batch);
  await file.sync();
}

async function openRange(file: FileHandle, { offset, length }: ByteRange): Promise<RangeReader> {
  const { size } = await file.stat();
  let position = offset;
  return {
    length: Math.max(0, Math.min(length, size - offset)),
    async fill(target) {
      for (let filled = 0; filled < target.length; ) {
        const { bytesRead } = await file.read(target, filled, target.length - filled, position);
        if (bytesRead === 0) throw new Refusal('failed', 'the file shrank while it was read');
        filled += bytesRead;
        position += bytesRead;
      }
    },
  };
}

async function sortedEntries(folder: string): Promise<string[]> {
  const entries = await readdir(folder).catch(ignoring('ENOENT'));
  return entries?.sort() ?? [];
}
