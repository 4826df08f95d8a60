import { rm } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { writeTree } from '../testing/cli/trees.ts';
import { vaultOnFolders } from '../testing/cli/vaults.ts';

test('info and verify give one figure, which counts earlier versions and names them', async () => {
  const strew = await vaultOnFolders();
  await writeTree(strew.folder, { old: 1000, new: 2000 });
  await strew.ok('put', 'old', 'file');
  await rm(strew.path('disk-2', 'packs'), { recursive: true });
  expect(await strew.json('info', 'file')).toMatchObject({ survives: 1 });
  await strew.ok('put', 'new', 'file', '--on-clash', 'new-version');
  expect(await strew.json('info')).toMatchObject({ survives: 1, limitedBy: 'versions' });

  const { code, stdout } = await strew.run('verify');
  expect(code).toBe(1);
  expect(stdout).toContain('2 more losses: 1 file');
  expect(stdout).toContain('Earlier versions that are weakened:\n  1 more loss  file\n');
  expect(stdout).toMatch(/any one provider\. The weakest part is an earlier version/);
  expect(JSON.parse((await strew.run('verify', '--json')).stdout)).toMatchObject({
    survives: 1,
    catalogSurvives: 2,
    weakenedFiles: 0,
    versions: { weakest: [{ path: 'file', survives: 1, r: 2 }] },
    trash: { files: 0 },
  });
  expect((await strew.json('info')).lastVerify).toMatchObject({
    quick: false,
    verdict: 'damaged',
    found: [expect.stringContaining('1 pack missing')],
    repairedTime: null,
  });
});
