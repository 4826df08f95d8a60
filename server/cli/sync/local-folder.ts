import type { BigIntStats } from 'node:fs';
import { mkdir, open, rmdir, unlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import {
  type Bytes,
  type FileSource,
  forEachAhead,
  getOrAdd,
  joinPath,
  type Listings,
  type LocalFile,
  metaOf,
  type PartialMeta,
  type Skipped,
  type Source,
  type SyncState,
  splitPath,
  type Version,
} from '../../../web/engine/index.ts';
import { ignoring, ignoringSystemErrors, moveFile } from '../../node/util/files.ts';
import { causeOf } from '../failures.ts';
import { applyMeta, metaOfStats, modeOf, OWNER_BITS } from '../local/attributes.ts';
import { lstatIfPresent, namesIn } from '../local/disk.ts';
import { createFile, isDraftName, putInPlace, sweepDrafts } from '../local/drafts.ts';
import { Excludes, IGNORE_FILE, readPatterns } from '../local/excludes.ts';
import { fileSource, linkSource, stampOf } from '../local/file-source.ts';
import { onDisk } from '../local/name-bytes.ts';
import { pathInside } from '../local/safe-path.ts';
import { scanFolder } from '../local/scan.ts';
import { isLockName } from '../mirror/lock.ts';
import { Digest, digestOfSource } from './contents.ts';

const READ_AT_ONCE = 8;
const PERMISSION_BITS = 0o777;
const ALWAYS_EXCLUDED = ['/lost+found/'];
const CHANGED = 'it changed during the sync';
const TAKEN = 'something here has its name, perhaps in another case or Unicode form';

export interface LocalOptions {
  /** The folder's real path. */
  top: string;
  exclude: readonly string[];
  ownFolders: readonly string[];
  signal: AbortSignal;
}

/** The local side as one scan found it. It changes a file only while that is still as scanned. */
export class LocalFolder {
  readonly listing: Listings['local'] = {
    files: new Map(),
    folders: new Set(),
    folderModes: new Map(),
    leftOut: new Set(),
  };
  readonly sources = new Map<string, Source>();
  readonly unreadable: Skipped[] = [];
  readonly #options: LocalOptions;
  readonly #drafts: string[] = [];
  readonly #excludes = new Map<string, Promise<Excludes | undefined>>();
  readonly #names = new Map<string, Promise<Set<string>>>();

  /** It reads only the files whose stamps differ from those in `state`. */
  static async scan(options: LocalOptions, state: SyncState): Promise<LocalFolder> {
    const folder = new LocalFolder(options);
    await folder.#scan(state);
    return folder;
  }

  private constructor(options: LocalOptions) {
    this.#options = { ...options, exclude: [...ALWAYS_EXCLUDED, ...options.exclude] };
  }

  /** Also for a path that only the vault has. */
  async isExcluded(path: string, isFolder: boolean): Promise<boolean> {
    const { folder, name } = splitPath(path);
    return isOwnName(name) || ((await this.#excludesIn(folder))?.has(name, isFolder) ?? true);
  }

  /** Deletes what a sync that was killed has left. */
  async sweep(): Promise<void> {
    for (const { folder, name } of this.#drafts.map(splitPath))
      await sweepDrafts(join(this.#options.top, folder), [name]);
  }

  /** Whether a file that the scan missed is still absent. An editor may have been saving it. */
  async isStillAbsent(path: string): Promise<boolean> {
    const { folder, name } = splitPath(path);
    const stats = await lstatIfPresent(this.#placeOf(path)).catch(ignoring('ENOTDIR'));
    if (!stats || stats.isDirectory() || (folder !== '' && !this.listing.folders.has(folder)))
      return true;
    // Some file systems find it under another spelling.
    const list = async (): Promise<Set<string>> =>
      new Set(await namesIn(dirname(this.#placeOf(path))));
    return !(await getOrAdd(this.#names, folder, list)).has(name);
  }

  /** Writes a new file, or replaces the one that was scanned. */
  async write(path: string, version: Version, bytes: AsyncIterable<Bytes>): Promise<LocalFile> {
    const place = await this.#reach(path);
    const before = await this.#asScanned(path);
    const digest = new Digest(version);
    const replacesMode = before?.isFile() ? modeOf(before) & PERMISSION_BITS : undefined;
    const mode = await putInPlace(place, async (draft) => {
      await createFile(draft, {
        bytes: digest.passing(bytes),
        meta: metaOf(version),
        replacesMode,
      });
      // After a power cut, a file that had not reached the disk would pass for an edit.
      if (version.link === undefined && replacesMode === undefined) await flush(draft);
      const written = await lstatIfPresent(draft);
      await this.#reach(path);
      await requireSame(place, before);
      return written && metaOfStats(written).mode;
    });
    // Without a stamp, so the next scan reads it: it may be edited within the tick of its renaming.
    return { content: digest.end(), size: version.size, mode };
  }

  async delete(path: string): Promise<void> {
    const place = await this.#reach(path);
    await requireSame(place, await this.#asScanned(path));
    await unlink(onDisk(place));
  }

  async rename(path: string, to: string): Promise<void> {
    const [place, target] = [await this.#reach(path), await this.#reach(to)];
    await this.#asScanned(path);
    await requireSame(target, undefined);
    await moveFile(onDisk(place), onDisk(target));
  }

  async setMode(path: string, mode: number): Promise<void> {
    const place = await this.#reach(path);
    await this.#asScanned(path);
    await applyMeta(place, { mode });
  }

  /** Its owner may always write to it, since files are still to come. */
  async makeFolder(path: string, { mode, uid, gid }: PartialMeta = {}): Promise<void> {
    const place = await this.#reach(path);
    await requireSame(place, undefined);
    await mkdir(onDisk(place), mode === undefined ? PERMISSION_BITS : OWNER_BITS);
    if (mode !== undefined) await applyMeta(place, { mode: mode | OWNER_BITS, uid, gid });
    this.#addFolder(path, await modeOfFolder(place));
  }

  /** Its owner keeps all access. It is left alone if its mode has changed since the scan. */
  async setFolderMode(path: string, mode: number): Promise<void> {
    const place = await this.#reach(path);
    if ((await modeOfFolder(place)) !== this.listing.folderModes.get(path))
      throw new Error(CHANGED);
    await applyMeta(place, { mode: mode | OWNER_BITS });
    this.#addFolder(path, await modeOfFolder(place));
  }

  /** False if it is not empty. */
  async deleteFolder(path: string): Promise<boolean> {
    const deleting = rmdir(onDisk(await this.#reach(path))).then(() => true);
    return (await deleting.catch(ignoring('ENOTEMPTY', 'EEXIST'))) ?? false;
  }

  async #scan(state: SyncState): Promise<void> {
    const { top, signal } = this.#options;
    const { files, leftOut } = this.listing;
    const scan = await scanFolder(top, '', signal, this.#options);
    for (const path of scan.excluded) leftOut.add(path);
    this.unreadable.push(...scan.skipped);
    await forEachAhead(scan.sources, READ_AT_ONCE, signal, async (source) => {
      const { path } = source;
      if (path.split('/').some(isOwnName)) {
        if (isDraftName(splitPath(path).name)) this.#drafts.push(path);
        leftOut.add(path);
        return;
      }
      this.sources.set(path, source);
      if (source.type === 'folder') return this.#addFolder(path, source.mode);
      const { size, mode, stamp } = source;
      const synced = state.files.get(path);
      try {
        const isKnown = stamp !== undefined && stamp === synced?.stamp;
        const content = isKnown ? synced.content : await digestOfSource(source, signal);
        files.set(path, { content, size, mode, stamp });
      } catch (error) {
        signal.throwIfAborted();
        this.unreadable.push({ path, cause: causeOf(error) });
      }
    });
    for (const { path } of this.unreadable) leftOut.add(path);
  }

  #addFolder(path: string, mode: number | undefined): void {
    this.listing.folders.add(path);
    if (mode !== undefined) this.listing.folderModes.set(path, mode);
  }

  /** Undefined for a folder that is excluded itself. */
  #excludesIn(folder: string): Promise<Excludes | undefined> {
    return getOrAdd(this.#excludes, folder, async () => {
      if (folder !== '' && (await this.isExcluded(folder, true))) return undefined;
      const { folder: above, name } = splitPath(folder);
      const inherited =
        folder === ''
          ? Excludes.of(this.#options.exclude)
          : (await this.#excludesIn(above))?.inside(name);
      const file = joinPath(folder, IGNORE_FILE);
      const isThere = this.listing.files.has(file) || this.listing.leftOut.has(file);
      if (!isThere || this.unreadable.some(({ path }) => path === file)) return inherited;
      const patterns = await readPatterns(this.#placeOf(file)).catch(ignoringSystemErrors);
      return inherited?.with(patterns ?? []);
    });
  }

  #placeOf(path: string): string {
    return pathInside(this.#options.top, path);
  }

  /** Where the path lies, provided that no link, and no folder of another spelling, leads there. */
  async #reach(path: string): Promise<string> {
    for (let above = splitPath(path).folder; above !== ''; above = splitPath(above).folder) {
      const isListed = this.listing.folders.has(above);
      if (!isListed || !(await lstatIfPresent(this.#placeOf(above)))?.isDirectory())
        throw new Error('its folder is not there');
    }
    return this.#placeOf(path);
  }

  /** The path's stats, or undefined where the scan found no file. Throws if that has changed. */
  async #asScanned(path: string): Promise<BigIntStats | undefined> {
    const place = this.#placeOf(path);
    const scanned = this.listing.files.get(path);
    if (!scanned) return requireSame(place, undefined).then(() => undefined);
    const stats = await lstatIfPresent(place);
    if (!stats?.isFile() && !stats?.isSymbolicLink()) throw new Error(CHANGED);
    if (stampOf(stats) === scanned.stamp) return stats;
    // Its stamp also changes when another of its hard links is replaced.
    const now: FileSource = await (stats.isFile() ? fileSource : linkSource)(place, path, stats);
    if ((await digestOfSource(now, this.#options.signal)) !== scanned.content)
      throw new Error(CHANGED);
    return stats;
  }
}

export function isOwnName(name: string): boolean {
  return isDraftName(name) || isLockName(name);
}

async function modeOfFolder(place: string): Promise<number | undefined> {
  const stats = await lstatIfPresent(place);
  return stats?.isDirectory() ? metaOfStats(stats).mode : undefined;
}

async function requireSame(place: string, before: BigIntStats | undefined): Promise<void> {
  const now = await lstatIfPresent(place);
  if ((now && stampOf(now)) !== (before && stampOf(before)))
    throw new Error(before ? CHANGED : TAKEN);
}

/** Its mode may forbid opening it, and Windows flushes only what is open for writing. */
async function flush(path: string): Promise<void> {
  const flags = process.platform === 'win32' ? 'r+' : 'r';
  const file = await open(onDisk(path), flags).catch(ignoring('EACCES', 'EPERM'));
  await file?.sync().finally(() => file.close());
}
