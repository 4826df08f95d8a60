import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { STREW_BIN } from '../../server/testing/node-process.ts';
import { range } from '../../web/engine/util/index.ts';

export const PROVIDERS = 6;
const MEASURE = fileURLToPath(new URL('measure.py', import.meta.url));
const PASSPHRASE = 'a passphrase for the benchmark';

export interface Cost {
  seconds: number;
  /** On all threads. */
  processorSeconds: number;
  /** Resident memory, in MB. */
  peak: number;
}

/** A backup program with its defaults, a passphrase, and a new store and cache in `home`. */
export interface Tool {
  name: 'strew' | 'restic';
  /** All that it stores is below this folder. */
  store: string;
  backUp(source: string): Promise<Cost>;
  /** The latest state, as the new folder `target`. */
  restore(target: string): Promise<Cost>;
}

export async function startStrew(home: string): Promise<Tool> {
  const store = join(home, 'store');
  const providers = range(0, PROVIDERS).map((i) => ({ type: 'folder', path: join(store, `${i}`) }));
  await mkdir(store, { recursive: true });
  await writeFile(join(home, 'providers.json'), JSON.stringify({ providers }));
  const vault = ['--providers', 'providers.json', '--cache', 'cache'];
  const strew = (...args: string[]): Promise<Cost> =>
    measure([process.execPath, STREW_BIN, ...args, ...vault], home);
  await strew('init');
  return {
    name: 'strew',
    store,
    backUp: (source) => strew('put', source, 'data'),
    restore: (target) => strew('get', 'data', target),
  };
}

export async function startRestic(command: string, home: string): Promise<Tool> {
  const store = join(home, 'store');
  await mkdir(home, { recursive: true });
  const repository = ['--quiet', '--repo', store, '--cache-dir', join(home, 'cache')];
  const restic = (folder: string, ...args: string[]): Promise<Cost> =>
    measure([command, ...args, ...repository], folder);
  await restic(home, 'init');
  return {
    name: 'restic',
    store,
    backUp: (source) => restic(source, 'backup', '.'),
    restore: (target) => restic(home, 'restore', 'latest', '--target', target),
  };
}

async function measure(command: string[], cwd: string): Promise<Cost> {
  // Or this run would wait for the disk to take what the one before it wrote.
  execFileSync('sync');
  const env = { ...process.env, STREW_PASSPHRASE: PASSPHRASE, RESTIC_PASSWORD: PASSPHRASE };
  const child = spawn('python3', [MEASURE, ...command], {
    cwd,
    env,
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
  });
  const [errors, cost] = await Promise.all([
    text(child.stderr as Readable),
    text(child.stdio[3] as Readable),
    once(child, 'exit'),
  ]);
  if (child.exitCode !== 0) throw new Error(`"${command.join(' ')}" failed: ${errors}`);
  return JSON.parse(cost);
}

/** Of each file below a folder, by its path. */
export async function sizesIn(folder: string): Promise<Map<string, number>> {
  const sizes = new Map<string, number>();
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) sizes.set(path, (await stat(path)).size);
  }
  return sizes;
}

export function checkSame(source: string, copy: string): void {
  try {
    execFileSync('diff', ['--recursive', '--brief', '--no-dereference', source, copy]);
  } catch (cause) {
    throw new Error(`The restored "${copy}" differs from its source.`, { cause });
  }
}

export async function withScratch<Result>(
  task: (folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'strew-bench-'));
  try {
    return await task(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
