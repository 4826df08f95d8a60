import { isUtf8 } from 'node:buffer';
import type { BigIntStats, Dirent } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { sep } from 'node:path';
import { joinPath, mapAhead, type Skipped, type Source } from '../../../web/engine/index.ts';
import { errnoOf } from '../../node/util/files.ts';
import { causeOf } from '../failures.ts';
import { fileSource, metaOfStats } from './file-source.ts';

const STATS_AT_ONCE = 16;
export const SPECIAL_FILE = 'it is a pipe, socket or device';

export interface Scan {
  /** In the order that the vault lists them, so that a later `get` reads neighbours together. */
  sources: Source[];
  skipped: Skipped[];
}

interface Place {
  localPath: string;
  /** In the vault. */
  path: string;
}

type Found = Place & { stats: BigIntStats };
type Finding = Found | (Place & { cause: string });

/** Lists a folder that is to become `path`. It throws only if that folder itself is unreadable. */
export async function scanFolder(
  localPath: string,
  path: string,
  signal: AbortSignal,
): Promise<Scan> {
  const scan: Scan = { sources: [], skipped: [] };
  const stats = await stat(localPath, { bigint: true });
  await addFolder(scan, { localPath, path, stats }, signal);
  return scan;
}

async function addFolder(scan: Scan, folder: Found, signal: AbortSignal): Promise<void> {
  const entries = await readdir(folder.localPath, { withFileTypes: true, encoding: 'buffer' });
  const meta = metaOfStats(folder.stats);
  if (folder.path !== '') scan.sources.push({ type: 'folder', path: folder.path, ...meta });
  const findings: Finding[] = [];
  const examining = mapAhead(entries, STATS_AT_ONCE, signal, (entry) => examine(folder, entry));
  for await (const finding of examining) findings.push(finding);
  for (const finding of findings.sort(inVaultOrder)) {
    const { localPath, path } = finding;
    if ('cause' in finding) {
      scan.skipped.push({ path, cause: finding.cause });
    } else if (finding.stats.isFile()) {
      scan.sources.push(fileSource(localPath, path, finding.stats));
    } else {
      await addFolder(scan, finding, signal).catch((error) => {
        signal.throwIfAborted();
        scan.skipped.push({ path, cause: causeOf(error) });
      });
    }
  }
}

async function examine(folder: Place, entry: Dirent<Buffer>): Promise<Finding> {
  const name = entry.name.toString();
  // Not `join`, which would cancel a ".." against a symbolic link before it.
  const place = { localPath: folder.localPath + sep + name, path: joinPath(folder.path, name) };
  if (!isUtf8(entry.name)) return { ...place, cause: 'its name is not UTF-8' };
  const isLink = entry.isSymbolicLink();
  try {
    const stats = await stat(place.localPath, { bigint: true });
    if (stats.isDirectory() && isLink) return { ...place, cause: 'it is a link to a folder' };
    if (!stats.isDirectory() && !stats.isFile()) return { ...place, cause: SPECIAL_FILE };
    return { ...place, stats };
  } catch (error) {
    const isBroken = isLink && errnoOf(error) === 'ENOENT';
    return { ...place, cause: isBroken ? 'it is a broken link' : causeOf(error) };
  }
}

function inVaultOrder(a: Finding, b: Finding): number {
  const rank = (it: Finding): number => ('stats' in it && it.stats.isDirectory() ? 0 : 1);
  return rank(a) - rank(b) || (a.path < b.path ? -1 : 1);
}
