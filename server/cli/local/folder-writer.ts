import { chmod, lstat, realpath, rmdir } from 'node:fs/promises';
import { join, sep } from 'node:path';
import type { FileSource, PartialMeta } from '../../../web/engine/index.ts';
import { forEachAhead, getOrAdd, quote, StrewError, splitPath } from '../../../web/engine/index.ts';
import { errnoOf, ignoring, ignoringSystemErrors } from '../../node/util/files.ts';
import { causeOf, systemFailure } from '../failures.ts';
import { uninterrupted } from '../interruption.ts';
import { applyMeta, hasMeta, hasTime, modeOf, OWNER_BITS } from './attributes.ts';
import { type Device, deviceOf, UNKNOWN_DEVICE } from './devices.ts';
import { lstatIfPresent, namesIn } from './disk.ts';
import { isDraftName, sweepDrafts } from './drafts.ts';
import { fileSource, stampOf } from './file-source.ts';
import { HardLinks } from './hard-links.ts';
import { type EntryType, type LocalFolder, LocalNames } from './local-names.ts';
import { decodeName, onDisk } from './name-bytes.ts';
import { type FindFormer, makeWay, removeIfHeld } from './obstacles.ts';
import {
  type IncomingFile,
  LocalFileKept,
  type ReplaceOptions,
  replaceFile,
  writeNewFile,
} from './replace-file.ts';
import { RestoreReport } from './restore-report.ts';
import { isPlainName } from './safe-path.ts';
import { isCoarse } from './stamp.ts';

const FOLDERS_AT_ONCE = 16;
/** With these, every further file would fail as well. */
const DISK_FAULTS = ['ENOSPC', 'EDQUOT', 'EROFS'];
/** What a disk that nobody has used yet may hold. */
const SYSTEM_NAMES = ['lost+found', '.DS_Store', '.fseventsd', '.Spotlight-V100', '.Trashes'];

export interface FolderOptions extends Pick<ReplaceOptions, 'overwrite' | 'isForeign'> {
  /** The stored folder's path, with which those of its entries start. */
  path: string;
  /** Its own attributes, for a target that holds nothing but `names`. */
  meta?: PartialMeta | undefined;
  /** Of the entries that lie directly in it. */
  names?: ReadonlySet<string> | undefined;
  findFormer?: FindFormer | undefined;
  signal: AbortSignal;
}

/** Where an entry is written. `isNew` says that nothing was there. */
export interface Place extends LocalFolder {
  /** Where it is in the end, below the target as that was typed. */
  shown: string;
  device: Device;
  /** Why it has a substitute name. */
  cause?: string | undefined;
}

/**
 * Restores into `target` whatever `write` gives the writer. Each file appears whole, so a restore
 * that is cut short can be run again. One that has finished no file leaves nothing.
 */
export async function fillFolder(
  target: string,
  options: FolderOptions,
  write: (writer: FolderWriter) => Promise<void>,
): Promise<RestoreReport> {
  const writer = new FolderWriter(target, options);
  try {
    await writer.start();
    await write(writer);
    return await writer.finish();
  } catch (error) {
    await uninterrupted(() => writer.abandon());
    throw error;
  }
}

/** Writes a stored folder's entries, and keeps account of those that fail. */
export class FolderWriter {
  readonly #report: RestoreReport;
  readonly #top: Place;
  readonly #options: FolderOptions;
  readonly #names = new LocalNames();
  readonly #hardLinks = new HardLinks();
  readonly #folders = new Map<string, Promise<Place>>();
  /** The attributes to set in the end. */
  readonly #folderMeta: [localPath: string, meta: PartialMeta][] = [];
  readonly #undoSteps: (() => Promise<void>)[] = [];
  #firstFailure: StrewError | undefined;

  constructor(target: string, options: FolderOptions) {
    this.#report = new RestoreReport(target);
    this.#top = { path: target, shown: target, isNew: false, device: UNKNOWN_DEVICE };
    this.#options = options;
  }

