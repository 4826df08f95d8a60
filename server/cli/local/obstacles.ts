import { rmdir, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { type Bytes, joinPath } from '../../../web/engine/index.ts';
import { moveFile } from '../../node/util/files.ts';
import { hasContent, lstatIfPresent, namesIn, targetOfLink } from './disk.ts';
import { stampOf } from './file-source.ts';
import { onDisk } from './name-bytes.ts';

/** A version that a path has had, and that the vault still holds. */
export interface FormerFile {
  size: number;
  link?: string | undefined;
  read(): AsyncIterable<Bytes>;
}

export type FindFormer = (path: string) => Promise<FormerFile[]>;

/**
 * Deletes a local file that has become a folder in the vault, or the reverse, provided that the
 * vault holds all of it. Gives whether it is gone.
 */
export async function removeIfHeld(
  localPath: string,
  path: string,
  findFormer: FindFormer,
): Promise<boolean> {
  const removals: (() => Promise<void>)[] = [];
  const isHeld = async (local: string, stored: string): Promise<boolean> => {
    const stats = await lstatIfPresent(local);
    if (!stats) return true;
    if (stats.isDirectory()) {
      for (const name of await namesIn(local)) {
        if (!(await isHeld(join(local, name), joinPath(stored, name)))) return false;
      }
      removals.push(() => rmdir(onDisk(local)));
      return true;
    }
    removals.push(async () => {
      const now = await lstatIfPresent(local);
      if (now && stampOf(now) === stampOf(stats)) await unlink(onDisk(local));
    });
    const link = stats.isSymbolicLink() ? await targetOfLink(local) : undefined;
    for (const former of await findFormer(stored)) {
      if (former.link !== link) continue;
      if (link !== undefined) return true;
      const isAlike = stats.isFile() && former.size === Number(stats.size);
      if (isAlike && (await hasContent(local, former.read()))) return true;
    }
    return false;
  };
  try {
    if (!(await isHeld(localPath, path))) return false;
    for (const remove of removals) await remove();
    return !(await lstatIfPresent(localPath));
  } catch {
    // What cannot be compared or deleted stays, and the stored entry gets a substitute name.
    return false;
  }
}

/**
 * For --overwrite. A file or a link is deleted. A folder may hold much that the vault lacks, so it
 * only gets another name, which this gives.
 */
export async function makeWay(localPath: string): Promise<string | undefined> {
  if (!(await lstatIfPresent(localPath))?.isDirectory()) {
    await unlink(onDisk(localPath));
    return undefined;
  }
  for (let nth = 1; ; nth++) {
    const aside = `${localPath}~${nth}`;
    if (await lstatIfPresent(aside)) continue;
    await moveFile(onDisk(localPath), onDisk(aside));
    return aside;
  }
}
