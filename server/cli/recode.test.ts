import { readFile, rm } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { writeTree } from '../testing/cli/trees.ts';
import { DISKS, strewWith } from '../testing/cli/vaults.ts';

test('recode says what it will move, and takes a vault from 2+1 to 3+2', async () => {
  const strew = await strewWith(DISKS.slice(0, 5).map((path) => ({ type: 'folder', path })));
  await strew.ok('init', '--keyless', '--k', '2', '--r', '1');
  await writeTree(strew.folder, { file: 100_000 });
  await strew.ok('put', 'file');
  expect(await strew.fails('recode', '--k', '4', '--r', '2')).toMatch(
    /only 5 providers\. Add 1 provider first/,
  );
  expect(await strew.fails('recode', 'none')).toContain('"none"');

  const recode = ['recode', '--k', '3', '--r', '2'];
  const plan = '100 kB will move from aes-rs (k = 2, r = 1) to aes-rs (k = 3, r = 2)';
  expect((await strew.ok(...recode, '--dry-run')).stdout).toContain(plan);
  const { stdout, stderr } = await strew.ok(...recode, '--json');
  expect(stderr).toContain(plan);
  expect(JSON.parse(stdout)).toMatchObject({
    movedBytes: 100_000,
    key: { k: 3, r: 2 },
    survives: 2,
  });
  expect((await strew.ok(...recode)).stdout).toMatch(/nothing to recode.*any 2 providers/);

  for (const disk of DISKS.slice(0, 2)) await rm(strew.path(disk), { recursive: true });
  await strew.ok('get', 'file', 'back');
  expect(await readFile(strew.path('back'))).toEqual(await readFile(strew.path('file')));
});
