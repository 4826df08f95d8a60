import type { BigIntStats } from 'node:fs';
import { type FileHandle, statfs } from 'node:fs/promises';
import { type FileSource, formatBytes, getOrAdd } from '../../../web/engine/index.ts';
import { ignoringSystemErrors } from '../../node/util/files.ts';
import { metaOfStats } from './attributes.ts';
import { withOpenFile } from './file-source.ts';
import { onDisk } from './name-bytes.ts';

// Linux makes up the files of /proc and /sys as they are read. Their sizes and times mean nothing.

/** proc, sysfs, cgroup, cgroup2, configfs, debugfs and securityfs. */
const KERNEL_TYPES = [0x9fa0, 0x62656572, 0x27e0eb, 0x63677270, 0x62656570, 0x64626720, 0x73636673];
/** Some have no end. */
const MOST_BYTES = 64_000_000;
const STEP_BYTES = 65_536;

const isKernelDevice = new Map<bigint, Promise<boolean>>();

export async function isKernelFile(localPath: string, stats: BigIntStats): Promise<boolean> {
  if (process.platform !== 'linux') return false;
  return getOrAdd(isKernelDevice, stats.dev, async () => {
    const system = await statfs(onDisk(localPath)).catch(ignoringSystemErrors);
    return KERNEL_TYPES.includes(system?.type ?? 0);
  });
}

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

async function readToEnd(file: FileHandle): Promise<Buffer> {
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
