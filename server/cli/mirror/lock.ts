import { createHash, randomUUID } from 'node:crypto';
import { lstat, mkdir, readdir, rm, rmdir, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { quote, StrewError } from '../../../web/engine/index.ts';
import { isClaimantRunning } from '../../node/util/claim.ts';
import { ignoring } from '../../node/util/files.ts';
import { uninterrupted } from '../interruption.ts';

// Two writers would mix one's keys with the other's blocks. So each leaves a claim in a folder
// beside the file, and then looks for others: both may give way, but never both go on.

const LOCK_NAME = /^\.strew-[\da-f]{16}\.lock$/;
const CLAIM_NAME = /^([1-9]\d{0,8})@([\da-f]{16})-/;
const DRAFT = 'draft';
const THIS_HOST = shortHash(hostname());

export function isLockName(name: string): boolean {
  return LOCK_NAME.test(name);
}

/** `draft` is an unused path on the same file system. Whatever is left there is deleted. */
export function withLock<Result>(
  path: string,
  task: (draft: string) => Promise<Result>,
): Promise<Result> {
  return withLockFolder(join(dirname(path), `.strew-${shortHash(basename(path))}.lock`), task);
}

/** Removes a lock, with its draft, if its holder is gone. */
export function sweepLock(folder: string): Promise<void> {
  return withLockFolder(folder, async () => {}).catch(() => {});
}

async function withLockFolder<Result>(
  folder: string,
  task: (draft: string) => Promise<Result>,
): Promise<Result> {
  const ours = `${process.pid}@${THIS_HOST}-${randomUUID()}`;
  const draft = join(folder, DRAFT);
  await mkdir(folder).catch(ignoring('EEXIST'));
  if (!(await lstat(folder)).isDirectory()) {
    throw new StrewError('exists', `${quote(folder)} is in the way of its lock.`);
  }
  try {
    await writeFile(join(folder, ours), '', { flag: 'wx' });
    const others = (await readdir(folder)).filter((name) => name !== ours);
    for (const name of others) await removeIfDead(folder, name);
    if (others.includes(DRAFT)) await rm(draft, { force: true });
    return await task(draft).finally(() => uninterrupted(() => rm(draft, { force: true })));
  } finally {
    await rm(join(folder, ours), { force: true });
    await rmdir(folder).catch(() => {});
  }
}

async function removeIfDead(folder: string, name: string): Promise<void> {
  const [, pid, host] = CLAIM_NAME.exec(name) ?? [];
  if (pid === undefined) return;
  const path = join(folder, name);
  const isHere = host === THIS_HOST;
  // A process takes each lock once, so a claim with our id is an earlier process's.
  if (isHere && (Number(pid) === process.pid || !(await isClaimantRunning(Number(pid), path)))) {
    return rm(path, { force: true });
  }
  throw new StrewError(
    'exists',
    `Process ${pid}${isHere ? '' : ' on another computer'} is writing to it. ` +
      `If that has ended, delete ${quote(folder)}.`,
  );
}

function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}
