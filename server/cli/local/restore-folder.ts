import {
  ByteSplitter,
  type Bytes,
  type FileMeta,
  type FileSource,
  forEachAhead,
  metaOf,
  sum,
  TooFewProvidersError,
} from '../../../web/engine/index.ts';
import { uninterrupted } from '../interruption.ts';
import { type Progress, withProgress } from '../progress.ts';
import { BackgroundWrites } from './background-writes.ts';
import { POOLED } from './devices.ts';
import { type FolderOptions, type FolderWriter, fillFolder, type Place } from './folder-writer.ts';
import type { IncomingFile } from './replace-file.ts';
import type { RestoreReport } from './restore-report.ts';

/** Reading past this much of a file that is not wanted is quicker than starting a new stream. */
const MOST_SKIPPED_BYTES = 32 * 1024 * 1024;
/** After a failure one file is read alone, and then each stream has this many times as many. */
const GROWTH = 8;
const STATS_AT_ONCE = 16;
/** A new file of up to this size is taken out of the stream, so that the next need not wait for it. */
const SMALL_BYTES = 256 * 1024;

interface StoredFile extends FileMeta {
  type: 'file';
  path: string;
  size: number;
}

type StoredEntry<File> = File | (FileMeta & { type: 'folder'; path: string });

export interface StoredFolder<File extends StoredFile> {
  /** Everything below it, each folder before its contents, and the files in the order to read them. */
  batches: AsyncIterable<Batch<File>> | Batch<File>[];
  /** Of all its files, if the bar is to know that before the last batch. */
  totalBytes?: number | undefined;
  readAll(files: readonly File[]): AsyncGenerator<Bytes>;
  /** Whether enough providers answer for other files to be worth trying. */
  isReachable(): Promise<boolean>;
  /** As in `IncomingFile`. */
  supersedes?(file: File, local: FileSource): Promise<boolean>;
  /** Those of the local files that have the stored ones' content. */
  findCopies?(pairs: ReadonlyMap<File, FileSource>): Promise<ReadonlySet<FileSource>>;
  /** Told of a batch's files that are in place, with their local stamps, however the batch ends. */
  onRestored?(stamps: ReadonlyMap<File, string>): Promise<void>;
}

export interface Batch<File> {
  entries: readonly StoredEntry<File>[];
  /** The folders that no later batch has anything of. */
  finished?: readonly string[];
}

/** What all batches of a restore share. */
interface Run<File extends StoredFile> {
  folder: StoredFolder<File>;
  writer: FolderWriter;
  progress: Progress;
  /** Of the batch at hand. */
  restored: Map<File, string>;
  /** Why no further file is tried. */
  outage?: TooFewProvidersError;
}

/** Restores all that it can. The report lists the rest. */
export function restoreFolder<File extends StoredFile>(
  target: string,
  folder: StoredFolder<File>,
  options: FolderOptions,
): Promise<RestoreReport> {
  const progress = { doneBytes: 0, totalBytes: folder.totalBytes ?? 0 };
  const write = async (writer: FolderWriter): Promise<void> => {
    const run: Run<File> = { folder, writer, progress, restored: new Map() };
    for await (const { entries, finished = [] } of folder.batches) {
      await restoreBatch(run, entries).finally(() =>
        uninterrupted(async () => folder.onRestored?.(run.restored)),
      );
      run.restored = new Map();
      for (const path of finished) await writer.leaveFolder(path);
    }
  };
  return withProgress(
    () => progress,
    () => fillFolder(target, options, write),
  );
}

async function restoreBatch<File extends StoredFile>(
  run: Run<File>,
  entries: readonly StoredEntry<File>[],
): Promise<void> {
  const { folder, writer, progress } = run;
  for (const entry of entries) {
    if (entry.type === 'folder') await writer.addFolder(entry.path, metaOf(entry));
  }
  const files = entries.filter((entry): entry is File => entry.type === 'file');
  if (folder.totalBytes === undefined) progress.totalBytes += sum(files.map(({ size }) => size));
  const lookalikes = new Map<File, FileSource>();
  await forEachAhead(folder.findCopies ? files : [], STATS_AT_ONCE, undefined, async (file) => {
    const local = file.link === undefined && (await writer.lookalikeOf(file));
    if (local) lookalikes.set(file, local);
  });
  const copies = lookalikes.size > 0 ? await folder.findCopies?.(lookalikes) : undefined;
  const wanted: File[] = [];
  for (const file of files) {
    const local = lookalikes.get(file);
    if (local && copies?.has(local)) await keepCopy(run, file, local.stamp);
    else wanted.push(file);
  }
  await new FileCopier(run, wanted).copyAll();
}

