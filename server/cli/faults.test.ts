import { cp, readdir, readFile, rm, truncate, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { at } from '../../web/engine/util/lists.ts';
import { digest } from '../../web/testing/rig.ts';
import type { Strew } from '../testing/cli/strew.ts';
import { flipBits, hashFile, objectFiles, writeTree } from '../testing/cli/trees.ts';
import { DISKS, vaultOnFolders, vaultOnNodes } from '../testing/cli/vaults.ts';

/** Stores "in/file", and returns its hash. */
async function storeFile(strew: Strew): Promise<string> {
  await writeTree(strew.folder, { 'in/file': 1_000_000 });
  await strew.ok('put', 'in');
  return hashFile(strew.path('in/file'));
}

test('with two nodes off files read, and store at a lower threshold; with three, neither', async () => {
  const { strew, nodes } = await vaultOnNodes();
  const expected = await storeFile(strew);
  await Promise.all([at(nodes, 0).stop(), at(nodes, 3).stop()]);
  const read = await strew.ok('get', 'in/file', '-', '--cache', 'fresh');
  expect(digest(read.bytes)).toBe(expected);
  expect(read.stderr).toMatch(/warning: .*Node 1.*Node 4/);

  expect(await strew.fails('put', 'in/file', 'weak')).toMatch(/Node 1.*Node 4.*--threshold 4/);
  const weak = await strew.ok('put', 'in/file', 'weak', '--threshold', '4');
  expect(weak.stderr).toMatch(/warning: .*survives no loss.*Node 1.*Node 4/);
  expect(digest((await strew.ok('get', 'weak', '-')).bytes)).toBe(expected);

  await at(nodes, 5).stop();
  expect(await strew.fails('get', 'in/file', 'out')).toMatch(/needs 4.*Node 1.*Node 4.*Node 6/);
  expect(await strew.fails('put', 'in/file')).not.toContain('--threshold');
});

test('a provider that takes records but no packs is named', async () => {
  const strew = await vaultOnFolders();
  await rm(strew.path('disk-3/packs'), { recursive: true, force: true });
  await writeTree(strew.folder, { file: 1000, 'disk-3/packs': 'in the way' });
  const { stderr } = await strew.ok('put', 'file');
  expect(stderr).toMatch(/survives the loss of any 1 provider.*Missing: [^;]*disk-3[^;]*$/);
});

test('damaged packs are named and read around, until too many are', async () => {
  const strew = await vaultOnFolders();
  const expected = await storeFile(strew);
  await flipBits(strew.path('disk-1'), 'packs');
  await truncate(at(await objectFiles(strew.path('disk-2'), 'packs'), 0), 100_000);
  const { bytes, stderr } = await strew.ok('get', 'in/file', '-', '--mode', 'plain');
  expect(digest(bytes)).toBe(expected);
  for (const disk of ['disk-1', 'disk-2']) expect(stderr).toMatch(new RegExp(`warning: .*${disk}`));

  await flipBits(strew.path('disk-3'), 'packs');
  await writeTree(strew.folder, { 'out/kept': 'old' });
  for (const [path, target] of [
    ['in/file', 'out/kept'],
    ['in', 'out/folder'],
  ] as const) {
    const failed = await strew.run('get', path, target, '--overwrite');
    expect(failed.code).toBe(1);
    expect(failed.stderr).toMatch(/\nstrew: (?!warning).*disk-3.*\n$/);
  }
  expect(await readdir(strew.path('out'))).toEqual(['kept']);
  expect(await readFile(strew.path('out/kept'), 'utf8')).toBe('old');
});

test('a damaged root is named, and too many are an error', async () => {
  const strew = await vaultOnFolders();
  const expected = await storeFile(strew);
  await flipBits(strew.path('disk-2'), 'roots');
  const { bytes, stderr } = await strew.ok('get', 'in/file', '-');
  expect(digest(bytes)).toBe(expected);
  expect(stderr).toMatch(/warning: .*disk-2: its root is damaged/);
  for (const disk of ['disk-3', 'disk-4']) await flipBits(strew.path(disk), 'roots');
  expect(await strew.fails('ls')).toMatch(/disk-4: its root is damaged/);
});

test('one sound copy of a record is enough, and none is not taken for an empty vault', async () => {
  const strew = await vaultOnFolders();
  const expected = await storeFile(strew);
  for (const disk of DISKS.slice(0, 5)) await flipBits(strew.path(disk), 'records');
  expect(digest((await strew.ok('get', 'in/file', '-', '--cache', 'one')).bytes)).toBe(expected);
  await flipBits(strew.path('disk-6'), 'records');
  const { code, stderr } = await strew.run('get', 'in/file', '-', '--cache', 'two');
  expect(code).toBe(1);
  expect(stderr).toMatch(/warning: .*damaged at .*disk-6/);
  expect(stderr).toMatch(/\nstrew: (?!warning).*record is damaged.*\n$/);
});

test('copies of four nodes’ folders stand in for them, in any order', async () => {
  const { strew, nodes } = await vaultOnNodes();
  const expected = await storeFile(strew);
  await Promise.all(nodes.map((node) => node.stop()));
  const providers = [];
  for (const i of [5, 1, 4, 2]) {
    await cp(at(nodes, i).data, strew.path('rescue', `copy-${i}`), { recursive: true });
    providers.push({ type: 'folder', path: `copy-${i}/` });
  }
  const text = `\ufeff${JSON.stringify({ providers }, null, 2)}`.replaceAll('\n', '\r\n');
  await writeFile(strew.path('rescue/copies.json'), text);
  const options = ['--providers', 'rescue/copies.json', '--cache', 'fresh'];
  expect(digest((await strew.ok(...options, 'get', 'in/file', '-')).bytes)).toBe(expected);
});

test('a cache folder that cannot be used costs only a warning', async () => {
  const strew = await vaultOnFolders();
  const expected = await storeFile(strew);
  const { bytes, stderr } = await strew.ok('get', 'in/file', '-', '--cache', 'providers.json');
  expect(digest(bytes)).toBe(expected);
  expect(stderr).toContain('Cannot keep a cache');
});
