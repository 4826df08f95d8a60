import { readFile, writeFile } from 'node:fs/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Strew } from '../testing/cli/strew.ts';
import { writeTree } from '../testing/cli/trees.ts';
import { strewWith } from '../testing/cli/vaults.ts';
import { startTestNodes } from '../testing/nodes.ts';
import { scratchFolder } from '../testing/scratch.ts';

test('a folder is shared, fetched with no vault, and revoked', async () => {
  const { nodes, configs, close } = await startTestNodes(3);
  onTestFinished(close);
  const strew = await strewWith([...configs, { type: 'folder', path: 'disk' }]);
  await strew.ok('init', '--keyless', '--k', '3', '--r', '1');
  await writeTree(strew.path('trip'), { 'notes.txt': 'Pack the tent.', 'day 1/.profile': 'sand' });
  await strew.ok('put', 'trip');
  // An unset shell variable must not share the whole vault.
  expect(await strew.fails('link', 'create', '')).toContain('empty');
  const { stdout, stderr } = await strew.ok(
    'link',
    'create',
    'trip',
    '--app',
    'http://127.0.0.1:9/#secret=s',
  );
  const url = stdout.trim();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:9\/#link=[\w-]+$/);
  expect(stderr).toContain('A folder cannot serve links.');
  expect(stderr).toContain('only on this computer');
  expect((await strew.ok('link')).stdout).toContain(url);

  expect(await strew.fails('link', 'create', 'trip', '--expires', 'soon')).toContain(
    'is no expiry',
  );
  const both = await strew.json(
    'link',
    'create',
    'trip/notes.txt',
    'trip/day 1',
    '--expires',
    '7d',
  );
  expect(both).toMatchObject({ path: 'trip', items: 2, files: 2, notEnforcedBy: [] });
  expect(Date.parse(both.expires)).toBeGreaterThan(Date.now());
  expect((await strew.ok('link')).stdout).toMatch(/notes.txt, day 1.*It expires.*by themselves/s);
  await strew.ok('link', 'revoke', both.url);

  const stranger = new Strew(await scratchFolder());
  await nodes[0].stop();
  await stranger.ok('link', 'get', url);
  expect(await readFile(stranger.path('trip/day 1/.profile'), 'utf8')).toBe('sand');
  await writeFile(stranger.path('notes.txt'), 'mine');
  expect(await stranger.fails('link', 'get', url, '.', '--path', 'notes.txt')).toContain(
    'is there already',
  );
  const merged = await stranger.run('link', 'get', url, '.', '--json');
  expect([merged.code, JSON.parse(merged.stdout).failed]).toEqual([
    1,
    [
      { path: 'notes.txt', cause: 'the local file is newer, and differs' },
      { path: 'day 1/.profile', cause: expect.stringContaining('a hidden name') },
    ],
  ]);
  await stranger.ok('link', 'get', url, '--path', 'notes.txt', '--overwrite');
  expect(await readFile(stranger.path('notes.txt'), 'utf8')).toBe('Pack the tent.');

  expect(await strew.fails('link', 'revoke', url)).toMatch(/no longer opens.*Node 1/);
  expect(await stranger.fails('link', 'get', url, 'again')).toContain('revoked');
});
