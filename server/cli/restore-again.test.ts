import { execFileSync } from 'node:child_process';
import { link, lstat, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { objectFiles, writeTree } from '../testing/cli/trees.ts';
import { strewWith } from '../testing/cli/vaults.ts';

const PROVIDERS = ['a', 'b', 'c'];

async function start() {
  const strew = await strewWith(PROVIDERS.map((path) => ({ type: 'folder', path })));
  await strew.ok('init', '--keyless');
  const tree = { notes: 'notes', 'study/plan': 'plan', 'code/x': 'x', one: 'twin', two: 'twin' };
  await writeTree(strew.path('home'), tree);
  execFileSync('touch', ['-r', strew.path('home/one'), strew.path('home/two')]);
  await link(strew.path('home/notes'), strew.path('home/study/notes'));
  await strew.ok('put', 'home');
  await strew.ok('get', 'home', 'out');
  const inodeOf = async (path) => (await lstat(strew.path('out', path))).ino;
  return { strew, inodeOf, textOf: (path) => readFile(strew.path('out', path), 'utf8') };
}

test.each([
  ['a folder', 'home', 'out'],
  ['one file', 'home/study/plan', 'out/study/plan'],
])('other bytes of the same size and time are noticed in %s', async (_, path, target) => {
  const { strew, textOf } = await start();
  await writeFile(strew.path('out/study/plan'), 'PLAN');
  execFileSync('touch', ['-r', strew.path('home/study/plan'), strew.path('out/study/plan')]);
  for (const cache of [[], ['--cache', strew.path('other cache')]])
    expect(await strew.run('get', path, target, ...cache)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('changes of its own'),
    });
  expect(await textOf('study/plan')).toBe('PLAN');
  await strew.ok('get', path, target, '--overwrite');
  expect(await textOf('study/plan')).toBe('plan');
});

test('--overwrite fetches nothing that is there already, so a stopped one resumes', async () => {
  const { strew, inodeOf } = await start();
  const inode = await inodeOf('code/x');
  await rm(strew.path('out/notes'));
  expect(await strew.json('get', 'home', 'out', '--overwrite')).toMatchObject({
    files: 6,
    unchangedFiles: 5,
  });
  expect(await inodeOf('code/x')).toBe(inode);
  for (const provider of PROVIDERS)
    for (const pack of await objectFiles(strew.path(provider), 'packs')) await rm(pack);
  expect(await strew.json('get', 'home/code', 'out/code', '--overwrite')).toMatchObject({
    unchangedFiles: 1,
  });
});

test('--overwrite joins and splits hard links as they were stored', async () => {
  const { strew, inodeOf } = await start();
  for (const path of ['two', 'study/notes']) await rm(strew.path('out', path));
  await link(strew.path('out/one'), strew.path('out/two'));
  execFileSync('cp', ['-p', strew.path('out/notes'), strew.path('out/study/notes')]);
  await strew.ok('get', 'home', 'out', '--overwrite');
  expect(await inodeOf('one')).not.toBe(await inodeOf('two'));
  expect(await inodeOf('notes')).toBe(await inodeOf('study/notes'));
});

test('--overwrite undoes swaps of files and folders, and deletes no folder that the vault lacks', async () => {
  const { strew, textOf } = await start();
  for (const path of ['one', 'study', 'code'])
    await rm(strew.path('out', path), { recursive: true });
  await writeTree(strew.folder, { 'out/one/mine': 'mine', 'out/study': 'a file', 'away/x': 'X' });
  await symlink('../away', strew.path('out/code'));
  const { stderr } = await strew.ok('get', 'home', 'out', '--overwrite');
  expect(stderr).toContain('one~1');
  const texts = await Promise.all(['one', 'one~1/mine', 'study/plan', 'code/x'].map(textOf));
  expect(texts).toEqual(['twin', 'mine', 'plan', 'x']);
  expect(await textOf('../away/x')).toBe('X');
});

test('an earlier state displaces a later folder only with --overwrite', async () => {
  const { strew, textOf } = await start();
  const [{ id }] = (await strew.json('history')).changes;
  await rm(strew.path('home/one'));
  await writeTree(strew.folder, { 'home/one/later': 'later' });
  await strew.ok('put', 'home');
  await strew.ok('get', 'home', 'out');
  expect((await strew.run('get', 'home', 'out', '--at', id)).code).toBe(1);
  expect(await textOf('one/later')).toBe('later');
  expect((await strew.ok('get', 'home', 'out', '--at', id, '--overwrite')).stderr).toBe('');
  expect(await textOf('one')).toBe('twin');
});
