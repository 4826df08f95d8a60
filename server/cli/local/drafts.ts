import { randomBytes } from 'node:crypto';
import { type FileHandle, open, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import type { Bytes, PartialMeta } from '../../../web/engine/index.ts';
import { causeOf } from '../failures.ts';
import { uninterrupted } from '../interruption.ts';

export interface NewFile {
  bytes: AsyncIterable<Bytes>;
  meta: PartialMeta;
  /** The permissions of the file that this one is to replace. */
  replacesMode?: number | undefined;
}

/**
 * Gives `task` an unused path in `folder`, and deletes whatever it leaves there. The name is not
 * built from the target's, which may already be as long as a name can be.
 */
export async function withDraft<Result>(
  folder: string,
  task: (draft: string) => Promise<Result>,
): Promise<Result> {
  const draft = join(folder, `.strew-${randomBytes(8).toString('hex')}.part`);
  try {
    return await task(draft);
  } finally {
    await uninterrupted(() => rm(draft, { recursive: true, force: true }));
  }
}

/**
 * Creates the whole file or none. It fails with EEXIST rather than write over a file or through a
 * link. A time that cannot be set is no failure: the result then says why.
 */
export async function createFile(
  path: string,
  { bytes, meta, replacesMode }: NewFile,
): Promise<string | undefined> {
  const file = await open(path, 'wx', replacesMode);
  const write = async (): Promise<string | undefined> => {
    for await (const part of bytes) await file.appendFile(part);
    const timeFault = await applyMeta(file, meta);
    if (replacesMode !== undefined) {
      // `open` applied the umask. Some file systems have no permissions to set.
      await file.chmod(replacesMode).catch(() => {});
      // Or a crash after the rename could lose the old file and the new.
      await file.sync();
    }
    return timeFault;
  };
  try {
    return await write().finally(() => file.close());
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  }
}

/** Sets the attributes that are given. Gives the cause if it cannot, as on some network shares. */
export async function applyMeta(
  target: string | FileHandle,
  { modified }: PartialMeta,
): Promise<string | undefined> {
  try {
    if (modified !== undefined) {
      const times = [new Date(), asSeconds(modified)] as const;
      await (typeof target === 'string' ? utimes(target, ...times) : target.utimes(...times));
    }
    return undefined;
  } catch (error) {
    return causeOf(error);
  }
}

/**
 * Text, because Node takes a negative number for "now". Half a microsecond more, because it
 * truncates, and would turn .123 into .122999.
 */
function asSeconds(milliseconds: number): string {
  return String(milliseconds / 1000 + Math.sign(milliseconds) * 5e-7);
}
