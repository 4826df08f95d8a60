import { randomUUID } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import {
  type FileHandle,
  link,
  mkdir,
  open,
  readdir,
  readFile,
  rename,
  rm,
  stat,
} from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

// File operations that survive a crash, and another process doing the same.

const HELD_ERRNOS = ['EPERM', 'EACCES', 'EBUSY'];
const HELD_PAUSES_MS = [10, 30, 100, 300, 1000, 3000];

type Span = [bytes: Uint8Array, offset: number, length: number, position: number | null];

/** What is used of a `FileHandle`. */
export interface OpenFile {
  read(...span: Span): Promise<{ bytesRead: number }>;
  write(...span: Span): Promise<{ bytesWritten: number }>;
  stat(options: { bigint: true }): Promise<BigIntStats>;
  utimes(accessed: Date, modified: string): Promise<void>;
  chown(uid: number, gid: number): Promise<void>;
  chmod(mode: number): Promise<void>;
  truncate(length: number): Promise<void>;
  sync(): Promise<void>;
  close(): Promise<void>;
}

export function errnoOf(error: unknown): string | undefined {
  const isSystemError = error instanceof Error && 'syscall' in error && 'code' in error;
  return isSystemError ? String(error.code) : undefined;
}

/** For `catch`: turns the named system errors into `undefined`, and throws the rest. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes(errnoOf(error) ?? '')) throw error;
  };
}

/** For `catch`: the same for every system error. */
export function ignoringSystemErrors(error: unknown): undefined {
  if (errnoOf(error) === undefined) throw error;
}

export async function exists(path: string): Promise<boolean> {
  return (await stat(path).catch(ignoring('ENOENT', 'ENOTDIR'))) !== undefined;
}

/** None for a folder that is missing. */
export async function sortedEntries(folder: string): Promise<string[]> {
  const entries = await readdir(folder).catch(ignoring('ENOENT'));
  return entries?.sort() ?? [];
}

/** Returns how much of `target` it filled: all of it, unless the file ends first. */
export async function readAt(
  file: OpenFile,
  target: Uint8Array,
  position: number,
): Promise<number> {
  let filled = 0;
  while (filled < target.length) {
    const { bytesRead } = await file.read(
      target,
      filled,
      target.length - filled,
      position + filled,
    );
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return filled;
}

/** A disk that fills up takes part of a write without an error; the next write reports it. */
export async function writeAt(file: OpenFile, bytes: Uint8Array, position: number): Promise<void> {
  for (let done = 0; done < bytes.length; ) {
    done += (await file.write(bytes, done, bytes.length - done, position + done)).bytesWritten;
  }
}

export function readTextIfPresent(path: string): Promise<string | undefined> {
  return readFile(path, 'utf8').catch(ignoring('ENOENT'));
}

/** Windows refuses a rename while a reader or a virus scanner has either file open. */
export async function retryingWhileHeld<T>(change: () => Promise<T>): Promise<T> {
  for (const pauseMs of process.platform === 'win32' ? HELD_PAUSES_MS : []) {
    try {
      return await change();
    } catch (error) {
      ignoring(...HELD_ERRNOS)(error);
      await sleep(pauseMs);
    }
  }
  return change();
}

export function moveFile(from: string | Buffer, to: string | Buffer): Promise<void> {
  return retryingWhileHeld(() => rename(from, to));
}

/** Makes the folder's entries durable. */
export async function syncFolder(path: string): Promise<void> {
  // Windows, and some network file systems, have no way to sync a folder.
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  try {
    await folder.sync().catch(ignoring('EINVAL', 'ENOTSUP'));
  } finally {
    await folder.close();
  }
}

/** Creates the folder and any missing parents, durably and for this user alone. */
export async function createPrivateFolder(path: string): Promise<void> {
  const target = resolve(path);
  const outermost = await mkdir(target, { recursive: true, mode: 0o700 });
  if (outermost === undefined) return;
  for (let folder = target; folder.length >= outermost.length; folder = dirname(folder)) {
    await syncFolder(dirname(folder));
  }
}

/** As `writeAt`, at the end of the file. */
async function writeAll(file: FileHandle, chunks: Uint8Array[]): Promise<void> {
  let { bytesWritten } = await file.writev(chunks);
  for (const chunk of chunks) {
    if (bytesWritten < chunk.length) await file.appendFile(chunk.subarray(bytesWritten));
    bytesWritten = Math.max(0, bytesWritten - chunk.length);
  }
}

/** Creates a file, and makes its bytes durable. */
export async function writeSynced(
  path: string,
  chunks: Uint8Array[],
  mode?: number,
): Promise<void> {
  const file = await open(path, 'wx', mode);
  try {
    await writeAll(file, chunks);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Readers see the old text or the new, never a part. */
export function replaceFile(path: string, text: string, mode: number): Promise<void> {
  return publish(path, text, mode, (draft) => moveFile(draft, path));
}

/** Writes the file unless it exists. Of several processes that race, all read the winner's text. */
export async function readOrCreateFile(path: string, text: string, mode: number): Promise<string> {
  const existing = await readTextIfPresent(path);
  if (existing !== undefined) return existing;
  await publish(path, text, mode, async (draft) => {
    try {
      await link(draft, path);
    } catch (error) {
      // FAT and some network file systems have no hard links.
      if (errnoOf(error) !== 'EEXIST') await moveFile(draft, path);
    }
  });
  return readFile(path, 'utf8');
}

async function publish(
  path: string,
  text: string,
  mode: number,
  putInPlace: (draft: string) => Promise<void>,
): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    await writeSynced(draft, [Buffer.from(text)], mode);
    await putInPlace(draft);
  } finally {
    await rm(draft, { force: true });
  }
  await syncFolder(dirname(path));
}
