import { link } from 'node:fs/promises';
import { type FileMeta, getOrAdd, metaOf } from '../../../web/engine/index.ts';
import { causeOf } from '../failures.ts';
import { bytesOfFile, hasContent, isSameFile, lstatIfPresent } from './disk.ts';
import { putInPlace } from './drafts.ts';
import { onDisk } from './name-bytes.ts';

/** Joins the restored files that were names of one file when they were stored. */
export class HardLinks {
  readonly #groups = new Map<string, string[]>();

  add(localPath: string, file: FileMeta & { size: number }): void {
    if (file.inode === undefined) return;
    getOrAdd(this.#groups, JSON.stringify([file.size, metaOf(file)]), () => []).push(localPath);
  }

  /** Gives a cause for each file that stays a copy, as on a disk that has no hard links. */
  async join(signal: AbortSignal): Promise<string[]> {
    const faults: string[] = [];
    for (const [first, ...others] of this.#groups.values()) {
      for (const other of others) {
        signal.throwIfAborted();
        await linkIfEqual(first as string, other).catch((error) => faults.push(causeOf(error)));
      }
    }
    return faults;
  }
}

async function linkIfEqual(first: string, other: string): Promise<void> {
  const [one, two] = [await lstatIfPresent(first), await lstatIfPresent(other)];
  if (!one || !two || isSameFile(one, two)) return;
  // Two disks can use one inode number, so equal attributes do not prove equal content.
  const areLinks = one.isSymbolicLink() && two.isSymbolicLink();
  // Elsewhere a hard link to a symbolic link would be made to its target.
  const isEqual = areLinks
    ? process.platform === 'linux'
    : one.isFile() && two.isFile() && (await hasContent(other, bytesOfFile(first)));
  if (isEqual) await putInPlace(other, (draft) => link(onDisk(first), onDisk(draft)));
}
