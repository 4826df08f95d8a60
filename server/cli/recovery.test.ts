import { cp, mkdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { SECRET_SCHEMES } from '../../web/engine/index.ts';
import { digest, seededBytes, startNodeRig, store } from '../../web/testing/rig.ts';
import { Strew } from '../testing/cli/strew.ts';
import { describeTree, flipBits, hashFile, writeTree } from '../testing/cli/trees.ts';
import { strewWith, vaultOnFolders } from '../testing/cli/vaults.ts';
import { scratchFolder } from '../testing/scratch.ts';

test('with every server stopped, copies of any k nodes’ folders restore every scheme', async () => {
  const rig = await startNodeRig();
  // So that some of the catalog is in a snapshot.
  const vault = await rig.create({ passphrase: 'secret', tuning: { tailRecords: 4 } });
  const files = SECRET_SCHEMES.map(({ id }) => ({ id, bytes: seededBytes(300_000, id) }));
  for (const { id, bytes } of files) await store(vault, { [`by/${id}`]: bytes }, { scheme: id });
  await vault.close();
  await rig.stop(0, 1, 2, 3, 4, 5);
  const strew = new Strew(await scratchFolder(), { STREW_PASSPHRASE: 'secret' });
  const copy = (index, ...to) => cp(rig.nodes[index].data, strew.path(...to), { recursive: true });

  for (const subset of ['0123', '2345', '0145']) {
    for (const index of subset) await copy(index, subset, `node ${index}`);
    const before = await describeTree(strew.path(subset));
    await strew.ok('get', '/', `from-${subset}`, '--from', subset);
    for (const { id, bytes } of files) {
      expect(await hashFile(strew.path(`from-${subset}`, 'by', id))).toBe(digest(bytes));
    }
    expect(await describeTree(strew.path(subset))).toEqual(before);
  }

  const three = ['0123/node 0', '0123/node 3', '2345/node 5'].flatMap((it) => ['--from', it]);
  expect(await strew.fails('ls', ...three)).toMatch(/needs 4 providers, but only 3/);
  expect(await strew.fails('ls', '--from', 'from-0123')).toMatch(/no provider’s data/);
});

test('verify finds damage and repair fixes it; a restore can leave out what is lost', async () => {
  const strew = await vaultOnFolders();
  await writeTree(strew.folder, { 'a\nb': 1000, later: 1000 });
  await strew.ok('put', 'a\nb');
  await flipBits(strew.path('disk-2'), 'packs');
  await rm(strew.path('disk-5'), { recursive: true });
  const damaged = await strew.run('verify');
  expect(damaged.code).toBe(1);
  expect(damaged.stdout).toMatch(
    /disk-2 +damaged +1 pack damaged\n.*disk-5 +unknown +its folder is missing/s,
  );
  expect(damaged.stdout).toContain('no further loss  a\\nb');

  const degraded = await strew.run('repair', '--json');
  expect(degraded.stderr).toMatch(/^strew: The vault is still degraded.*disk-5.*\n$/);
  expect(JSON.parse(degraded.stdout).mendedPacks).toBe(1);
  await mkdir(strew.path('disk-5'));
  const unmounted = await strew.run('repair');
  expect(unmounted).toMatchObject({ code: 1, stderr: expect.stringMatching(/disk-5.*--refill/) });
  expect(await describeTree(strew.path('disk-5'))).toEqual({});
  await strew.ok('repair', '--refill');
  const { allFiles } = await strew.json('verify', '--quick', '--files');
  expect(allFiles).toEqual([{ path: 'a\nb', survives: 2, r: 2 }]);

  for (const disk of ['disk-1', 'disk-2', 'disk-3']) await flipBits(strew.path(disk), 'packs');
  await strew.ok('put', 'later');
  const partial = await strew.run('get', '/', 'out', '--from', '.', '--partial');
  expect(partial).toMatchObject({ code: 1, stderr: expect.stringContaining('Left out "a\\nb"') });
  expect(Object.keys(await describeTree(strew.path('out')))).toEqual(['later']);
});

test('providers and the passphrase change, and the kit follows', async () => {
  const strew = await vaultOnFolders();
  await writeTree(strew.folder, {
    file: 1000,
    precious: 'not a kit',
    'disk-7/': '',
    'disk-8/': '',
  });
  await strew.ok('put', 'file');
  await rm(strew.path('disk-3'), { recursive: true });
  expect(await strew.fails('add-provider', 'disk-7', '--kit', 'precious')).toMatch(
    /already exists/,
  );
  const refused = await strew.run('retire-provider', 'disk-3', '--kit', 'kit.json');
  expect(refused.stderr).toMatch(/cannot be retired.*Replace it instead/);
  await expect(stat(strew.path('kit.json'))).rejects.toThrow('ENOENT');

  await strew.ok('replace-provider', 'disk-3', 'disk-7', '--kit', 'kit.json');
  expect((await stat(strew.path('kit.json'))).mode & 0o777).toBe(0o600);
  const renewed = strew.with({ STREW_PROVIDERS: 'kit.json' });
  const outdated = await strew.run('repair');
  expect(outdated.stderr).toMatch(
    /kit is out of date: it lacks 1 .* 6 providers, and lists .*disk-3/,
  );
  expect(outdated.stdout + outdated.stderr).not.toMatch(/replace/i);
  await writeFile(
    strew.path('new.json'),
    JSON.stringify({ providers: [{ type: 'folder', path: 'disk-8' }] }),
  );
  await renewed.ok('add-provider', 'new.json', '--kit', 'kit.json');
  expect((await readFile(strew.path('kit.json'), 'utf8')).match(/disk-\d/g).join()).toBe(
    'disk-1,disk-2,disk-4,disk-5,disk-6,disk-7,disk-8',
  );

  await renewed.with({ STREW_NEW_PASSPHRASE: 'secret' }).ok('passphrase');
  expect(await renewed.fails('ls')).toMatch(/needs its passphrase/);
  await renewed.with({ STREW_PASSPHRASE: 'secret' }).ok('passphrase', '--keyless');
  await renewed.ok('verify');
});

test('backups from before and after an erasure and a replacement are read together', async () => {
  const names = ['1', '2', '3', '4', '5', '6'];
  const strew = await strewWith(names.map((it) => ({ type: 'folder', path: `p/${it}` })));
  await strew.ok('init', '--keyless');
  await writeTree(strew.folder, { a: 'a', b: 'b', c: 'c', 'p/7/': '' });
  const backUp = (to) => cp(strew.path('p'), strew.path(to), { recursive: true });
  for (const name of 'ab') await strew.ok('put', name);
  await backUp('early');
  await strew.ok('rm', 'a');
  await strew.ok('gc', '--now');
  await strew.ok('replace-provider', strew.path('p/1'), strew.path('p/7'), '--kit', 'kit.json');
  await strew.ok('put', 'c', '--providers', 'kit.json');
  await backUp('late');
  const from = (...paths) => paths.flatMap((it) => ['--from', it]);
  const read = async (name, ...paths) =>
    (await strew.ok('get', name, '-', ...from(...paths))).stdout;

  expect(await read('c', 'early', 'late')).toBe('c');
  expect(await read('b', 'early/2', 'early/3', 'late/4', 'late/5')).toBe('b');
  expect(await read('b', 'early/1', 'early/2', 'late/3', 'late/4')).toBe('b');
  const neverTogether = from('early/1', 'late/7', 'late/3', 'late/4');
  expect(await strew.fails('ls', ...neverTogether)).toMatch(/only 3 of these.*its replacement/);

  for (const name of '234') {
    await rm(strew.path('p', name), { recursive: true });
    await cp(strew.path('early', name), strew.path('p', name), { recursive: true });
  }
  const { stdout } = await strew.run('verify', '--json', '--providers', 'kit.json');
  expect(JSON.parse(stdout).keySurvives).toBe(2);
});
