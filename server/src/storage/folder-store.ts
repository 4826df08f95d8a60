import { open, readdir, rename, rm, stat, unlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import {
  isObjectName,
  isPackName,
  OBJECT_KINDS,
  type ObjectKind,
  type ObjectName,
  splitName,
} from '../../../web/src/engine/format/names.ts';
import { Refusal } from '../../../web/src/engine/providers/node-protocol.ts';
import type { ByteRange, ListPage } from '../../../web/src/engine/providers/provider.ts';
import { type Denial, onDisk } from './disk-refusal.ts';
import { writeDraft } from './draft.ts';
import { openRange } from './file-range.ts';
import { errnoOf, ignoring, syncFolder } from './files.ts';
import { DiskHeadroom } from './headroom.ts';
import type { Chunks, ObjectStore, PublishGuard, RangeReader } from './object-store.ts';
import { StoreFolder } from './store-folder.ts';

/** Enough to keep the thread pool busy, and too few to hold other requests up behind them. */
const SIZES_AT_ONCE = 32;

/**
 * Objects in a folder, for the storage node and the `folder` provider alike. Several processes
 * may share the folder. It never creates the folder itself, and reading writes nothing.
 */
export class FolderStore implements ObjectStore {
  readonly #folder: StoreFolder;
  readonly #headroom: DiskHeadroom;
  readonly #maxObjectBytes: number | undefined;

  constructor(path: string, maxObjectBytes?: number) {
    this.#folder = new StoreFolder(path);
    this.#headroom = new DiskHeadroom(path);
    this.#maxObjectBytes = maxObjectBytes;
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

  put(name: ObjectName, chunks: Chunks, guard?: PublishGuard): Promise<void> {
    return this.#attempt('not-writable', async () => {
      const path = this.#folder.pathOf(name);
      await this.prepare();
      const draft = this.#folder.newDraftPath();
      const file = await this.#folder.createIn(draft, () => open(draft, 'wx'));
      const write = async () => {
        const size = await writeDraft(file, name, chunks, this.#maxObjectBytes);
        await file.sync();
        return size;
      };
      const publish = () => this.#folder.createIn(path, () => rename(draft, path));
      try {
        const size = await write().finally(() => file.close());
        await this.#keepHeadroom(name, size);
        await (guard ? guard(size, publish) : publish());
      } catch (error) {
        await rm(draft, { force: true });
        throw error;
      }
      await syncFolder(dirname(path));
    });
  }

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

  sizeOf(name: ObjectName): Promise<number | undefined> {
    return this.#attempt('not-readable', async () => {
      const file = await stat(this.#folder.pathOf(name)).catch(ignoring('ENOENT'));
      return file?.size;
    });
  }

  async *sizes(): AsyncGenerator<number[]> {
    for (const kind of OBJECT_KINDS) {
      const names = this.#namesAfter(kind, undefined);
      for (;;) {
        const batch = await this.#attempt('not-readable', () => take(names, SIZES_AT_ONCE));
        if (batch.length === 0) break;
        const sizes = await Promise.all(batch.map((name) => this.sizeOf(name)));
        yield sizes.filter((size) => size !== undefined);
      }
    }
    await this.checkPresent();
  }

  /** Holds one 256th of the names at a time, and passes over files that are not objects. */
  async *#namesAfter(kind: ObjectKind, after: ObjectName | undefined): AsyncGenerator<ObjectName> {
    const firstPrefix = after ? splitName(after).rest.slice(0, 2) : '';
    const kindFolder = join(this.#folder.path, kind);
    for (const prefix of await sortedEntries(kindFolder)) {
      if (prefix < firstPrefix || !/^[0-9a-f]{2}$/.test(prefix)) continue;
      for (const hash of await sortedEntries(join(kindFolder, prefix))) {
        const name = `${kind}/${hash}`;
        if (isObjectName(name) && hash.startsWith(prefix) && name > (after ?? '')) yield name;
      }
    }
  }

  /** A pack that only replaces its earlier copy takes no room, and may be mending it. */
  async #keepHeadroom(name: ObjectName, size: number): Promise<void> {
    if (!isPackName(name) || (await this.#headroom.remainsAfter(size))) return;
    if ((await this.sizeOf(name)) === undefined) throw new Refusal('disk-full');
  }

  #attempt<T>(denial: Denial, work: () => Promise<T>): Promise<T> {
    return onDisk(denial, async () => {
      await this.#folder.checkLayout();
      return work();
    });
  }
}

async function take<Item>(items: AsyncIterator<Item>, count: number): Promise<Item[]> {
  const taken: Item[] = [];
  while (taken.length < count) {
    const next = await items.next();
    if (next.done) break;
    taken.push(next.value);
  }
  return taken;
}

async function sortedEntries(folder: string): Promise<string[]> {
  const entries = await readdir(folder).catch(ignoring('ENOENT'));
  return entries?.sort() ?? [];
}
