import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { StrewError } from '../../../web/src/engine/errors.ts';
import { errnoOf, ignoring } from '../storage/files.ts';

const CLAIMS_FOLDER = 'running';
const CLAIM_NAME = /^pid-([1-9]\d{0,8})-port-(\d+)-/;

/** Tells our own claims from those of an earlier process with our id, as in a container. */
const heldByThisProcess = new Set<string>();

/**
 * Keeps other try-outs off a data folder until the returned function is called. Each writes its
 * own claim and then looks for others, so two that start together may both give way, but never
 * both go on. A claim that a crash left behind is noticed at once.
 */
export async function claimFolder(data: string, port: number): Promise<() => Promise<void>> {
  const folder = join(data, CLAIMS_FOLDER);
  const ours = `pid-${process.pid}-port-${port}-${randomUUID()}`;
  const release = async () => {
    heldByThisProcess.delete(ours);
    await rm(join(folder, ours), { force: true });
  };
  await mkdir(folder, { recursive: true });
  heldByThisProcess.add(ours);
  try {
    await writeFile(join(folder, ours), '');
    for (const name of await readdir(folder)) {
      if (name !== ours) await dismissOrYield(data, name);
    }
  } catch (error) {
    await release();
    throw error;
  }
  return release;
}

async function dismissOrYield(data: string, name: string): Promise<void> {
  const [, pid, port] = CLAIM_NAME.exec(name) ?? [];
  if (pid === undefined) return;
  const path = join(data, CLAIMS_FOLDER, name);
  const isLive =
    Number(pid) === process.pid
      ? heldByThisProcess.has(name)
      : await isClaimantRunning(Number(pid), path);
  if (!isLive) return rm(path, { force: true });
  const where = port === '0' ? '' : ` and port ${port}`;
  throw new StrewError(
    'invalid',
    `Strew is already running with ${data}${where} in use (process ${pid}). ` +
      'Stop it first, or choose another --data and --port. ' +
      `If that process is not Strew, delete ${join(data, CLAIMS_FOLDER)}.`,
  );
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
