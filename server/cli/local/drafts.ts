import { randomBytes } from 'node:crypto';
import { open, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import type { Bytes } from '../../../web/engine/index.ts';
import { causeOf } from '../failures.ts';
import { uninterrupted } from '../interruption.ts';

export interface NewFile {
  bytes: AsyncIterable<Bytes>;
  /** Milliseconds since 1970. By default, now. */
  modified?: number | undefined;
  /** The permissions of the file that this one is to replace. */
  replacesMode?: number | undefined;
}

/**
 * Gives `task` an unused path in `folder`, and deletes whatever it leaves there. The name owes
 * nothing to the target's, which may be as long as a name can be.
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
  { bytes, modified, replacesMode }: NewFile,
): Promise<string | undefined> {
  const file = await open(path, 'wx', replacesMode);
  const write = async (): Promise<string | undefined> => {
    for await (const part of bytes) await file.appendFile(part);
    const timeFault =
      modified === undefined
        ? undefined
        : await faultOf(file.utimes(new Date(), asSeconds(modified)));
    if (replacesMode !== undefined) {
      // The umask has had its say at `open`. Some file systems have no permissions to set.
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

/** Gives the cause if the time cannot be set, as on some network shares. */
export function setModified(path: string, modified: number): Promise<string | undefined> {
  return faultOf(utimes(path, new Date(), asSeconds(modified)));
}

function faultOf(attempt: Promise<void>): Promise<string | undefined> {
  return attempt.then(() => undefined, causeOf);
}

/**
 * Text, because Node takes a negative number for "now". Half a microsecond more, because it
 * truncates, and would turn .123 into .122999.
 */
function asSeconds(milliseconds: number): string {
  return String(milliseconds / 1000 + Math.sign(milliseconds) * 5e-7);
}
