import { readdir, readFile, readlink, stat, utimes } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { digest, seededBytes } from '../../web/testing/rig.ts';
import { eventually } from '../testing/cli/strew.ts';
import { writeTree } from '../testing/cli/trees.ts';
import { vaultOnFolders } from '../testing/cli/vaults.ts';

const AWKWARD = 'a\x1b[2J\u202e.txt';

test('a file is put twice, moved, found, rolled back, trashed and restored', async () => {
  const strew = await vaultOnFolders();
  await writeTree(strew.folder, { 'in/sub/plan.txt': 'first', second: 'second' });
  await utimes(strew.path('in/sub'), 1e9, 1e9);
  await strew.ok('put', 'in', 'docs');
  await strew.ok('put', 'second', 'docs/sub/plan.txt');
  const both = await strew.json('put', 'second', 'docs/sub/plan.txt', '--on-clash', 'keep-both');
  expect(both).toMatchObject({ path: 'docs/sub/plan (2).txt', clashes: ['docs/sub/plan.txt'] });

  await strew.ok('mkdir', 'old/2025');
  await strew.ok('mv', 'docs', 'old/2025');
  const plan = 'old/2025/docs/sub/plan.txt';
  expect(await strew.fails('mv', 'old/2025/docs/sub/plan (2).txt', plan)).toContain('--on-clash');
  const { stdout } = await strew.ok('mv', 'old/2025/docs/sub/plan (2).txt', AWKWARD);
  expect(stdout).toContain('to "a\\u001b[2J\\u202e.txt"');
  expect(await strew.json('search', 'TXT', '--in', 'old')).toMatchObject({
    entries: [{ path: plan }],
    more: false,
  });

  const id = (await strew.ok('versions', plan)).stdout.split('\n')[2].split(' ')[0];
  expect((await strew.ok('versions', 'get', plan, id, '-')).stdout).toBe('first');
  await strew.ok('versions', 'restore', plan, id);
  await strew.ok('trash', 'add', 'old/2025/docs');
  await strew.ok('trash', 'add', AWKWARD);
  expect((await strew.ok('trash')).stdout).toMatch(
    /6 B .* a\\u001b\[2J\\u202e\.txt\n.* old\/2025\/docs\/\n$/,
  );
  await strew.ok('trash', 'restore', 'old/2025/docs');
  await strew.ok('get', 'old/2025/docs', 'out');
  expect(await readFile(strew.path('out/sub/plan.txt'), 'utf8')).toBe('first');
  expect((await stat(strew.path('out/sub'))).mtimeMs).toBe(1e12);

  expect(await strew.json('retention', '--trash', '0', '--versions', '0')).toEqual({
    trashDays: 0,
    versionDays: 0,
    historyDays: 30,
    historyDaysInForce: 30,
  });
  expect(await strew.json('gc')).toMatchObject({ expiredTrash: 1, expiredVersions: 1 });
  const { versionCount, shares } = await strew.json('info', plan);
  expect([versionCount, shares.length]).toEqual([1, 6]);

  await strew.ok('mkdir', 'spare');
  const { items } = await strew.json('trash', 'add', 'old', 'spare');
  expect(await strew.fails('trash', 'rm', '--id', items[0].id.slice(0, 8))).toContain('2 items');
});

test('standard input is stored whole, and is never on disk in the clear', async () => {
  const strew = await vaultOnFolders();
  const marker = Buffer.from('a secret that must not reach the disk');
  const bytes = Buffer.concat([marker, seededBytes(300_001)]);
  const { child, ended } = strew.start('put', '-', 'dumps/db.sql', '--json');
  child.stdin.write(bytes);
  if (process.platform === 'linux') {
    const held = await eventually(async () => {
      const open = (await readdir(`/proc/${child.pid}/fd`)).map(
        (it) => `/proc/${child.pid}/fd/${it}`,
      );
      const names = await Promise.all(open.map((it) => readlink(it)));
      const content = await readFile(open[names.findIndex((it) => it.endsWith('.part (deleted)'))]);
      expect(content.length).toBe(bytes.length);
      return content;
    });
    expect(held.includes(marker)).toBe(false);
  }
  child.stdin.end();
  expect(JSON.parse((await ended).stdout)).toMatchObject({ files: 1, bytes: bytes.length });
  expect(digest((await strew.ok('get', 'dumps/db.sql', '-')).bytes)).toBe(digest(bytes));
  // Its input stays open, so it would hang if it read that first.
  expect(await strew.fails('put', '-', 'dumps')).toContain('already a folder "dumps"');
});
