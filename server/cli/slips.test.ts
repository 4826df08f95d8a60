import * as fs from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { eventually, type Strew } from '../testing/cli/strew.ts';
import { flipBits, objectFiles, writeTree } from '../testing/cli/trees.ts';
import { DISKS, vaultOnFolders } from '../testing/cli/vaults.ts';

const textOf = (strew: Strew, path: string) => fs.readFile(strew.path(path), 'utf8');

function pipe(strew: Strew, input: string, ...args: string[]) {
  const { child, ended } = strew.start(...args);
  child.stdin.end(input);
  return ended;
}

describe('put', () => {
  test('empty input needs --allow-empty, and input becomes current on any device', async () => {
    const strew = await vaultOnFolders();
    await writeTree(strew.folder, { 'db.sql': 'from the future' });
    await fs.utimes(strew.path('db.sql'), 4e9, 4e9);
    await strew.ok('put', 'db.sql', '--cache', 'other');
    expect(await pipe(strew, '', 'put', '-', 'db.sql')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--allow-empty'),
    });
    expect((await pipe(strew, '', 'put', '-', 'db.sql', '--allow-empty')).code).toBe(0);
    const { versions } = await strew.json('versions', 'ls', 'db.sql');
    expect(versions.map(({ size }) => size)).toEqual([0, 15]);
  });

  test.runIf(process.platform !== 'win32')('--from-command stores only a success', async () => {
    const strew = await vaultOnFolders();
    const put = ['put', '--from-command', 'db.sql'];
    await strew.ok(...put, '--', 'printf', '%s|', '$HOME *', '--json');
    for (const [args, message] of [
      [['--', 'sh', '-c', 'echo half; exit 3'], 'exit code 3'],
      [['--', 'sh', '-c', 'echo half; kill -9 $$'], 'ended by SIGKILL'],
      [['--', './absent'], 'Cannot run "./absent"'],
      [['echo', 'hello'], 'needs "--"'],
    ] as const) {
      expect(await strew.fails(...put, ...args)).toContain(message);
    }
    expect((await strew.ok('get', 'db.sql', '-')).stdout).toBe('$HOME *|--json|');
  });

  test.runIf(process.platform !== 'win32').each(['SIGTERM', 'SIGKILL'] as const)(
    'a command that ignores SIGTERM ends with Strew, by %s',
    async (signal) => {
      const strew = await vaultOnFolders();
      // More than a pipe holds, so Strew is reading by the time that "started" is there.
      const script = 'trap "" TERM; head -c 1000000 /dev/zero; : > started; exec sleep 600';
      const put = strew.start('put', '--from-command', 'db.sql', '--', 'sh', '-c', script);
      await eventually(() => fs.stat(strew.path('started')));
      // The command shares standard error, so this resolves only once it has ended too.
      expect((await put.stop(signal)).code).toBe(signal === 'SIGTERM' ? 143 : null);
    },
  );
});

test('two devices edit one folder, and neither put nor get loses an edit', async () => {
  const strew = await vaultOnFolders();
  const other = strew.with({ XDG_CACHE_HOME: strew.path('other-cache') });
  await writeTree(strew.path('docs'), { plan: 'first', notes: 'first', list: 'first' });
  await strew.ok('put', 'docs');
  await other.ok('get', 'docs', 'theirs');
  await writeTree(strew.path('docs'), { notes: 'my edit', list: 'my edit' });
  await writeTree(strew.path('theirs'), { plan: 'their edit', list: 'their edit' });
  await fs.utimes(strew.path('theirs/plan'), 1, 1);
  expect(await other.json('put', 'theirs', 'docs')).toMatchObject({ notCurrent: [] });

  const merged = await strew.run('get', 'docs', 'docs', '--json');
  expect(merged).toMatchObject({ code: 1, stderr: expect.stringContaining('--overwrite') });
  const kept = JSON.parse(merged.stdout).failed.map(({ path }) => path);
  expect(kept.sort()).toEqual(['docs/list', 'docs/notes']);
  expect(await textOf(strew, 'docs/plan')).toBe('their edit');

  const { stdout, stderr } = await strew.ok('put', 'docs', '--json');
  expect(JSON.parse(stdout)).toMatchObject({ files: 3, notCurrent: ['docs/list'] });
  expect(stderr).toContain('"docs/list" is newer in the vault');
  await other.ok('get', 'docs', 'theirs');
  expect(await textOf(strew, 'theirs/notes')).toBe('my edit');
  expect(await textOf(strew, 'theirs/list')).toBe('their edit');

  await strew.ok('put', 'docs/list', 'docs/', '--on-clash', 'new-version');
  const { versions } = await strew.json('versions', 'ls', 'docs/list');
  expect(versions.map(({ size }) => size)).toEqual([7, 10, 7, 5]);
  const getFirst = ['versions', 'get', 'docs/list', versions[3].id, 'docs/list'];
  expect(await strew.fails(...getFirst)).toMatch(/is newer, and differs.*--overwrite/);
  await strew.ok(...getFirst, '--overwrite');
  expect(await textOf(strew, 'docs/list')).toBe('first');
});

test('a folder is restored past a lost file, a long name and a missing record', async () => {
  const strew = await vaultOnFolders();
  await writeTree(strew.folder, { file: 'text' });
  await strew.ok('put', 'file', 'in/lost');
  for (const disk of DISKS.slice(0, 3)) await flipBits(strew.path(disk), 'packs');
  await writeTree(strew.folder, { file: 'more' });
  await strew.ok('put', 'file', `in/${'x'.repeat(300)}.txt`);
  const { code, stdout, stderr } = await strew.run('get', 'in', 'out', '--json');
  const { failed, renamed, incomplete } = JSON.parse(stdout);
  expect([code, incomplete, failed]).toMatchObject([1, false, [{ path: 'in/lost' }]]);
  expect(await textOf(strew, renamed[0].target)).toBe('more');
  expect(stderr).toMatch(
    /Restored "in\/x+.*too long.*\n.*Left out "in\/lost".*\nstrew: Left out 1/,
  );

  const records = async () =>
    (await Promise.all(DISKS.map((it) => objectFiles(strew.path(it), 'records')))).flat();
  const before = await records();
  await strew.ok('mkdir', 'sound/hidden');
  const middle = (await records()).filter((it) => !before.includes(it));
  await strew.ok('put', 'file', 'sound/');
  for (const path of middle) await fs.rm(path);
  expect(await strew.run('get', 'sound', 'some', '--cache', 'fresh')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/\nstrew: A catalog record is damaged or missing.*\n$/),
  });
  expect(await fs.readdir(strew.path('some'))).toEqual(['file']);
});
