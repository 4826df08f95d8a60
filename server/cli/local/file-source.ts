import { type BigIntStats, constants } from 'node:fs';
import pLimit from 'p-limit';
import type { Bytes, FileSource } from '../../../web/engine/index.ts';
import { type OpenFile, readAt } from '../../node/util/files.ts';
import { causeOf } from '../failures.ts';
import { metaOfStats } from './attributes.ts';
import { deviceOf, POOLED } from './devices.ts';
import { targetOfLink } from './disk.ts';
import { withStamp } from './stamp.ts';

const CHANGED = 'it changed while it was being read';
/** A pipe that has taken the file's place must not block the opening. */
const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK;
/** An upload asks for up to a thousand at once, which is all that some systems let a process open. */
const openFiles = pLimit(64);

/** Judges a range that has just been read from `file`, which now has the stats `now`. */
export type ReadCheck = (
  file: OpenFile,
  now: BigIntStats,
  offset: number,
  bytes: Bytes,
) => Promise<boolean> | boolean;

/** The file as it was when `listed` was taken. By default, any later state fails to read. */
export function fileSource(
  localPath: string,
  path: string,
  listed: BigIntStats,
  check?: ReadCheck,
): FileSource {
  const stamp = stampOf(listed);
  const source: FileSource = {
    type: 'file',
    path,
    size: Number(listed.size),
    ...metaOfStats(listed),
    read: (offset, target) =>
      readChecked(localPath, listed, offset, target, check ?? ((_, now) => stampOf(now) === stamp)),
  };
  return withStamp(source, stamp, listed);
}

/** A symbolic link is an empty file that has a target. */
export async function linkSource(
  localPath: string,
  path: string,
  listed: BigIntStats,
): Promise<FileSource> {
  const link = await targetOfLink(localPath);
  return { ...fileSource(localPath, path, listed), size: 0, link, read: async () => {} };
}

export function withOpenFile<Result>(
  localPath: string,
  task: (file: OpenFile) => Promise<Result>,
  calls = POOLED,
): Promise<Result> {
  return openFiles(async () => {
    const file = await calls.open(localPath, READ_FLAGS);
    try {
      return await task(file);
    } finally {
      await file.close();
    }
  });
}

async function readChecked(
  localPath: string,
  listed: BigIntStats,
  offset: number,
  target: Bytes,
  check: ReadCheck,
): Promise<void> {
  const read = async (file: OpenFile): Promise<void> => {
    const isFilled = (await readAt(file, target, offset)) === target.length;
    // After the read, so that a write which overlapped it shows.
    if (!isFilled || !(await check(file, await file.stat({ bigint: true }), offset, target))) {
      throw new Error(CHANGED);
    }
  };
  const device = await deviceOf(localPath, listed);
  await withOpenFile(localPath, read, device.callsFor(target.length)).catch((cause) => {
    throw new Error(causeOf(cause), { cause });
  });
}

/** The change time reveals a writer that puts the modification time back. */
export function stampOf({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
}
