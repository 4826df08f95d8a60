import { lstat, mkdir, open, rmdir, unlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { FileSource, Keyring, UpdateOptions } from '../../../web/engine/index.ts';
import {
  getOrAdd,
  Mirror,
  type MirrorWrites,
  quote,
  StrewError,
} from '../../../web/engine/index.ts';
import { ignoring, moveFile, syncFolder } from '../../node/util/files.ts';
import { causeOf, failingAs } from '../failures.ts';
import { pathInside } from '../local/safe-path.ts';
import { storeOf, withMirror } from './disk.ts';
import type { KeyOptions } from './key-files.ts';
import { sweepLock, withLock } from './lock.ts';
import { checkKeys, faultOf, forEachFile, listTree, type Tree, warnOfUnfinished } from './tree.ts';

export interface MirrorUpdateOptions extends KeyOptions {
  reserved: number;
  quick?: boolean;
  repair?: boolean;
  delete?: boolean;
}

/** Brings the mirror at `top` up to date with a tree. */
export class Updater {
  readonly totals = {
    created: 0,
    updated: 0,
    unchanged: 0,
    deleted: 0,
    kept: 0,
    bytes: 0,
    dataBlocks: 0,
    metadataBlocks: 0,
  };
  readonly #source: Tree;
  readonly #top: string;
  readonly #keyring: Keyring;
  readonly #options: MirrorUpdateOptions;
  /** Folders with new or removed entries, to be synced at the end. */
  readonly #changedFolders = new Set<string>();

  constructor(source: Tree, top: string, keyring: Keyring, options: MirrorUpdateOptions) {
    this.#source = source;
    this.#top = top;
    this.#keyring = keyring;
    this.#options = options;
  }

  async updateFolder(): Promise<void> {
    const source = this.#source;
    if (this.#options.delete && source.files.length + source.folders.length === 0) {
      throw new StrewError('invalid', 'The source is empty, so --delete would remove everything.');
    }
    await this.#makeFolder(this.#top).catch(failingAs(`Cannot create ${quote(this.#top)}`));
    const mirror = await listTree(this.#top, this.#options.signal);
    await checkKeys(mirror, this.#keyring, this.#options.signal);
    for (const lock of mirror.locks) await sweepLock(join(this.#top, lock));
    await this.#removeOrCountExtras(mirror);
    const failed = new Set<string>();
    for (const path of source.folders) {
      try {
        if (!isBelowAny(path, failed)) await this.#makeFolder(pathInside(this.#top, path));
      } catch (error) {
        failed.add(path);
        source.faults.push(faultOf(path, error));
      }
    }
    source.files = source.files.filter(({ path }) => !isBelowAny(path, failed));
    await this.updateFiles();
  }

  async updateFiles(): Promise<void> {
    const { signal, repair } = this.#options;
    // Some file systems take names that differ only in case or in Unicode form for the same.
    const alike = new Map<string, FileSource[]>();
    const foldedPath = ({ path }: FileSource): string => path.normalize().toLowerCase();
    for (const file of this.#source.files) getOrAdd(alike, foldedPath(file), () => []).push(file);
    const task = async (file: FileSource, onProgress: (bytes: number) => void): Promise<void> => {
      const group = alike.get(foldedPath(file)) ?? [];
      await this.#checkDistinct(file, group.slice(0, group.indexOf(file)));
      await this.#updateFile(file, { signal, repair, onProgress });
      this.totals.bytes += file.size;
    };
    await forEachFile(this.#source, signal, task, alike.values());
    for (const folder of this.#changedFolders) await syncFolder(folder).catch(ignoring('ENOENT'));
  }

  async #updateFile(file: FileSource, options: UpdateOptions): Promise<void> {
    const path = this.#pathOf(file);
    const source = { ...file, read: readNamingSource(file) };
    if (this.#options.quick && (await this.#seemsUnchanged(path, file))) {
      this.totals.unchanged += 1;
      return;
    }
    await withLock(path, async (draft) => {
      const existing = await lstat(path).catch(ignoring('ENOENT'));
      if (existing && !existing.isFile()) {
        throw new StrewError('exists', 'The mirror has something other than a file in its place.');
      }
      const written = existing && (await this.#updateInPlace(path, source, options));
      const { data, metadata } = written ?? (await this.#create(path, draft, source, options));
      this.totals[!existing ? 'created' : metadata > 0 ? 'updated' : 'unchanged'] += 1;
      this.totals.dataBlocks += data;
      this.totals.metadataBlocks += metadata;
    });
  }

  /** Undefined when a repair has to start afresh, because the first block is lost. */
  async #updateInPlace(
    path: string,
    source: FileSource,
    options: UpdateOptions,
  ): Promise<MirrorWrites | undefined> {
    try {
      return await withMirror(path, 'write', this.#keyring, async (mirror) => {
        await mirror.update(source, options).catch((error) => {
          if (mirror.isUnfinished) warnOfUnfinished([path]);
          throw error;
        });
        return mirror.written;
      });
    } catch (error) {
      if (!(error instanceof StrewError && error.code === 'damaged')) throw error;
      if (options.repair) return undefined;
      throw new StrewError(
        'damaged',
        `${error.message} With --repair, it is written again from the source.`,
      );
    }
  }

  async #create(
    path: string,
    draft: string,
    source: FileSource,
    options: UpdateOptions,
  ): Promise<MirrorWrites> {
    const handle = await open(draft, 'wx+');
    // Nobody reads a draft, so one sync at the end does for all the phases.
    const store = { ...storeOf(handle), sync: async () => {} };
    const reservedSlots = this.#options.reserved;
    let written: MirrorWrites;
    try {
      written = await Mirror.create(store, this.#keyring, source, { ...options, reservedSlots });
      await handle.sync();
    } finally {
      await handle.close();
    }
    await moveFile(draft, path);
    this.#changedFolders.add(dirname(path));
    return written;
  }

  #seemsUnchanged(path: string, file: FileSource): Promise<boolean> {
    const compare = async (mirror: Mirror): Promise<boolean> => mirror.seemsToHold(file);
    return withMirror(path, 'read', this.#keyring, compare).catch(() => false);
  }

  async #checkDistinct(file: FileSource, earlier: readonly FileSource[]): Promise<void> {
    const inodeOf = async (it: FileSource) =>
      (await lstat(this.#pathOf(it), { bigint: true }).catch(ignoring('ENOENT')))?.ino;
    for (const other of earlier) {
      const inode = await inodeOf(file);
      if (inode === undefined || inode !== (await inodeOf(other))) continue;
      throw new StrewError('exists', `The mirror’s file system takes it for ${quote(other.path)}.`);
    }
  }

  /** Extras are mirrored files that the source lacks. One that could not be listed is no extra. */
  async #removeOrCountExtras(mirror: Tree): Promise<void> {
    const { files, folders, faults } = this.#source;
    const unknown = new Set(faults.map(({ path }) => path));
    const lacking = (paths: string[], present: string[]): string[] => {
      const known = new Set(present);
      return paths.filter((path) => !known.has(path) && !isBelowAny(path, unknown));
    };
    const pathsOf = (list: FileSource[]): string[] => list.map(({ path }) => path);
    const extraFiles = lacking(pathsOf(mirror.files), pathsOf(files));
    if (!this.#options.delete) {
      this.totals.kept = extraFiles.length;
      return;
    }
    for (const path of extraFiles) {
      this.#options.signal.throwIfAborted();
      await this.#delete(join(this.#top, path)).catch((error) => {
        faults.push({ path, cause: `Not deleted. ${faultOf(path, error).cause}` });
      });
    }
    for (const path of lacking(mirror.folders, folders).reverse()) {
      // One that is not empty has a file that was just reported.
      await rmdir(join(this.#top, path)).catch(() => {});
      this.#changedFolders.add(dirname(join(this.#top, path)));
    }
  }

  /** Deletes only a file that these keys open: a mistyped MIRROR must not cost anyone's files. */
  async #delete(path: string): Promise<void> {
    await withMirror(path, 'read', this.#keyring, async () => {});
    await withLock(path, () => unlink(path));
    this.#changedFolders.add(dirname(path));
    this.totals.deleted += 1;
  }

  async #makeFolder(path: string): Promise<void> {
    const existing = await lstat(path).catch(ignoring('ENOENT'));
    if (existing?.isDirectory()) return;
    if (existing) {
      throw new StrewError('exists', 'The mirror has something other than a folder in its place.');
    }
    await mkdir(path);
    this.#changedFolders.add(dirname(path));
  }

  #pathOf({ path }: FileSource): string {
    return path === '' ? this.#top : pathInside(this.#top, path);
  }
}

/** Also true if `path` is itself one of the folders. */
function isBelowAny(path: string, folders: ReadonlySet<string>): boolean {
  return path !== '.' && (folders.has(path) || isBelowAny(dirname(path), folders));
}

/** "Permission denied" alone would not say on which side. */
function readNamingSource({ read }: FileSource): FileSource['read'] {
  return (offset, target) =>
    read(offset, target).catch((cause) => {
      throw new StrewError('failed', `Cannot read the source: ${causeOf(cause)}.`, { cause });
    });
}