  async start(): Promise<void> {
    const top = this.#top;
    const { meta, names } = this.#options;
    const isMade = await this.#make(top, meta);
    // The user named this one, so a link is followed.
    top.path = decodeName(await realpath(top.path, 'buffer'));
    const present = (await namesIn(top.path)).filter((name) => !isDraftName(name));
    top.device = await deviceOf(top.path, await lstat(onDisk(top.path), { bigint: true }));
    top.isNew = present.length === 0;
    // A folder that holds other things, such as a home folder, is not this one's copy.
    const isCopy = present.every((name) => names?.has(name) || SYSTEM_NAMES.includes(name));
    if (isMade && meta) this.#folderMeta.push([top.path, meta]);
    if (!isMade) await this.#enter(top, isCopy ? meta : undefined);
  }

  /** Before anything inside it, for its attributes to count. */
  async addFolder(path: string, meta?: PartialMeta): Promise<void> {
    await this.#folderAt(path, meta).catch((error) => this.leaveOut(path, error));
  }

  /** Once nothing more is to be written in it or below it. It frees memory. */
  async leaveFolder(path: string): Promise<void> {
    const folder = await this.#folders.get(path)?.catch(() => undefined);
    if (folder) this.#names.forget(folder);
    this.#folders.delete(path);
    if (this.#hasWritten) this.#undoSteps.length = 0;
  }

  /** The local file that has its name and size, and so may make a download needless. */
  async lookalikeOf({
    path,
    size,
  }: {
    path: string;
    size: number;
  }): Promise<FileSource | undefined> {
    this.#options.signal.throwIfAborted();
    if (this.#top.isNew) return undefined;
    const stored = splitPath(path);
    // A failure is reported when the file is written.
    const folder = await this.#folderAt(stored.folder).catch(() => undefined);
    if (!folder || folder.isNew || !isPlainName(stored.name)) return undefined;
    const localPath = join(folder.path, stored.name);
    const stats = await lstatIfPresent(localPath).catch(ignoringSystemErrors);
    if (!stats?.isFile() || Number(stats.size) !== size) return undefined;
    return { ...fileSource(localPath, path, stats), stamp: stampOf(stats) };
  }

  /** Once for each file. Files whose `foldedPath` is the same must not be written at once. */
  placeFile(path: string): Promise<Place> {
    return this.#place(path, 'file');
  }

  /**
   * After a failure nothing of the file is left, and it may be written again. Gives the local
   * file's stamp, if that is known to stand for this content.
   */
  async writeFile(path: string, place: Place, file: IncomingFile): Promise<string | undefined> {
    const calls = place.device.callsFor(file.size);
    const written = place.isNew
      ? await writeNewFile(place.path, file, calls)
      : await replaceFile(place.path, file, this.#options);
    this.#report.addFile(file.size, written);
    this.#hardLinks.add(place.path, file);
    this.#recordSubstitute(path, place);
    const stats = await calls.lstat(place.path).catch(ignoringSystemErrors);
    // An edit since the writing would have moved its time on.
    return stats && hasTime(stats, file) && !isCoarse(stats) ? stampOf(stats) : undefined;
  }

  /** Lists the entry as failed. Throws instead if the error must end the whole restore. */
  leaveOut(path: string, error: unknown): void {
    this.#options.signal.throwIfAborted();
    if (DISK_FAULTS.includes(errnoOf(error) ?? '')) {
      throw systemFailure(`Cannot restore ${quote(path)}`, error);
    }
    const cause = causeOf(error).replace(/\.$/, '');
    this.#report.failed.push({ path, cause });
    if (error instanceof LocalFileKept) this.#report.needsOverwrite = true;
    this.#firstFailure ??= new StrewError(
      error instanceof StrewError ? error.code : 'failed',
      `Nothing was restored. ${quote(path)}: ${cause}.`,
      { cause: error },
    );
  }

  async finish(): Promise<RestoreReport> {
    const { signal } = this.#options;
    const report = this.#report;
    // A tree of empty folders must not pass for a restore.
    if (this.#firstFailure && this.#top.isNew && report.files === 0) throw this.#firstFailure;
    for (const fault of await this.#hardLinks.join(signal)) report.metaFaults.push(fault);
    // Last and from the inside out: writing changes a folder's time, and its mode may forbid it.
    const byDepth = new Map<number, [string, PartialMeta][]>();
    for (const it of this.#folderMeta)
      getOrAdd(byDepth, it[0].split(sep).length, () => []).push(it);
    for (const [, folders] of [...byDepth].sort(([a], [b]) => b - a)) {
      await forEachAhead(folders, FOLDERS_AT_ONCE, signal, async ([path, meta]) => {
        const stats = await lstatIfPresent(path);
        const fault = stats && !hasMeta(stats, meta) && (await applyMeta(path, meta));
        // No warning for the target, which may be someone else's, such as a mount point.
        if (fault && path !== this.#top.path) report.metaFaults.push(fault);
      });
    }
    return report;
  }

  /** Once a file is in place, the folders stay as private as they are, for the next run to finish. */
  async abandon(): Promise<void> {
    if (this.#hasWritten) return;
    for (const undo of this.#undoSteps.toReversed()) await undo().catch(ignoringSystemErrors);
  }

  get #hasWritten(): boolean {
    return this.#report.files > this.#report.unchangedFiles;
  }

  async #folderAt(path: string, meta?: PartialMeta): Promise<Place> {
    if (path === this.#options.path || path === '') return this.#top;
    return getOrAdd(this.#folders, path, async () => {
      const place = await this.#place(path, 'folder');
      place.isNew = await this.#make(place, meta);
      if (!place.isNew) await this.#enter(place, meta);
      else if (meta) this.#folderMeta.push([place.path, meta]);
      this.#recordSubstitute(path, place);
      return place;
    });
  }

  /** False if something has the name already. One that is to get a mode is private until then. */
  async #make({ path: localPath, device }: Place, meta: PartialMeta | undefined): Promise<boolean> {
    const isMade = await device
      .callsFor(0)
      .mkdir(localPath, meta?.mode === undefined ? 0o777 : OWNER_BITS)
      .then(() => true)
      .catch(ignoring('EEXIST'));
    if (isMade) this.#undoSteps.push(() => rmdir(onDisk(localPath)));
    return isMade ?? false;
  }

  /** Prepares a folder that was there. It keeps its own attributes unless `meta` has a mode. */
  async #enter(place: Place, meta: PartialMeta | undefined): Promise<void> {
    const { path, isNew } = place;
    const stats = await lstatIfPresent(path);
    if (!stats?.isDirectory()) throw new Error('something else has taken its name');
    place.device = await deviceOf(path, stats);
    const mode = this.#options.isForeign ? undefined : meta?.mode;
    if (meta && (isNew || mode !== undefined)) this.#folderMeta.push([path, meta]);
    if (mode !== undefined) {
      const before = modeOf(stats);
      // Open to its owner, and to nobody whom the stored mode shuts out.
      const meanwhile = (before & (mode | ~0o077)) | OWNER_BITS;
      if (meanwhile !== before) {
        await chmod(onDisk(path), meanwhile).catch(ignoringSystemErrors);
        this.#undoSteps.push(() => chmod(onDisk(path), before));
      }
    }
    await sweepDrafts(path, (await namesIn(path).catch(ignoringSystemErrors)) ?? []);
  }

  async #place(path: string, type: EntryType): Promise<Place> {
    this.#options.signal.throwIfAborted();
    const stored = splitPath(path);
    const folder = await this.#folderAt(stored.folder);
    const clear = (obstacle: string): Promise<boolean> => this.#clear(obstacle, path);
    const { name, cause } = await this.#names.choose(folder, stored.name, type, clear);
    const { isNew, device } = folder;
    return { path: join(folder.path, name), shown: join(folder.shown, name), isNew, device, cause };
  }

  /** Only a vault's own entries displace what is of another kind, and never a stranger's. */
  async #clear(obstacle: string, path: string): Promise<boolean> {
    const { findFormer, overwrite } = this.#options;
    if (!findFormer) return false;
    if (await removeIfHeld(obstacle, path, findFormer)) return true;
    if (!overwrite) return false;
    const folder = await makeWay(obstacle);
    if (folder !== undefined) this.#report.setAside.push({ path, folder });
    return true;
  }

  #recordSubstitute(path: string, { shown, cause }: Place): void {
    if (cause) this.#report.renamed.push({ path, target: shown, cause });
  }
}
