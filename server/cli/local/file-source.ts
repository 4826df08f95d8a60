import { type BigIntStats, constants } from 'node:fs';
import { open } from 'node:fs/promises';
import pLimit from 'p-limit';
import type { Bytes, FileMeta, FileSource } from '../../../web/engine/index.ts';
import { readAt } from '../../node/util/files.ts';
import { causeOf } from '../failures.ts';
import { withStamp } from './stamp.ts';

/** A pipe that has taken the file's place must not block the opening. */
const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK;
/** An upload asks for up to a thousand at once, which is all that some systems let a process open. */
const openFiles = pLimit(64);

/** The attributes of a local file or folder. `applyMeta` sets them. */
export function metaOfStats(stats: BigIntStats): FileMeta {
  return { modified: Number(stats.mtimeMs) };
}

/** The file as it was when `listed` was taken. Any later state fails to read. */
export function fileSource(localPath: string, path: string, listed: BigIntStats): FileSource {
  const stamp = stampOf(listed);
  const source: FileSource = {
    type: 'file',
    path,
    size: Number(listed.size),
    ...metaOfStats(listed),
    read: (offset, target) =>
      openFiles(() => readUnchanged(localPath, stamp, offset, target)).catch((cause) => {
        throw new Error(causeOf(cause), { cause });
      }),
  };
  return withStamp(source, stamp, listed);
}

async function readUnchanged(
  localPath: string,
  stamp: string,
  offset: number,
  target: Bytes,
): Promise<void> {
  const file = await open(localPath, READ_FLAGS);
  try {
    const isFilled = (await readAt(file, target, offset)) === target.length;
    // After the read, so that a write which overlapped it shows.
    if (!isFilled || stampOf(await file.stat({ bigint: true })) !== stamp) {
      throw new Error('it changed while it was being read');
    }
  } finally {
    await file.close();
  }
}

/** The change time reveals a writer that puts the modification time back. */
export function stampOf({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
}
