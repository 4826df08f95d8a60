import { link, lstat, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contentsOf, startDrive } from '../../../web/testing/drive.ts';
import { describeTree, writeTree } from '../../testing/cli/trees.ts';
import { scratchFolder } from '../../testing/scratch.ts';
import { restoreFolder } from '../local/restore-folder.ts';
import { batchesBelow } from '../stored-batches.ts';
import { methodFor } from './plan.ts';
import { startPlanning } from './planning.ts';
import { Sender } from './sender.ts';

const TREE = { 'a/1': 'a1', 'a/deep/2': 'a2', 'b/3': 'b3', 'c/4': 'c4', 'empty/': '', top: 'top' };
const { signal } = new AbortController();

/** Each folder with a file is a batch of its own. */
async function start() {
  const drive = await startDrive();
  const scratch = await scratchFolder();
  const home = join(scratch, 'home');
  await writeTree(home, TREE);
  const put = async (vault = drive.vault) => {
    const options = { signal, delete: true, cache: join(scratch, 'cache') };
    const plan = await startPlanning({ source: home, path: 'home' }, [], options, 1)(vault);
    const sender = new Sender(vault, await methodFor(vault, options), plan, options);
    await sender.sendAll();
    return { ...sender.counts, trashed: sender.trashed, absent: plan.findings.absent };
  };
  return { ...drive, scratch, home, put };
}

test('a tree that goes in batches is counted once, and comes back in batches', async () => {
  const { vault, scratch, home, put } = await start();
  await link(join(home, 'a/1'), join(home, 'c/twin'));
  expect(await put()).toMatchObject({ newFiles: 6, storedBytes: 13, absent: [] });
  expect(await put()).toMatchObject({ unchangedFiles: 6, newBytes: 0 });
  const out = join(scratch, 'out');
  const batches = batchesBelow(vault, await vault.get('home'), 1);
  const stored = { batches, readAll: (files) => vault.readAll(files) };
  expect(await restoreFolder(out, stored, { path: 'home', signal })).toMatchObject({ files: 6 });
  expect(await describeTree(out)).toEqual(await describeTree(home));
  expect((await lstat(join(out, 'c/twin'))).ino).toBe((await lstat(join(out, 'a/1'))).ino);
});

test('what is gone, or has changed its kind, is found in every batch', async () => {
  const { vault, home, put } = await start();
  await put();
  for (const path of ['a/deep', 'c/4', 'top']) await rm(join(home, path), { recursive: true });
  await writeTree(home, { 'top/x/y': 'y', 'top/z': 'z' });
  const { absent, ...result } = await put();
  expect(result).toMatchObject({ newFiles: 2, unchangedFiles: 2, trashed: ['home/top'] });
  const { entries } = await vault.ancestry.leftovers(absent);
  expect(entries.map(({ path }) => path)).toEqual(['home/a/deep', 'home/c/4']);
  expect(await contentsOf(vault, 'home/top')).toEqual({ 'x/y': 'y', z: 'z' });
});
