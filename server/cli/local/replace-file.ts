import type { BigIntStats } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import {
  type Bytes,
  type FileMeta,
  type FileSource,
  isSameMeta,
  metaOf,
  type PartialMeta,
} from '../../../web/engine/index.ts';
import { ignoring, moveFile, readAt } from '../../node/util/files.ts';
import { applyMeta, createFile, withDraft } from './drafts.ts';
import { fileSource, stampOf } from './file-source.ts';
import type { Written } from './restore-report.ts';

const PERMISSION_BITS = 0o777n;
const COMPARED_BYTES = 1024 * 1024;

/** A stored file on its way to this computer. */
export interface IncomingFile extends FileMeta {
  /** Not read, or not to its end, if the local file is kept. */
  bytes: AsyncIterable<Bytes>;
  size: number;
  /** The bytes are not exactly the file of that time, so they get the time of now. */
  isInexact?: boolean | undefined;
  /** Whether a local file may give way to this one. By default, if it was modified earlier. */
  supersedes?: ((local: FileSource) => Promise<boolean>) | undefined;
}

/** A local file that only --overwrite may replace. The message is the cause alone. */
export class LocalFileKept extends Error {
  override name = 'LocalFileKept';
}

export function metaToSet(file: IncomingFile): PartialMeta {
  return { ...metaOf(file), ...(file.isInexact && { modified: undefined }) };
}

/** Writes the whole file or nothing, at a path that may have a file. A link there is replaced. */
export async function replaceFile(
  path: string,
  file: IncomingFile,
  overwrite: boolean,
): Promise<Written> {
  const before = await statIfPresent(path);
  if (before && !overwrite) {
    const local = fileSource(path, '', before);
    const isOutdated = (await file.supersedes?.(local)) ?? local.modified < file.modified;
    if (!isOutdated) return keepIfSame(path, local, file);
  }
  return withDraft(dirname(path), async (draft) => {
    const timeFault = await createFile(draft, {
      bytes: file.bytes,
      meta: metaToSet(file),
      replacesMode: before && Number(before.mode & PERMISSION_BITS),
    });
    const now = overwrite ? undefined : await statIfPresent(path);
    if (now && (!before || stampOf(now) !== stampOf(before))) {
      throw new LocalFileKept('the local file changed during the download');
    }
    await moveFile(draft, path);
    return { isUnchanged: false, timeFault };
  });
}

async function keepIfSame(path: string, local: FileSource, file: IncomingFile): Promise<Written> {
  if (local.size !== file.size || !(await holds(path, file))) {
    if (local.modified > file.modified)
      throw new LocalFileKept('the local file is newer, and differs');
    throw new LocalFileKept('the local file has changes of its own');
  }
  const timeFault = isSameMeta(file, local) ? undefined : await applyMeta(path, metaToSet(file));
  return { isUnchanged: true, timeFault };
}

async function holds(path: string, { bytes, size }: IncomingFile): Promise<boolean> {
  const local = await open(path, 'r');
  try {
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
    return true;
  } finally {
    await local.close();
  }
}

function statIfPresent(path: string): Promise<BigIntStats | undefined> {
  return stat(path, { bigint: true }).catch(ignoring('ENOENT'));
}
