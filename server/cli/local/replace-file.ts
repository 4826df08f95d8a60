import type { BigIntStats } from 'node:fs';
import { stat } from 'node:fs/promises';
import {
  type Bytes,
  type FileMeta,
  type FileSource,
  metaOf,
  type PartialMeta,
} from '../../../web/engine/index.ts';
import { ignoringSystemErrors } from '../../node/util/files.ts';
import { applyMeta, hasMeta, modeOf, OWNER_BITS } from './attributes.ts';
import type { FileCalls } from './devices.ts';
import { bytesOfFile, hasContent, lstatIfPresent, targetOfLink } from './disk.ts';
import { createFile, putInPlace } from './drafts.ts';
import { fileSource, linkSource, stampOf } from './file-source.ts';
import { onDisk } from './name-bytes.ts';
import type { Written } from './restore-report.ts';

const PERMISSION_BITS = 0o777;

/** A stored file or link on its way to this computer. */
export interface IncomingFile extends FileMeta {
  /** Not read, or not to its end, if the local file is kept. */
  bytes: AsyncIterable<Bytes>;
  size: number;
  /** The bytes are not exactly the file of that time, so they get the time of now. */
  isInexact?: boolean | undefined;
  /** The stamp of the local file, if that has been found to have these bytes. */
  copyStamp?: string | undefined;
  /** Whether a local file may give way to this one. By default, if it was modified earlier. */
  supersedes?: ((local: FileSource) => Promise<boolean>) | undefined;
}

export interface ReplaceOptions {
  overwrite?: boolean | undefined;
  /** A stranger chose the attributes, so what is there already keeps its permissions. */
  isForeign?: boolean | undefined;
  /** A local file that only its owner can use stays so. */
  staysPrivate?: boolean | undefined;
}

/** A local file that only --overwrite may replace. The message is the cause alone. */
export class LocalFileKept extends Error {
  override name = 'LocalFileKept';
}

/** Writes the whole file or nothing, in a folder that this restore has made. */
export async function writeNewFile(
  path: string,
  file: IncomingFile,
  calls: FileCalls,
): Promise<Written> {
  const content = { bytes: file.bytes, meta: metaToSet(file) };
  const metaFault = await putInPlace(path, (draft) => createFile(draft, content, calls), calls);
  return { isUnchanged: false, metaFault };
}

/** Writes the whole file or nothing, at a path that may have a file. A link there is replaced. */
export async function replaceFile(
  path: string,
  file: IncomingFile,
  options: ReplaceOptions,
): Promise<Written> {
  const { overwrite } = options;
  const before = await lstatIfPresent(path);
  const replacesMode = before?.isFile() ? modeOf(before) & PERMISSION_BITS : undefined;
  const meta = metaToSet(file);
  if (replacesMode !== undefined && meta.mode !== undefined) {
    if (options.isForeign) meta.mode = undefined;
    else if (options.staysPrivate && (replacesMode & ~OWNER_BITS) === 0) meta.mode &= OWNER_BITS;
  }
  const write = (bytes: AsyncIterable<Bytes>): Promise<string | undefined> =>
    putInPlace(path, async (draft) => {
      const fault = await createFile(draft, { bytes, meta, replacesMode });
      const now = overwrite ? undefined : await lstatIfPresent(path);
      if (now && (!before || stampOf(now) !== stampOf(before))) {
        throw new LocalFileKept('the local file changed during the download');
      }
      return fault;
    });
  if (!before || !(await isInPlace(path, before, file, options))) {
    return { isUnchanged: false, metaFault: await write(file.bytes) };
  }
  const isStandIn = before.isSymbolicLink() && file.link === undefined;
  const isShared = before.nlink > 1n;
  // With --overwrite, only the names that were one file when they were stored are joined again.
  if (isStandIn || (hasMeta(before, meta) && !(isShared && overwrite)))
    return { isUnchanged: true, metaFault: undefined };
  // Another name of the file may lie outside the target, and must keep its attributes.
  const updating = isShared ? write(bytesOfFile(path)) : applyMeta(path, meta);
  return { isUnchanged: true, metaFault: await updating };
}

function metaToSet(file: IncomingFile): PartialMeta {
  if (!file.isInexact) return metaOf(file);
  return { mode: file.mode === undefined ? undefined : file.mode & PERMISSION_BITS };
}

/** False if the local file may be replaced. Throws if it differs and must be kept. */
async function isInPlace(
  path: string,
  stats: BigIntStats,
  file: IncomingFile,
  { overwrite }: ReplaceOptions,
): Promise<boolean> {
  const isLink = stats.isSymbolicLink();
  if (file.link !== undefined) {
    if (isLink && (await targetOfLink(path)) === file.link) return true;
  } else if (file.copyStamp === stampOf(stats)) {
    return true;
  }
  if (overwrite) return false;
  const local = await (isLink ? linkSource : fileSource)(path, '', stats);
  if ((await file.supersedes?.(local)) ?? local.modified < file.modified) return false;
  if (file.link === undefined) {
    // Release 1 stored a link to a file as that file, with no mode, and so does a mirror.
    const isFollowed = isLink && file.mode === undefined;
    const held = isFollowed
      ? await stat(onDisk(path), { bigint: true }).catch(ignoringSystemErrors)
      : stats;
    const isAlike = held?.isFile() && Number(held.size) === file.size;
    if (isAlike && (await hasContent(path, file.bytes))) return true;
  }
  throw new LocalFileKept(
    local.modified > file.modified
      ? 'the local file is newer, and differs'
      : 'the local file has changes of its own',
  );
}
