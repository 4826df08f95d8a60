import { isUtf8 } from 'node:buffer';
import type { BigIntStats, Dirent } from 'node:fs';
import { stat } from 'node:fs/promises';
import { sep } from 'node:path';
import {
  chunksOf,
  type FileSource,
  formatBytes,
  joinPath,
  quote,
  type Skipped,
  type Source,
  StrewError,
} from '../../../web/engine/index.ts';
import { errnoOf, ignoringSystemErrors } from '../../node/util/files.ts';
import { causeOf } from '../failures.ts';
import { metaOfStats } from './attributes.ts';
import { deviceOf, type FileCalls, POOLED } from './devices.ts';
import { isSameFile } from './disk.ts';
import { Excludes, IGNORE_FILE, readPatterns } from './excludes.ts';
import { fileSource, linkSource } from './file-source.ts';
import { kernelFileSource } from './kernel-files.ts';
import { liveFileSource } from './live-file.ts';
import { decodeName, onDisk } from './name-bytes.ts';

const STATS_AT_ONCE = 64;
export const SPECIAL_FILE = 'it is a pipe, socket or device';

export interface ScanOptions {
  /** Patterns in gitignore's syntax, relative to the scanned folder. `readPatterns` reads a file's. */
  exclude?: readonly string[] | undefined;
  /** The local folders of the vault's own providers and cache. They need not exist. */
  ownFolders?: readonly string[] | undefined;
  /** For a mirror, which holds nothing but files and folders, and heeds no ignore file. */
  isPlain?: boolean | undefined;
}

export interface Scan {
  /** In the order that the vault lists them, so that a later `get` reads neighbours together. */
  sources: Source[];
  /** What could not be read. A folder stands for all that it holds. */
  skipped: Skipped[];
  /** The vault paths of what was left out on purpose. A folder stands for all that it holds. */
  excluded: string[];
  /** Sentences for the user, none of them a failure. Reading the sources may add more. */
  notes: string[];
}

interface Place {
  localPath: string;
  /** In the vault. */
  path: string;
  name: string;
}

type Folder = Place & { stats: BigIntStats };
type Finding = Folder | (Place & ({ file: FileSource } | { cause: string }));

interface Walk {
  scan: Scan;
  isPlain: boolean;
  ownFolders: BigIntStats[];
  signal: AbortSignal;
}

/** A folder whose entries have all been added to the scan. */
export interface Listed {
  path: string;
  /** By name. 'unseen' is what was excluded, or could not be read. */
  entries: Map<string, Source['type'] | 'unseen'>;
  /** It comes last. */
  isTop: boolean;
}

export function emptyScan(): Scan {
  return { sources: [], skipped: [], excluded: [], notes: [] };
}

/**
 * Lists a folder that is to become `path`, and follows no link below it. It throws only if that
 * folder itself is unreadable.
 */
export async function scanFolder(
  localPath: string,
  path: string,
  signal: AbortSignal,
  options: ScanOptions = {},
): Promise<Scan> {
  const scan = emptyScan();
  for await (const _ of walkFolder(localPath, path, scan, signal, options));
  return scan;
}

/** As `scanFolder`, but it pauses after each folder, so that the caller can empty `scan`. */
export async function* walkFolder(
  localPath: string,
  path: string,
  scan: Scan,
  signal: AbortSignal,
  { exclude = [], ownFolders = [], isPlain = false }: ScanOptions,
): AsyncGenerator<Listed> {
  const stats = await stat(localPath, { bigint: true });
  const own = await Promise.all(
    ownFolders.map((it) => stat(it, { bigint: true }).catch(ignoringSystemErrors)),
  );
  const walk = { scan, isPlain, ownFolders: own.filter((it) => it !== undefined), signal };
  yield* addFolder(walk, { localPath, path, name: '', stats }, Excludes.of(exclude));
}

/** Lists one file that is to become `path`. A link to it is followed. */
export async function scanFile(localPath: string, path: string): Promise<Scan> {
  const scan = emptyScan();
  const stats = await stat(localPath, { bigint: true });
  if (!stats.isFile()) {
    throw new StrewError(
      'invalid',
      `Cannot store ${quote(localPath)} as ${quote(path)}: ${SPECIAL_FILE}.`,
    );
  }
  scan.sources.push(await sourceOf(localPath, path, stats, scan));
  return scan;
}

