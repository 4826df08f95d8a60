import type { BigIntStats } from 'node:fs';
import { type FileSource, formatBytes } from '../../../web/engine/index.ts';
import type { OpenFile } from '../../node/util/files.ts';
import { metaOfStats } from './attributes.ts';
import { withOpenFile } from './file-source.ts';

// Linux makes up the files of /proc and /sys as they are read. Their sizes and times mean nothing.

/** Some have no end. */
const MOST_BYTES = 64_000_000;
const STEP_BYTES = 65_536;

/** It is read at once, since an upload must know its size. */
export async function kernelFileSource(
  localPath: string,
  path: string,
  listed: BigIntStats,
): Promise<FileSource> {
  const content = await withOpenFile(localPath, readToEnd);
  return {
    type: 'file',
    path,
    size: content.length,
    ...metaOfStats(listed),
    read: async (offset, target) => target.set(content.subarray(offset, offset + target.length)),
  };
}

async function readToEnd(file: OpenFile): Promise<Buffer> {
  const parts: Buffer[] = [];
  const buffer = Buffer.allocUnsafe(STEP_BYTES);
  for (let size = 0; size <= MOST_BYTES; ) {
    const { bytesRead } = await file.read(buffer, 0, buffer.length, null);
    if (bytesRead === 0) return Buffer.concat(parts);
    parts.push(Buffer.from(buffer.subarray(0, bytesRead)));
    size += bytesRead;
  }
  throw new Error(`it is made up as it is read, and goes on past ${formatBytes(MOST_BYTES)}`);
}
