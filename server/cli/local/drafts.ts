import { randomInt } from 'node:crypto';
import { symlink, unlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Bytes, PartialMeta } from '../../../web/engine/index.ts';
import {
  errnoOf,
  ignoring,
  ignoringSystemErrors,
  type OpenFile,
  writeAt,
} from '../../node/util/files.ts';
import { uninterrupted } from '../interruption.ts';
import { applyMeta } from './attributes.ts';
import { POOLED } from './devices.ts';
import { onDisk } from './name-bytes.ts';

/** The first half of the digits is the id of the process that writes it. */
const DRAFT_NAME = /^\.strew-([0-9a-f]{8})[0-9a-f]{8}\.part$/;
/** The smallest hole that most file systems make. */
const ZEROS = Buffer.alloc(4096);

/** Starts anywhere, since processes in containers may share an id and a folder. */
let lastDraft = randomInt(2 ** 32);

export interface NewFile {
  bytes: AsyncIterable<Bytes>;
  meta: PartialMeta;
  /** The permissions of the file that this one is to replace. They stay if `meta` has none. */
  replacesMode?: number | undefined;
}

/**
 * Gives `task` an unused path in `folder`, and deletes the file that it leaves there. The name is
 * not built from the target's, which may already be as long as a name can be.
 */
export async function withDraft<Result>(
  folder: string,
  task: (draft: string) => Promise<Result>,
): Promise<Result> {
  const draft = draftIn(folder);
  try {
    return await task(draft);
  } finally {
    await discard(draft);
  }
}

/** Renames to `path` what `create` makes beside it. So a link there is replaced, never followed. */
export async function putInPlace<Result>(
  path: string,
  create: (draft: string) => Promise<Result>,
  calls = POOLED,
): Promise<Result> {
  const draft = draftIn(dirname(path));
  try {
    const result = await create(draft);
    await calls.rename(draft, path);
    return result;
  } catch (error) {
    await discard(draft).catch(ignoringSystemErrors);
    throw error;
  }
}

export function isDraftName(name: string): boolean {
  return DRAFT_NAME.test(name);
}

/** Deletes the drafts among `names` whose process has ended without doing so. */
export async function sweepDrafts(folder: string, names: readonly string[]): Promise<void> {
  for (const name of names) {
    const writer = DRAFT_NAME.exec(name)?.[1];
    if (writer && hasEnded(Number.parseInt(writer, 16))) {
      await discard(join(folder, name)).catch(ignoringSystemErrors);
    }
  }
}

/**
 * Creates a file or a link at a draft's path. An attribute that cannot be set is no failure: the
 * result then says why.
 */
export async function createFile(
  draft: string,
  { bytes, meta, replacesMode }: NewFile,
  calls = POOLED,
): Promise<string | undefined> {
  if (meta.link !== undefined) {
    await symlink(onDisk(meta.link), onDisk(draft));
    return applyMeta(draft, meta);
  }
  // It is private until it is whole and has its owner.
  const file = await calls.open(
    draft,
    'wx',
    (meta.mode ?? replacesMode) === undefined ? 0o666 : 0o600,
  );
  try {
    await writeSparsely(file, bytes);
    const fault = await applyMeta(file, meta);
    if (replacesMode !== undefined) {
      // Some file systems have no permissions to set.
      if (meta.mode === undefined) await file.chmod(replacesMode).catch(ignoringSystemErrors);
      // Or a crash after the rename could lose the old file and the new.
      await file.sync();
    }
    return fault;
  } finally {
    await file.close();
  }
}

/** Blocks of zeros are not written, and so become holes. */
async function writeSparsely(file: OpenFile, bytes: AsyncIterable<Bytes>): Promise<void> {
  let size = 0;
  let writtenTo = 0;
  for await (const part of bytes) {
    for (const [start, end] of runsOfData(part, size)) {
      await writeAt(file, part.subarray(start, end), size + start);
      writtenTo = size + end;
    }
    size += part.length;
  }
  if (writtenTo < size) await file.truncate(size);
}

/** The ranges of `part`, which lies at `offset` in its file, that are left between blocks of zeros. */
function* runsOfData(part: Bytes, offset: number): Generator<[start: number, end: number]> {
  let start = 0;
  for (let at = 0; at < part.length; ) {
    const end = Math.min(part.length, at + ZEROS.length - ((offset + at) % ZEROS.length));
    if (part[at] === 0 && ZEROS.compare(part, at, end, 0, end - at) === 0) {
      if (start < at) yield [start, at];
      start = end;
    }
    at = end;
  }
  if (start < part.length) yield [start, part.length];
}

function draftIn(folder: string): string {
  const writer = process.pid.toString(16).padStart(8, '0');
  lastDraft = (lastDraft + 1) % 2 ** 32;
  return join(folder, `.strew-${writer}${lastDraft.toString(16).padStart(8, '0')}.part`);
}

function discard(draft: string): Promise<void> {
  return uninterrupted(() => unlink(onDisk(draft)).catch(ignoring('ENOENT')));
}

function hasEnded(processId: number): boolean {
  // In a container each run may have the same id. This one sweeps a folder before it writes there.
  if (processId === process.pid) return true;
  try {
    process.kill(processId, 0);
    return false;
  } catch (error) {
    return errnoOf(error) !== 'EPERM';
  }
}
