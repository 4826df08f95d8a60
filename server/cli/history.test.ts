import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { writeTree } from '../testing/cli/trees.ts';
import { strewWith } from '../testing/cli/vaults.ts';

async function withPhotos() {
  const strew = await strewWith(['a', 'b', 'c'].map((path) => ({ type: 'folder', path })));
  await strew.ok('init', '--keyless');
  await writeTree(strew.folder, { 'Photos/2025/a.jpg': 'a', 'Photos/b.jpg': 'b' });
  await strew.ok('put', 'Photos');
  return strew;
}

test('rm "Photos/$UNSET" is undone by the command that it prints, also after a gc', async () => {
  const strew = await withPhotos();
  const listing = await strew.json('ls', '-R');
  const { stdout } = await strew.ok('rm', 'Photos/');
  const undo = /To undo it within 30 days: strew (.*)/.exec(stdout)[1].split(' ');
  expect(await strew.json('gc')).toMatchObject({ waiting: { bytes: expect.any(Number) } });
  const { changes } = await strew.json('history', 'Photos/b.jpg');
  expect(changes).toMatchObject([
    { kind: 'removed', path: 'Photos', files: 2 },
    { kind: 'stored' },
  ]);
  expect(await strew.json('ls', '-R', '--at', changes[0].before)).toEqual(listing);
  await strew.ok('get', 'Photos', 'then', '--at', changes[1].time);
  expect(await readFile(strew.path('then/2025/a.jpg'), 'utf8')).toBe('a');
  await strew.ok(...undo);
  expect(await strew.json('ls', '-R')).toEqual(listing);
  expect((await strew.ok('get', 'Photos/b.jpg', '-')).stdout).toBe('b');
});

test('a time in the future is refused, and the start of history is taken as it is shown', async () => {
  const strew = await withPhotos();
  expect(await strew.fails('restore', 'Photos', '--at', '2999-01-01')).toContain('in the future');
  const [, start] = /goes back to (.*)\./.exec((await strew.ok('history')).stdout);
  await strew.ok('ls', '--at', start);
  await strew.ok('retention', '--history', '0');
  expect((await strew.ok('rm', 'Photos')).stdout).toContain('within 30 days');
});

test('only a flag that says so destroys anything for good', async () => {
  const strew = await withPhotos();
  await strew.ok('trash', 'add', 'Photos');
  const { before } = await strew.json('trash', 'empty');
  expect(await strew.json('retention', '--history', '0')).toMatchObject({ historyDaysInForce: 30 });
  expect(await strew.json('gc')).toMatchObject({ deletedPacks: 0 });
  expect(await strew.json('trash', 'restore', 'Photos', '--at', before)).toMatchObject({
    files: 2,
  });
  expect(await strew.run('discard', '--after', before)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Changed the retention.*3 changes.*--for-good/s),
  });
  expect((await strew.json('discard', '--after', before, '--for-good')).discarded).toHaveLength(3);
  const removal = await strew.json('trash', 'empty');
  expect(await strew.json('gc', '--now')).toMatchObject({ deletedPacks: 3, waiting: null });
  expect(await strew.fails('trash', 'ls', '--at', removal.before)).toContain('It goes back to');
});
