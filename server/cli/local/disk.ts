import type { BigIntStats } from 'node:fs';
import { lstat, open, readdir, readlink } from 'node:fs/promises';
import type { Bytes } from '../../../web/engine/index.ts';
import { ignoring, readAt } from '../../node/util/files.ts';
import { decodeName, onDisk } from './name-bytes.ts';

// Looking at local entries whose names need not be UTF-8.

const COMPARED_BYTES = 1024 * 1024;

/** Of a link itself, and not of what it leads to. */
export function lstatIfPresent(path: string): Promise<BigIntStats | undefined> {
  return lstat(onDisk(path), { bigint: true }).catch(ignoring('ENOENT'));
}

export async function namesIn(folder: string): Promise<string[]> {
  return (await readdir(onDisk(folder), 'buffer')).map(decodeName);
}

export async function targetOfLink(path: string): Promise<string> {
  return decodeName(await readlink(onDisk(path), 'buffer'));
}

export function isSameFile(one: BigIntStats, other: BigIntStats): boolean {
  return one.dev === other.dev && one.ino === other.ino;
}

/** Each buffer lasts until the next one is asked for. */
export async function* bytesOfFile(path: string): AsyncGenerator<Bytes> {
  const file = await open(onDisk(path), 'r');
  try {
    const buffer = new Uint8Array(Math.min((await file.stat()).size + 1, COMPARED_BYTES));
    for (let offset = 0, length = buffer.length; length === buffer.length; offset += length) {
      length = await readAt(file, buffer, offset);
      yield buffer.subarray(0, length);
    }
  } finally {
    await file.close();
  }
}

/** Whether the file is exactly these bytes. It stops reading them at the first difference. */
export async function hasContent(path: string, bytes: AsyncIterable<Bytes>): Promise<boolean> {
  const local = await open(onDisk(path), 'r');
  try {
    const { size } = await local.stat();
    const buffer = Buffer.allocUnsafe(Math.min(size, COMPARED_BYTES));
    let offset = 0;
    for await (const part of bytes) {
      for (let start = 0; start < part.length; start += COMPARED_BYTES) {
        const wanted = part.subarray(start, start + COMPARED_BYTES);
        const length = await readAt(local, buffer.subarray(0, wanted.length), offset + start);
        if (!buffer.subarray(0, length).equals(wanted)) return false;
      }
      offset += part.length;
    }
    return offset === size;
  } finally {
    await local.close();
  }
}
