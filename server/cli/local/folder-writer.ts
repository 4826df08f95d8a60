import { mkdir, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { PartialMeta } from '../../../web/engine/index.ts';
import { getOrAdd, quote, StrewError, splitPath } from '../../../web/engine/index.ts';
import { errnoOf, ignoring, moveFile } from '../../node/util/files.ts';
import { causeOf, systemFailure } from '../failures.ts';
import { uninterrupted } from '../interruption.ts';
import { applyMeta, createFile, withDraft } from './drafts.ts';
import { type EntryType, type LocalFolder, LocalNames } from './local-names.ts';
import { type IncomingFile, LocalFileKept, metaToSet, replaceFile } from './replace-file.ts';
import { RestoreReport } from './restore-report.ts';

/** With these, every further file would fail as well. */
const DISK_FAULTS = ['ENOSPC', 'EDQUOT', 'EROFS'];

export interface FolderOptions {
  /** The stored folder's path, with which those of its entries start. */
  path: string;
  /** Its own attributes, for a target that was absent or empty. */
  meta?: PartialMeta | undefined;
  overwrite?: boolean | undefined;
  signal: AbortSignal;
}

/** Where an entry is written. `isNew` says that nothing was there. */
export interface Place extends LocalFolder {
  /** Where it is in the end, below the target as that was typed. */
  shown: string;
  /** Why it has a substitute name. */
  cause?: string | undefined;
}

/**
 * Restores into `target` whatever `write` gives the writer. An absent or empty target is filled by
 * way of a draft, so a restore that is cut short leaves nothing. Any other is filled file by file.
 */
export async function fillFolder(
  target: string,
  options: FolderOptions,
  write: (writer: FolderWriter) => Promise<void>,
): Promise<RestoreReport> {
  const present = await readdir(target).catch(ignoring('ENOENT'));
  const fill = async (top: LocalFolder): Promise<RestoreReport> => {
    const writer = new FolderWriter({ ...top, shown: target }, options);
    await write(writer);
    return writer.finish();
  };
  if (present?.length) return fill({ path: target, isNew: false });
  // An empty folder is filled, not replaced: it may be a mount point, or a shell's current folder.
  const report = await withDraft(present ? target : dirname(target), async (draft) => {
    await mkdir(draft);
    const filled = await fill({ path: draft, isNew: true });
    await uninterrupted(() => (present ? moveContents(draft, target) : moveFile(draft, target)));
    return filled;
  });
  // No warning: a target that was there may be someone else's, such as a mount point.
  if (options.meta) await applyMeta(target, options.meta);
  return report;
}

/** Writes a stored folder's entries, and keeps account of those that fail. */
export class FolderWriter {
  readonly #report: RestoreReport;
  readonly #top: Place;
  readonly #options: FolderOptions;
  readonly #names = new LocalNames();
  readonly #folders = new Map<string, Promise<Place>>();
  readonly #newFolders: [localPath: string, meta: PartialMeta][] = [];
  #firstFailure: StrewError | undefined;

  constructor(top: Place, options: FolderOptions) {
    this.#report = new RestoreReport(top.shown);
    this.#top = top;
    this.#options = options;
  }

  /** A folder that was there already keeps its own attributes. */
  async addFolder(path: string, meta?: PartialMeta): Promise<void> {
    try {
      const place = await this.#folderAt(path);
      if (place.isNew && meta) this.#newFolders.push([place.path, meta]);
    } catch (error) {
      this.leaveOut(path, error);
    }
  }

  /** Once for each file. Files whose `foldedPath` is the same must not be written at once. */
  placeFile(path: string): Promise<Place> {
    return this.#place(path, 'file');
  }

  /** After a failure nothing of the file is left, and it may be written again. */
  async writeFile(path: string, place: Place, file: IncomingFile): Promise<void> {
    if (place.isNew) {
      const timeFault = await createFile(place.path, {
        bytes: file.bytes,
        meta: metaToSet(file),
      });
      this.#report.addFile(file.size, { isUnchanged: false, timeFault });
    } else {
      const { overwrite = false } = this.#options;
      this.#report.addFile(file.size, await replaceFile(place.path, file, overwrite));
    }
    this.#recordSubstitute(path, place);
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
    // A tree of empty folders must not pass for a restore.
    if (this.#firstFailure && this.#top.isNew && this.#report.files === 0) throw this.#firstFailure;
    // Last, because whatever is made in a folder changes its time.
    for (const [path, meta] of this.#newFolders) {
      this.#options.signal.throwIfAborted();
      const fault = await applyMeta(path, meta);
      if (fault) this.#report.timeFaults.push(fault);
    }
    return this.#report;
  }

  async #folderAt(path: string): Promise<Place> {
    if (path === this.#options.path || path === '') return this.#top;
    return getOrAdd(this.#folders, path, async () => {
      const place = await this.#place(path, 'folder');
      const isNew = await mkdir(place.path)
        .then(() => true)
        .catch(ignoring('EEXIST'));
      this.#recordSubstitute(path, place);
      return { ...place, isNew: isNew ?? false };
    });
  }

  async #place(path: string, type: EntryType): Promise<Place> {
    this.#options.signal.throwIfAborted();
    const stored = splitPath(path);
    const folder = await this.#folderAt(stored.folder);
    const { name, cause } = await this.#names.choose(folder, stored.name, type);
    // Outside a draft, a crash must not leave half a file under its own name.
    const isNew = this.#top.isNew;
    return { path: join(folder.path, name), shown: join(folder.shown, name), isNew, cause };
  }

  #recordSubstitute(path: string, { shown, cause }: Place): void {
    if (cause) this.#report.renamed.push({ path, target: shown, cause });
  }
}

async function moveContents(from: string, to: string): Promise<void> {
  const moved: string[] = [];
  try {
    for (const name of await readdir(from)) {
      await moveFile(join(from, name), join(to, name));
      moved.push(name);
    }
  } catch (error) {
    for (const name of moved) await rm(join(to, name), { recursive: true, force: true });
    throw error;
  }
}
