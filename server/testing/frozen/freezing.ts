// What the generators share. A set that stops opening means that users' data no longer opens, so none is ever replaced.

import { existsSync } from 'node:fs';
import * as fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { openVault, type ProvidersFile } from '../../../web/engine/index.ts';
import { MemoryCache } from '../../platform/memory-cache.ts';
import { createNodePlatform } from '../../platform/node-platform.ts';
import { hashList, setFolder } from './sets.ts';
import type { Visit } from './story.ts';

export const APP = 'https://drive.example.org/';
export const platform = await createNodePlatform(async () => new MemoryCache());

/** Runs `make` in an empty folder, and stores its files as the set that the command line names. */
export async function freezeSet(make: () => Promise<void>): Promise<void> {
  const name = process.argv[2] ?? '';
  if (!/^v[\d.]+$/.test(name)) throw new Error('Give the new set a name such as v3.');
  const target = setFolder(name);
  if (existsSync(target) || existsSync(`${target}.sha256`)) {
    throw new Error(`${name} is frozen. Give a new set another name.`);
  }
  const work = await fs.mkdtemp(join(tmpdir(), 'strew-freeze-'));
  // The generators' paths are relative, so that none of this computer's is stored.
  process.chdir(work);
  await make();
  // The files alone, as git would keep them.
  const list = await hashList(work);
  for (const path of list.match(/(?<= {2}).+/g) ?? []) {
    await fs.mkdir(dirname(join(target, path)), { recursive: true });
    await fs.writeFile(join(target, path), await fs.readFile(path), { flag: 'wx' });
  }
  await fs.writeFile(`${target}.sha256`, list, { flag: 'wx' });
  process.chdir(target);
  await fs.rm(work, { recursive: true });
}

export function visitor(file: ProvidersFile, passphrase?: string): Visit {
  return async (task, tuning) => {
    const vault = await openVault(platform, file, { passphrase, tuning });
    await task(vault);
    await vault.settled();
    await vault.close();
  };
}