async function* addFolder(walk: Walk, folder: Folder, inherited: Excludes): AsyncGenerator<Listed> {
  const { scan, signal } = walk;
  signal.throwIfAborted();
  const calls = (await deviceOf(folder.localPath, folder.stats)).callsFor(
    Number(folder.stats.size),
  );
  const all = await calls.readdir(folder.localPath);
  const hasIgnoreFile =
    !walk.isPlain && all.some((it) => !it.isDirectory() && it.name.toString() === IGNORE_FILE);
  const excludes = hasIgnoreFile ? inherited.with(await patternsIn(folder, scan)) : inherited;
  const listed: Listed = { path: folder.path, entries: new Map(), isTop: folder.name === '' };
  const entries = all.filter((entry) => {
    const name = decodeName(entry.name);
    listed.entries.set(name, 'unseen');
    const isExcluded = excludes.has(name, entry.isDirectory());
    if (isExcluded) scan.excluded.push(joinPath(folder.path, name));
    return !isExcluded;
  });
  const meta = metaOfStats(folder.stats);
  if (folder.path !== '') scan.sources.push({ type: 'folder', path: folder.path, ...meta });
  const findings: Finding[] = [];
  for (const some of chunksOf(entries, STATS_AT_ONCE)) {
    signal.throwIfAborted();
    findings.push(...(await Promise.all(some.map((entry) => examine(walk, folder, entry, calls)))));
  }
  for (const finding of findings.sort(inVaultOrder)) {
    const { localPath, path, name } = finding;
    if ('cause' in finding) {
      scan.skipped.push({ path, cause: finding.cause });
    } else if ('file' in finding) {
      scan.sources.push(finding.file);
      listed.entries.set(name, 'file');
    } else if (walk.ownFolders.some((it) => isSameFile(it, finding.stats))) {
      scan.excluded.push(path);
      scan.notes.push(`Left out ${quote(localPath)}: it holds this vault’s own data or cache.`);
    } else {
      try {
        yield* addFolder(walk, finding, excludes.inside(name));
        listed.entries.set(name, 'folder');
      } catch (error) {
        signal.throwIfAborted();
        scan.skipped.push({ path, cause: causeOf(error) });
      }
    }
  }
  yield listed;
}

async function patternsIn(folder: Place, scan: Scan): Promise<string[]> {
  const path = folder.localPath + sep + IGNORE_FILE;
  try {
    if (!(await stat(onDisk(path))).isFile()) throw new Error('it is not a file');
    return await readPatterns(path);
  } catch (error) {
    scan.notes.push(`Cannot read ${quote(path)}, so it excludes nothing: ${causeOf(error)}.`);
    return [];
  }
}

async function examine(
  walk: Walk,
  folder: Place,
  entry: Dirent<Buffer>,
  calls: FileCalls,
): Promise<Finding> {
  const name = decodeName(entry.name);
  // Not `join`, which would cancel a ".." against a symbolic link before it.
  const localPath = folder.localPath + sep + name;
  const place = { localPath, path: joinPath(folder.path, name), name };
  if (walk.isPlain) return examinePlain(place, entry);
  try {
    // A folder may be another file system's mount point.
    const stats = await (entry.isFile() ? calls : POOLED).lstat(localPath);
    if (stats.isDirectory()) return { ...place, stats };
    if (stats.isSymbolicLink())
      return { ...place, file: await linkSource(localPath, place.path, stats) };
    if (!stats.isFile()) return { ...place, cause: SPECIAL_FILE };
    return { ...place, file: await sourceOf(localPath, place.path, stats, walk.scan) };
  } catch (error) {
    return { ...place, cause: causeOf(error) };
  }
}

/** A link to a file counts as that file. */
async function examinePlain(place: Place, entry: Dirent<Buffer>): Promise<Finding> {
  if (!isUtf8(entry.name)) return { ...place, cause: 'its name is not UTF-8' };
  const isLink = entry.isSymbolicLink();
  try {
    const stats = await stat(place.localPath, { bigint: true });
    if (stats.isFile()) return { ...place, file: fileSource(place.localPath, place.path, stats) };
    if (!stats.isDirectory()) return { ...place, cause: SPECIAL_FILE };
    return isLink ? { ...place, cause: 'it is a link to a folder' } : { ...place, stats };
  } catch (error) {
    const isBroken = isLink && errnoOf(error) === 'ENOENT';
    return { ...place, cause: isBroken ? 'it is a broken link' : causeOf(error) };
  }
}

async function sourceOf(
  localPath: string,
  path: string,
  stats: BigIntStats,
  { notes }: Scan,
): Promise<FileSource> {
  if ((await deviceOf(localPath, stats)).isKernel) return kernelFileSource(localPath, path, stats);
  const size = Number(stats.size);
  return liveFileSource(localPath, path, stats, () => {
    notes.push(`${quote(path)} grew while it was read. Its first ${formatBytes(size)} was stored.`);
  });
}

function inVaultOrder(a: Finding, b: Finding): number {
  const rank = (it: Finding): number => ('stats' in it ? 0 : 1);
  return rank(a) - rank(b) || (a.path < b.path ? -1 : 1);
}
