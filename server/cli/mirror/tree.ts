import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import type { FileSource, Keyring } from '../../../web/engine/index.ts';
import {
  count,
  forEachAhead,
  OtherKeyError,
  quote,
  StrewError,
  sum,
} from '../../../web/engine/index.ts';
import { ignoring } from '../../node/util/files.ts';
import { causeOf, failingAs, PartlyDone } from '../failures.ts';
import { fileSource } from '../local/file-source.ts';
import { SPECIAL_FILE, scanFolder } from '../local/scan.ts';
import { warn } from '../output.ts';
import { withProgress } from '../progress.ts';
import { withMirror } from './disk.ts';
import { isLockName } from './lock.ts';

/** Small files spend their time waiting for the disk, so a few overlap. */
const FILES_AT_ONCE = 4;

/** One entry that could not be dealt with, and why, as a sentence. */
export interface Fault {
  path: string;
  cause: string;
}

/** A file or a folder, plain or mirrored. Paths are relative to it; a lone file's is empty. */
export interface Tree {
  top: string;
  isFolder: boolean;
  files: FileSource[];
  /** Each before those inside it. */
  folders: string[];
  faults: Fault[];
  locks: string[];
}

export async function listTree(typed: string, signal: AbortSignal): Promise<Tree> {
  const unreadable = failingAs(`Cannot read ${quote(typed)}`);
  const top = await realpath(typed).catch(unreadable);
  const stats = await stat(top, { bigint: true }).catch(unreadable);
  const isFolder = stats.isDirectory();
  const tree: Tree = { top, isFolder, files: [], folders: [], faults: [], locks: [] };
  if (stats.isFile()) return { ...tree, files: [fileSource(top, '', stats)] };
  if (!isFolder) throw new StrewError('invalid', `Cannot read ${quote(typed)}: ${SPECIAL_FILE}.`);
  const { sources, skipped } = await scanFolder(top, '', signal, { isPlain: true }).catch(
    unreadable,
  );
  const isInLock = (path: string): boolean => dirname(path).split('/').some(isLockName);
  for (const source of sources.filter(({ path }) => !isInLock(path))) {
    if (source.type === 'file') tree.files.push(source);
    else (isLockName(basename(source.path)) ? tree.locks : tree.folders).push(source.path);
  }
  const unlisted = skipped.filter(({ path }) => !path.split('/').some(isLockName));
  return { ...tree, faults: unlisted.map(({ path, cause }) => ({ path, cause: sentence(cause) })) };
}

/** The path with its links resolved, even if its last name does not exist yet. */
export async function resolvedPath(path: string): Promise<string> {
  const place = await realpath(path).catch(ignoring('ENOENT'));
  return place ?? join(await realpath(dirname(path)), basename(path));
}

/** Also true if they are the same. Both paths must have their links resolved. */
export function isInside(path: string, folder: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}

/** Fails if the keys are wrong for the tree as a whole, which should be one error and not many. */
export async function checkKeys(tree: Tree, keyring: Keyring, signal: AbortSignal): Promise<void> {
  let refusal: StrewError | undefined;
  for (const file of tree.files) {
    signal.throwIfAborted();
    const path = join(tree.top, file.path);
    try {
      return await withMirror(path, 'read', keyring, async () => {});
    } catch (error) {
      if (error instanceof OtherKeyError) refusal ??= named(path, error);
    }
  }
  if (refusal) throw refusal;
}

export type FileTask = (file: FileSource, onProgress: (bytes: number) => void) => Promise<void>;

/**
 * Runs `task` on each file, under a progress bar. A failure is added to the tree's faults and the
 * other files go on, unless the file is alone. The files of one group take turns.
 */
export async function forEachFile(
  tree: Tree,
  signal: AbortSignal,
  task: FileTask,
  groups: Iterable<FileSource[]> = tree.files.map((file) => [file]),
): Promise<void> {
  const progress = { doneBytes: 0, totalBytes: sum(tree.files.map(({ size }) => size)) };
  const run = async (file: FileSource): Promise<void> => {
    let left = file.size;
    const onProgress = (bytes: number): void => {
      progress.doneBytes += Math.min(left, bytes);
      left -= Math.min(left, bytes);
    };
    await task(file, onProgress).catch((error) => {
      signal.throwIfAborted();
      if (!tree.isFolder) throw error;
      tree.faults.push(faultOf(file.path, error));
    });
    onProgress(left);
  };
  await withProgress(
    () => progress,
    () =>
      forEachAhead(groups, FILES_AT_ONCE, signal, async (group) => {
        for (const file of group) await run(file);
      }),
  );
}

export function faultOf(path: string, error: unknown): Fault {
  return { path, cause: sentence(causeOf(error)) };
}

/** The error, as one of ours that starts with the file's name. */
export function named(path: string, error: unknown): StrewError {
  const code = error instanceof StrewError ? error.code : 'failed';
  return new StrewError(code, `${quote(path)}: ${sentence(causeOf(error))}`, { cause: error });
}

/** `named`, for `catch`. */
export function failingAt(path: string): (error: unknown) => never {
  return (error) => {
    throw named(path, error);
  };
}

export function warnOfFaults({ faults }: Tree): void {
  for (const { path, cause } of faults) warn(`${quote(path)}: ${cause}`);
}

export function warnOfUnfinished(paths: readonly string[]): void {
  for (const path of paths) {
    warn(
      `The last update of ${quote(path)} was cut short. Each 4 KiB block is either old or new, ` +
        'until an update finishes.',
    );
  }
}

/** Call it after the result is printed. */
export function failOnFaults({ faults }: Tree, outcome: string): void {
  const entries = new Set(faults.map(({ path }) => path)).size;
  if (entries > 0) throw new PartlyDone(`${count(entries, 'entry', 'entries')} ${outcome}`);
}

function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith('.') ? '' : '.');
}
