import { rm, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { objectFiles } from '../testing/cli/trees.ts';
import { DISKS, vaultOnFolders } from '../testing/cli/vaults.ts';
import { SCATTERING, scatteredFile } from '../testing/scattered-file.ts';

test('gc names a file whose list of extents is lost, and --accept-loss gives it up', async () => {
  const strew = await vaultOnFolders();
  await writeFile(strew.path('disk.img'), scatteredFile());
  await strew.ok('put', 'disk.img', ...SCATTERING);
  for (const disk of DISKS.slice(0, 3)) {
    for (const path of await objectFiles(strew.path(disk), 'packs')) await rm(path);
  }
  const { code, stdout, stderr } = await strew.run('gc', '--json');
  expect(code).toBe(1);
  expect(stderr).toMatch(/strew: The list of the parts of "disk.img" is lost.*--accept-loss.*\n$/);
  expect(JSON.parse(stdout)).toMatchObject({
    deletedPacks: 0,
    unreadableFiles: [{ path: 'disk.img', current: true, trashed: false }],
  });
  expect((await strew.ok('gc', '--accept-loss')).stdout).toMatch(/^Freed .* Gave up "disk.img"/);
  // History keeps what is left of the list itself.
  expect(await objectFiles(strew.path('disk-6'), 'packs')).toHaveLength(1);
  await strew.ok('gc', '--now');
  expect(await objectFiles(strew.path('disk-6'), 'packs')).toEqual([]);
});
