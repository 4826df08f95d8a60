import { execFileSync } from 'node:child_process';
import { chmod, mkdir, readdir, readFile, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { writeTree } from '../testing/cli/trees.ts';
import { strewWith } from '../testing/cli/vaults.ts';

const PROVIDERS = ['a', 'b', 'c'];
const TREE = { 'home/notes': 'notes', 'home/study/plan': 'plan', 'home/study/old/draft': 'draft' };

async function start(paths = PROVIDERS) {
  const strew = await strewWith(paths.map((path) => ({ type: 'folder', path })));
  await strew.ok('init', '--keyless');
  await writeTree(strew.folder, TREE);
  expect(await strew.json('put', 'home')).toMatchObject({ newFiles: 3, failed: [] });
  const objects = () =>
    Promise.all(
      paths.map(async (it) => (await readdir(strew.path(it), { recursive: true })).sort()),
    );
  const names = async () =>
    (await strew.json('ls', '-R', 'home')).entries.map((it) => it.path).sort();
  return { strew, objects, names };
}

test('an unchanged folder writes nothing, from any cache, and a hidden change is found', async () => {
  const { strew, objects } = await start();
  const before = await objects();
  expect((await strew.ok('put', 'home')).stdout).toContain('0 new, 0 changed, 3 unchanged.');
  const fromNothing = await strew.json('put', 'home', '--cache', strew.path('other cache'));
  expect(fromNothing).toMatchObject({ unchangedFiles: 3, newBytes: 0, survives: 1 });
  expect(await objects()).toEqual(before);

  const path = strew.path('home/notes');
  const { atime, mtime } = await stat(path);
  await writeFile(path, 'NOTES');
  await utimes(path, atime, mtime);
  expect(await strew.json('put', 'home')).toMatchObject({ changedFiles: 1, unchangedFiles: 2 });
  expect((await strew.ok('get', 'home/notes', '-')).stdout).toBe('NOTES');
});

test('--delete trashes what this device stored, and --dry-run only says so', async () => {
  const { strew, objects, names } = await start();
  await writeTree(strew.folder, { theirs: 'theirs', 'home/new': 'new', 'home/x.log': 'log' });
  await strew.ok('put', 'theirs', 'home/study/', '--cache', strew.path('other cache'));
  await rm(strew.path('home/study'), { recursive: true });
  await writeFile(strew.path('patterns'), '\ufeff*.log\r\n');
  const put = ['put', 'home', '--delete', '--exclude', '/notes', '--exclude-from', 'patterns'];
  const before = await objects();
  const trashed = ['home/study/old', 'home/study/plan'];
  expect(await strew.json(...put, '--dry-run')).toMatchObject({ new: ['home/new'], trashed });
  expect(await objects()).toEqual(before);
  expect(await strew.json(...put)).toMatchObject({ newFiles: 1, excluded: 2, trashed });
  expect(await names()).toEqual(['home/new', 'home/notes', 'home/study', 'home/study/theirs']);
  expect((await strew.ok(...put)).stderr).toContain('Kept 1 file');
  await strew.ok('trash', 'restore', 'home/study/old');
  expect((await strew.ok('get', 'home/study/old/draft', '-')).stdout).toBe('draft');
});

test('a copy from history, or a stale folder, takes back no other device’s change', async () => {
  const { strew } = await start();
  const other = ['--cache', strew.path('other cache')];
  const [{ id }] = (await strew.json('history')).changes;
  await writeTree(strew.folder, { 'home/notes': 'newer notes' });
  await strew.ok('put', 'home');
  await strew.ok('get', 'home', 'copy', '--at', id, ...other);
  await writeTree(strew.folder, { 'copy/notes': 'edited old notes' });
  await chmod(strew.path('copy/study'), 0o700);
  expect((await strew.json('put', 'copy', 'home', ...other)).notCurrent).toEqual(['home/notes']);
  await writeTree(strew.folder, { 'home/study/more': 'more' });
  await strew.ok('put', 'home');
  await strew.ok('get', 'home', 'out');
  expect((await stat(strew.path('out/study'))).mode & 0o777).toBe(0o700);
  expect(await readFile(strew.path('out/notes'), 'utf8')).toBe('newer notes');
});

test('--dry-run lists a folder whose mode has changed, and none that only has a new time', async () => {
  const { strew } = await start();
  await chmod(strew.path('home/study/old'), 0o700);
  await utimes(strew.path('home/study'), 1, 1);
  expect((await strew.json('put', 'home', '-n')).changedFolders).toEqual(['home/study/old']);
  expect((await strew.ok('put', 'home', '-n')).stdout).toContain('changed  home/study/old/\n');
});

test('--delete stops at a folder that has no files', async () => {
  const { strew, names } = await start();
  await rm(strew.path('home'), { recursive: true });
  await mkdir(strew.path('home/lost+found'), { recursive: true });
  expect(await strew.fails('put', 'home', '--delete')).toContain('not mounted');
  expect(await names()).toContain('home/notes');
  await strew.ok('put', 'home', '--delete', '--allow-empty');
  expect(await names()).toEqual(['home/lost+found']);
});

test('a file that has become a folder, and the reverse, take the old one’s place', async () => {
  const { strew, names } = await start();
  for (const path of ['home/notes', 'home/study']) await rm(strew.path(path), { recursive: true });
  await writeTree(strew.folder, { 'home/notes/today': 'today', 'home/study': 'work' });
  const expected = { newFiles: 2, trashed: ['home/notes', 'home/study'], failed: [] };
  expect(await strew.json('put', 'home', '-n')).toMatchObject(expected);
  expect(await strew.json('put', 'home')).toMatchObject(expected);
  expect(await names()).toEqual(['home/notes', 'home/notes/today', 'home/study']);
});

test('a folder that holds the vault’s providers and cache does not store them', async () => {
  const { strew } = await start(PROVIDERS.map((it) => `home/${it}`));
  const { stdout, stderr } = await strew.ok('put', 'home', '--cache', strew.path('home/cache'));
  expect(stdout).toContain('0 new, 0 changed, 3 unchanged, 4 excluded.');
  expect(stderr).toContain('this vault’s own data');
});

test('a named pipe is stored as standard input is', async () => {
  const { strew } = await start();
  execFileSync('mkfifo', [strew.path('pipe')]);
  await Promise.all([writeFile(strew.path('pipe'), 'dump'), strew.ok('put', 'pipe', 'db.sql')]);
  expect((await strew.ok('get', 'db.sql', '-')).stdout).toBe('dump');
});

test('cp sends no data, and refuses to overwrite', async () => {
  const { strew } = await start();
  const packs = () => readdir(strew.path('a/packs'), { recursive: true });
  const before = await packs();
  expect(await strew.json('cp', 'home/study', 'home/notes', 'copy')).toMatchObject({
    copied: [{ to: 'copy/study' }, { to: 'copy/notes' }],
  });
  expect(await strew.fails('cp', 'home/study/plan', 'copy/notes')).toContain('--on-clash');
  expect(await packs()).toEqual(before);
  await strew.ok('get', 'copy', 'out');
  expect(await readFile(strew.path('out/study/old/draft'), 'utf8')).toBe('draft');
});
