import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { errnoOf, exists, ignoring } from './files.ts';

const CLAIMS_FOLDER = 'running';
const CLAIM_NAME = /^pid-([1-9]\d{0,8})-port-(\d+)-(?:inode-(\d+)-)?/;

/** Tells our own claims from those of an earlier process with our id, as in a container. */
const heldByThisProcess = new Set<string>();

export interface Claim {
  /** False once a process that could not see ours, as from another container, has dismissed it. */
  isHeld(): Promise<boolean>;
  release(): Promise<void>;
}

/** The process that holds a claim. */
export interface ClaimHolder {
  pid: number;
  port: number;
  claimsFolder: string;
}

/**
 * Keeps other claimants off a folder. Each writes its own claim and then looks for others, so two
 * that start together may both give way, but never both go on. A claim that a crash left behind,
 * or that was copied with the folder, is noticed at once.
 */
export async function tryClaim(parent: string, port = 0): Promise<Claim | ClaimHolder> {
  const folder = join(parent, CLAIMS_FOLDER);
  await mkdir(folder).catch(ignoring('EEXIST'));
  const inode = String((await stat(folder, { bigint: true })).ino);
  // Looking before writing keeps a process that polls for the claim from making another give way.
  const holder = await findHolder(folder, inode);
  if (holder) return holder;
  const ours = `pid-${process.pid}-port-${port}-inode-${inode}-${randomUUID()}`;
  const release = async () => {
    heldByThisProcess.delete(ours);
    await rm(join(folder, ours), { force: true });
  };
  heldByThisProcess.add(ours);
  try {
    await writeFile(join(folder, ours), '');
    const other = await findHolder(folder, inode, ours);
    if (other) await release();
    const isHeld = async () => (await exists(join(folder, ours))) && heldByThisProcess.has(ours);
    return other ?? { isHeld, release };
  } catch (error) {
    await release();
    throw error;
  }
}

/** Deletes the dead claims that it passes. */
async function findHolder(
  folder: string,
  inode: string,
  ours?: string,
): Promise<ClaimHolder | undefined> {
  for (const name of await readdir(folder)) {
    const [, pid, port, itsInode = inode] = CLAIM_NAME.exec(name) ?? [];
    if (pid === undefined || name === ours) continue;
    const path = join(folder, name);
    const isRunning =
      Number(pid) === process.pid
        ? heldByThisProcess.has(name)
        : await isClaimantRunning(Number(pid), path);
    if (isRunning && itsInode === inode) {
      return { pid: Number(pid), port: Number(port), claimsFolder: folder };
    }
    await rm(path, { force: true });
  }
  return undefined;
}

/** Whether the process that wrote the file at `path` is still there. */
export async function isClaimantRunning(pid: number, path: string): Promise<boolean> {
  return processExists(pid) && (await isFromThisBoot(path));
}

function processExists(pid: number): boolean {
  try {
    // Signal 0 only asks.
    return process.kill(pid, 0);
  } catch (error) {
    return errnoOf(error) === 'EPERM';
  }
}

/** After a restart of the computer, the id belongs to some other process. */
async function isFromThisBoot(path: string): Promise<boolean> {
  const claim = await stat(path).catch(ignoring('ENOENT'));
  return claim !== undefined && claim.mtimeMs > Date.now() - uptime() * 1000;
}
