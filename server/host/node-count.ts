import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { StrewError } from '../../web/engine/errors.ts';
import { MAX_PROVIDERS } from '../../web/engine/providers/index.ts';
import { count as counted } from '../../web/engine/util/index.ts';
import { readTextIfPresent, replaceFile } from '../node/util/files.ts';

// How many nodes a try-out folder has. It is written down rather than counted, so that a deleted
// node folder comes back as an empty node instead of dropping out of the vault.

const DEFAULT_COUNT = 6;
const COUNT_FILE = 'node-count';

export function nodeFolder(data: string, number: number): string {
  return join(data, `node-${number}`);
}

export function checkCount(count: number): void {
  if (!isCount(count)) {
    throw new StrewError(
      'invalid',
      `The number of nodes must be a whole number from 1 to ${MAX_PROVIDERS}.`,
    );
  }
}

export async function chooseCount(data: string, asked: number | undefined): Promise<number> {
  const written = Number(await readTextIfPresent(join(data, COUNT_FILE)));
  const existing = isCount(written) ? written : await lastNodeInUse(data);
  if (existing !== undefined && asked !== undefined && asked !== existing) {
    throw new StrewError(
      'invalid',
      `${data} was set up with ${counted(existing, 'node')}, ` +
        `so it cannot run with ${asked}. Leave out --count, or choose another folder with --data.`,
    );
  }
  return existing ?? asked ?? DEFAULT_COUNT;
}

/** Fixes the count, unless `createVault` fails having stored nothing: the count may be why. */
export async function commitToCount(
  data: string,
  count: number,
  createVault: () => Promise<unknown>,
): Promise<void> {
  const path = join(data, COUNT_FILE);
  await replaceFile(path, `${count}\n`, 0o644);
  try {
    await createVault();
  } catch (error) {
    if ((await lastNodeInUse(data)) === undefined) await rm(path, { force: true });
    throw error;
  }
}

async function lastNodeInUse(data: string): Promise<number | undefined> {
  const numbers = (await readdir(data))
    .map((name) => Number(/^node-(\d+)$/.exec(name)?.[1]))
    .filter((number) => isCount(number) && existsSync(join(nodeFolder(data, number), 'roots')));
  return numbers.length > 0 ? Math.max(...numbers) : undefined;
}

function isCount(count: number): boolean {
  return Number.isInteger(count) && count >= 1 && count <= MAX_PROVIDERS;
}
