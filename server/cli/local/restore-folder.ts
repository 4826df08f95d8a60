import {
  ByteSplitter,
  type Bytes,
  type FileMeta,
  type FileSource,
  metaOf,
  splitPath,
  sum,
  TooFewProvidersError,
} from '../../../web/engine/index.ts';
import { type Progress, withProgress } from '../progress.ts';
import { type FolderOptions, type FolderWriter, fillFolder, type Place } from './folder-writer.ts';
import type { IncomingFile } from './replace-file.ts';
import type { RestoreReport } from './restore-report.ts';

/** Reading past this much of a file that is not wanted is quicker than starting a new stream. */
const MOST_SKIPPED_BYTES = 32 * 1024 * 1024;
/** After a failure one file is read alone, and then each stream has this many times as many. */
const GROWTH = 8;

interface StoredFile extends FileMeta {
  type: 'file';
  path: string;
  size: number;
}

export interface StoredFolder<File extends StoredFile> {
  /** Everything below it, each folder before its contents, and the files in the order to read them. */
  entries: readonly (File | (FileMeta & { type: 'folder'; path: string }))[];
  readAll(files: readonly File[]): AsyncGenerator<Bytes>;
  /** Whether enough providers answer for other files to be worth trying. */
  isReachable(): Promise<boolean>;
  /** As in `IncomingFile`. */
  supersedes?(file: File, local: FileSource): Promise<boolean>;
  /** As in `IncomingFile`. */
  isKnownByTime?(file: File): Promise<boolean> | boolean;
  /** Called for each file once it is in place. */
  onRestored?(file: File): void;
}

/** Restores all that it can. The report lists the rest. */
export function restoreFolder<File extends StoredFile>(
  target: string,
  folder: StoredFolder<File>,
  options: FolderOptions,
): Promise<RestoreReport> {
  const files = folder.entries.filter((entry): entry is File => entry.type === 'file');
  const progress = { doneBytes: 0, totalBytes: sum(files.map(({ size }) => size)) };
  const write = async (writer: FolderWriter): Promise<void> => {
    for (const entry of folder.entries) {
      if (entry.type === 'folder') await writer.addFolder(entry.path, metaOf(entry));
    }
    const wanted: File[] = [];
    for (const file of files) {
      if ((await writer.seemsPresent(file)) && (await folder.isKnownByTime?.(file))) {
        await keepPresent(folder, file, writer);
        progress.totalBytes -= file.size;
      } else {
        wanted.push(file);
      }
    }
    await new FileCopier(folder, wanted, writer, progress).copyAll();
  };
  const names = new Set<string>();
  for (const { path } of folder.entries) {
    const { folder: parent, name } = splitPath(path);
    if (parent === options.path) names.add(name);
  }
  return withProgress(
    () => progress,
    () => fillFolder(target, { ...options, names }, write),
  );
}

/** Brings its attributes up to date. It is read only if the local file has changed after all. */
async function keepPresent<File extends StoredFile>(
  folder: StoredFolder<File>,
  file: File,
  writer: FolderWriter,
): Promise<void> {
  const bytes = { [Symbol.asyncIterator]: () => folder.readAll([file]) };
  try {
    const incoming = { ...incomingOf(folder, file, bytes), isKnownByTime: true };
    await writer.writeFile(file.path, await writer.placeFile(file.path), incoming);
    folder.onRestored?.(file);
  } catch (error) {
    writer.leaveOut(file.path, error);
  }
}

function incomingOf<File extends StoredFile>(
  folder: StoredFolder<File>,
  file: File,
  bytes: AsyncIterable<Bytes>,
): IncomingFile {
  const supersedes = folder.supersedes?.bind(folder, file);
  return { bytes, size: file.size, ...metaOf(file), supersedes };
}

/**
 * Reads many files as one stream, since small ones share stripes. A stream reads ahead, so its
 * failure may be that of a later file: only one that fails when it is read alone is left out.
 */
class FileCopier<File extends StoredFile> {
  readonly #folder: StoredFolder<File>;
  readonly #files: readonly File[];
  readonly #writer: FolderWriter;
  readonly #progress: Progress;
  /** The index of the first file that is neither restored nor left out, and its place. */
  #next = 0;
  #place: Place | undefined;
  #settledBytes = 0;

  constructor(
    folder: StoredFolder<File>,
    files: readonly File[],
    writer: FolderWriter,
    progress: Progress,
  ) {
    this.#folder = folder;
    this.#files = files;
    this.#writer = writer;
    this.#progress = progress;
  }

  async copyAll(): Promise<void> {
    for (let length = this.#files.length; this.#next < this.#files.length; ) {
      const group = this.#files.slice(this.#next, this.#next + length);
      const failure = await this.#copy(group);
      length = failure ? 1 : Math.min(length * GROWTH, this.#files.length);
      if (!failure) continue;
      const { error } = failure;
      const isOutage = error instanceof TooFewProvidersError && !(await this.#folder.isReachable());
      const lost = isOutage ? this.#files.slice(this.#next) : group.length === 1 ? group : [];
      for (const file of lost) {
        this.#writer.leaveOut(file.path, error);
        this.#settle(file);
      }
    }
  }

  /** Gives the stream's failure, if that kept the next file from being restored. */
  async #copy(group: readonly File[]): Promise<{ error: unknown } | undefined> {
    const splitter = new ByteSplitter(this.#folder.readAll(group));
    const progress = this.#progress;
    let failure: { error: unknown } | undefined;
    let left = 0;
    async function* rest(): AsyncGenerator<Bytes> {
      try {
        for await (const part of splitter.take(left)) {
          left -= part.length;
          progress.doneBytes += part.length;
          yield part;
        }
      } catch (error) {
        failure = { error };
        throw error;
      }
    }
    try {
      for (const file of group) {
        left = file.size;
        progress.doneBytes = this.#settledBytes;
        try {
          await this.#write(file, rest());
        } catch (error) {
          if (failure) return failure;
          this.#writer.leaveOut(file.path, error);
        }
        this.#settle(file);
        if (left > 0 && (left > MOST_SKIPPED_BYTES || !(await skip(rest())))) break;
      }
      return undefined;
    } finally {
      await splitter.close();
    }
  }

  async #write(file: File, bytes: AsyncIterable<Bytes>): Promise<void> {
    const { path } = file;
    this.#place ??= await this.#writer.placeFile(path);
    await this.#writer.writeFile(path, this.#place, incomingOf(this.#folder, file, bytes));
    this.#folder.onRestored?.(file);
  }

  #settle({ size }: File): void {
    this.#next += 1;
    this.#place = undefined;
    this.#settledBytes += size;
  }
}

/** False if the bytes cannot be read, which matters to no file that is wanted. */
async function skip(bytes: AsyncIterable<Bytes>): Promise<boolean> {
  try {
    for await (const _ of bytes);
    return true;
  } catch {
    return false;
  }
}
