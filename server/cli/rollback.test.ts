import { cp, readFile, rm, utimes, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { openVault } from '../../web/engine/index.ts';
import { range } from '../../web/engine/util/lists.ts';
import { store } from '../../web/testing/rig.ts';
import { MemoryCache } from '../platform/memory-cache.ts';
import { createNodePlatform } from '../platform/node-platform.ts';
import { DISKS, vaultOnFolders } from '../testing/cli/vaults.ts';

test('providers that are put back from a backup lose only what came after it', async () => {
  const strew = await vaultOnFolders();
  const copy = async (disks, from, to) => {
    for (const disk of disks) {
      await rm(strew.path(to, disk), { recursive: true, force: true });
      await cp(strew.path(from, disk), strew.path(to, disk), { recursive: true });
    }
  };
  await writeFile(strew.path('old'), 'old');
  await strew.ok('put', 'old');
  await copy(DISKS, '.', 'backup');
  await writeFile(strew.path('old'), 'edited');
  await utimes(strew.path('old'), 1, 1);
  await strew.ok('put', 'old');
  // Through the engine, with a snapshot every few records, which saves forty commands.
  const providers = DISKS.map((disk) => ({ type: 'folder', path: strew.path(disk) }));
  const platform = await createNodePlatform(async () => new MemoryCache());
  const vault = await openVault(platform, { providers }, { tuning: { tailRecords: 4 } });
  for (const i of range(0, 3)) await store(vault, { [`later${i}`]: 'later' });
  await vault.close();
  expect(await strew.stored()).toHaveLength(4);

  await copy(DISKS.slice(0, 2), 'backup', 'mixed');
  await copy(DISKS.slice(2, 4), '.', 'mixed');
  const mixed = await strew.run('get', '/', 'rescued', '--from', 'mixed');
  expect(mixed.stderr).toMatch(/gone back in time/);
  expect(await readFile(strew.path('rescued', 'old'), 'utf8')).toBe('old');

  await copy(DISKS, 'backup', '.');
  await writeFile(strew.path('after'), 'after');
  expect((await strew.ok('put', 'after')).stderr).toMatch(/gone back in time.*"later0", "later1"/);
  expect((await strew.run('get', 'old', 'old')).stderr).toContain('--overwrite');
  expect(await readFile(strew.path('old'), 'utf8')).toBe('edited');
  expect((await strew.ok('repair')).stdout).toContain('Store again: later2');
  expect((await strew.ok('gc')).stderr).toBe('');
  await strew.with({ XDG_CACHE_HOME: strew.path('empty') }).ok('get', '/', 'restored');
  for (const name of ['old', 'after']) {
    expect(await readFile(strew.path('restored', name), 'utf8')).toBe(name);
  }
});
