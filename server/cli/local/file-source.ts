import { type BigIntStats, constants } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import type { Bytes, FileMeta, FileSource } from '../../../web/engine/index.ts';
import { Budget } from '../../../web/engine/util/budget.ts';
import { causeOf } from '../failures.ts';

/** A pipe that has taken the file's place must not block the opening. */
const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK;
/** An upload asks for up to a thousand at once, which is all that some systems let a process open. */
const openFiles = new Budget(64);

/** The attributes of a local file or folder. `applyMeta` sets them. */
export function metaOfStats(stats: BigIntStats): FileMeta {
  return { modified: Number(stats.mtimeMs) };
}

/** The file as it was when `listed` was taken. Any later state fails to read. */
export function fileSource(localPath: string, path: string, listed: BigIntStats): FileSource {
  const stamp = stampOf(listed);
  return {
    type: 'file',
    path,
    size: Number(listed.size),
    ...metaOfStats(listed),
    read: (offset, target) =>
      openFiles
        .run(1, undefined, () => readUnchanged(localPath, stamp, offset, target))
        .catch((cause) => {
          throw new Error(causeOf(cause), { cause });
        }),
  };
}

async function readUnchanged(
  localPath: string,
  stamp: string,
  offset: number,
  target: Bytes,
): Promise<void> {
  const file = await open(localPath, READ_FLAGS);
  try {
    const isFilled = (await fill(file, offset, target)) === target.length;
    // After the read, so that a write which overlapped it shows.
    if (!isFilled || stampOf(await file.stat({ bigint: true })) !== stamp) {
      throw new Error('it changed while it was being read');
    }
  } finally {
    await file.close();
  }
}

/** Gives the bytes read, which are fewer than `target` holds only if the file ends first. */
export async function fill(file: FileHandle, offset: number, target: Uint8Array): Promise<number> {
  let filled = 0;
  while (filled < target.length) {
    const { bytesRead } = await file.read(target, filled, target.length - filled, offset + filled);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return filled;
}

/** The change time gives away a writer that puts the modification time back. */
export function stampOf({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
}
