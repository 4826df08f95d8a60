import { cp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { seededBytes } from '../../web/testing/rig.ts';
import { strewWith, vaultOnNodes } from '../testing/cli/vaults.ts';

const BYTES = Buffer.from(seededBytes(1_000_000));

test('put says what was new, usage adds it up, and copies of k nodes restore both schemes', async () => {
  const { strew, nodes } = await vaultOnNodes();
  const changed = Buffer.concat([Buffer.from('!'), BYTES]);
  await writeFile(strew.path('week-1'), BYTES);
  await writeFile(strew.path('week-2'), changed);
  const caont = ['--scheme', 'caont-rs', '--chunk-size', '8k'];
  expect((await strew.ok('put', 'week-1', ...caont)).stdout).toContain('New: 1 MB (100%).');
  const { newBytes, duplicateBytes } = await strew.json('put', 'week-2', ...caont);
  expect(newBytes).toBeLessThan(50_000);
  expect(newBytes + duplicateBytes).toBe(changed.length);
  await strew.ok('put', 'week-1', 'blocks', '--scheme', 'lamassu');
  expect((await strew.json('usage')).schemes[0]).toMatchObject({
    id: 'caont-rs',
    logicalBytes: 2_000_001,
    transferredBytes: Math.round(1.5 * (BYTES.length + newBytes)),
  });
  expect(await strew.fails('put', 'week-1', ...caont, '--k', '3')).toMatch(/vault’s zone/);
  await strew.ok('put', 'week-1', 'twin', '--scheme', 'lamassu');
  expect((await strew.ok('usage')).stdout).toMatch(/as they were sent.*catalog.*lamassu.* once/);
  await strew.ok('rm', 'twin');
  expect((await strew.ok('gc', '--now')).stdout).toMatch(
    /^Freed at most 1\.\d+ MB.*nothing else uses/,
  );

  for (const [i, node] of nodes.entries()) {
    await node.stop();
    if (i >= 2) await cp(node.data, strew.path('copies', String(i)), { recursive: true });
  }
  await strew.ok('get', '/', 'out', '--from', 'copies');
  expect(changed.equals(await readFile(strew.path('out', 'week-2')))).toBe(true);
  expect(BYTES.equals(await readFile(strew.path('out', 'blocks')))).toBe(true);
});

test('a zone goes from one vault to another, whose folders have other paths', async () => {
  const [ann, bob] = await Promise.all(
    [0, 1].map(() => strewWith(['a', 'b'].map((path) => ({ type: 'folder', path })))),
  );
  for (const it of [ann, bob]) await it.ok('init', '--keyless', '--r', '0');
  const zone = await ann.json('zone', 'set', '--chunk-size', '4KiB', '--fixed-chunks');
  const file = bob.path('team.json');
  await ann.ok('zone', 'export', file);
  expect((await stat(file)).mode & 0o777).toBe(0o600);
  expect(await bob.fails('zone', 'import', file)).toMatch(
    /providers that this vault does not have/,
  );
  const map = zone.providers.flatMap(({ address }, i) => [
    '--map',
    `${address}=${bob.path('ba'[i])}`,
  ]);
  await bob.ok('zone', 'import', file, ...map);
  await rm(file);
  expect((await bob.ok('zone', 'show')).stdout).toMatch(
    new RegExp(`zone ${zone.id} \\(imported\\).*fixed, 4 KiB.*Piece 0: .*/b\\n`, 's'),
  );
});