/** Brings its attributes up to date. It is fetched only if the local file has changed after all. */
async function keepCopy<File extends StoredFile>(
  run: Run<File>,
  file: File,
  copyStamp: string | undefined,
): Promise<void> {
  const { folder, writer, progress } = run;
  const bytes = { [Symbol.asyncIterator]: () => folder.readAll([file]) };
  try {
    const incoming = { ...incomingOf(folder, file, bytes), copyStamp };
    await writeFile(run, file, await writer.placeFile(file.path), incoming);
  } catch (error) {
    writer.leaveOut(file.path, error);
  }
  progress.totalBytes -= file.size;
}

async function writeFile<File extends StoredFile>(
  { writer, restored }: Run<File>,
  file: File,
  place: Place,
  incoming: IncomingFile,
): Promise<void> {
  restored.set(file, (await writer.writeFile(file.path, place, incoming)) ?? '');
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
  readonly #run: Run<File>;
  readonly #files: readonly File[];
  readonly #writes = new BackgroundWrites();
  /** The index of the first file that is neither restored nor left out, and its place. */
  #next = 0;
  #place: Place | undefined;
  #settledBytes: number;

  constructor(run: Run<File>, files: readonly File[]) {
    this.#run = run;
    this.#files = files;
    this.#settledBytes = run.progress.doneBytes;
  }

  async copyAll(): Promise<void> {
    const run = this.#run;
    for (let length = this.#files.length; this.#next < this.#files.length; ) {
      const group = this.#files.slice(this.#next, this.#next + length);
      const failure = run.outage ? { error: run.outage } : await this.#copy(group);
      length = failure ? 1 : Math.min(length * GROWTH, this.#files.length);
      if (!failure) continue;
      const { error } = failure;
      if (error instanceof TooFewProvidersError && !(await run.folder.isReachable()))
        run.outage = error;
      const lost = run.outage ? this.#files.slice(this.#next) : group.length === 1 ? group : [];
      for (const file of lost) {
        run.writer.leaveOut(file.path, error);
        this.#settle(file);
      }
    }
    run.progress.doneBytes = this.#settledBytes;
  }

  /** Gives the stream's failure, if that kept the next file from being restored. */
  async #copy(group: readonly File[]): Promise<{ error: unknown } | undefined> {
    const { folder, writer, progress } = this.#run;
    const splitter = new ByteSplitter(folder.readAll(group));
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
        await this.#writes.makeRoomFor(file.path);
        try {
          await this.#write(file, rest());
        } catch (error) {
          if (failure) return failure;
          writer.leaveOut(file.path, error);
        }
        this.#settle(file);
        if (left > 0 && (left > MOST_SKIPPED_BYTES || !(await skip(rest())))) break;
      }
      return undefined;
    } finally {
      await this.#writes.finish().finally(() => splitter.close());
    }
  }

  async #write(file: File, bytes: AsyncIterable<Bytes>): Promise<void> {
    const run = this.#run;
    this.#place ??= await run.writer.placeFile(file.path);
    const place = this.#place;
    const write = (from: AsyncIterable<Bytes>): Promise<void> =>
      writeFile(run, file, place, incomingOf(run.folder, file, from));
    const isPooled = place.device.callsFor(file.size) === POOLED;
    if (file.size > SMALL_BYTES || !place.isNew || !isPooled) return write(bytes);
    const writing = write(await heldInMemory(bytes));
    this.#writes.add(
      file.path,
      writing.catch((error) => run.writer.leaveOut(file.path, error)),
    );
  }

  #settle({ size }: File): void {
    this.#next += 1;
    this.#place = undefined;
    this.#settledBytes += size;
  }
}

async function heldInMemory(bytes: AsyncIterable<Bytes>): Promise<AsyncIterable<Bytes>> {
  const parts: Bytes[] = [];
  // The stream reuses its buffers.
  for await (const part of bytes) parts.push(new Uint8Array(part));
  return {
    async *[Symbol.asyncIterator]() {
      yield* parts;
    },
  };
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
