import { rm } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { flipBits, writeTree } from '../testing/cli/trees.ts';
import { DISKS, strewWith } from '../testing/cli/vaults.ts';

test('a replacement names a file beyond repair and its new kit, and the same command resumes it', async () => {
  const strew = await strewWith(
    DISKS.map((path, i) => ({ type: 'folder', path, name: `Disk ${i}` })),
  );
  await strew.ok('init', '--keyless');
  const sameName = JSON.stringify({ providers: [{ type: 'folder', path: 'new', name: 'Disk 0' }] });
  await writeTree(strew.folder, { lost: 1000, kept: 1000, 'new/': '', 'new.json': sameName });
  await strew.ok('put', 'lost');
  for (const disk of DISKS.slice(0, 3)) await flipBits(strew.path(disk), 'packs');
  await strew.ok('put', 'kept');
  const replace = ['replace-provider', 'Disk 0', 'new.json', '--kit', 'providers.json'];
  const stopped = await strew.run(...replace);
  expect(stopped.code).toBe(1);
  expect(stopped.stderr).toMatch(/rebuild "lost"\. Moved 1 other pack.*kit is in "providers.json"/);

  const forced = await strew.run(...replace, '--gone-for-good', '--json');
  expect(forced.code).toBe(1);
  expect(JSON.parse(forced.stdout)).toMatchObject({
    providerCount: 6,
    lostFiles: [{ path: 'lost', place: 'current' }],
  });
});

test('a 2+2 vault replaces two providers that are gone for good', async () => {
  const strew = await strewWith(DISKS.slice(0, 4).map((path) => ({ type: 'folder', path })));
  await strew.ok('init', '--keyless', '--k', '2', '--r', '2');
  await writeTree(strew.folder, { file: 1000, 'new-1/': '', 'new-2/': '' });
  await strew.ok('put', 'file');
  for (const disk of DISKS.slice(0, 2)) await rm(strew.path(disk), { recursive: true });
  const replace = (n) => ['replace-provider', `disk-${n}`, `new-${n}`, '--kit', 'providers.json'];
  expect(await strew.fails(...replace(1))).toMatch(/needs 3 providers.*--gone-for-good/);
  expect((await strew.ok(...replace(1), '--gone-for-good')).stdout).toContain('You vouch that');
  await strew.ok(...replace(2), '--gone-for-good');
  await strew.ok('verify');
});
