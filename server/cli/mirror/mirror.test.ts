import { randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, symlink, utimes, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { BLOCK, distinctBlocks } from '../../../web/testing/mirrors.ts';
import { flipBit } from '../../../web/testing/rig.ts';
import { eventually, Strew } from '../../testing/cli/strew.ts';
import { describeTree, hashFile, writeTree } from '../../testing/cli/trees.ts';
import { vaultOnFolders } from '../../testing/cli/vaults.ts';
import { scratchFolder } from '../../testing/scratch.ts';
import { withLock } from './lock.ts';

async function strewWithKeys(): Promise<Strew> {
  const strew = new Strew(await scratchFolder(), { STREW_MIRROR_KEYS: 'keys.json' });
  await strew.ok('mirror', 'keygen', 'keys.json');
  return strew;
}

test('a tree is mirrored, updated in place, checked, repaired and restored', async () => {
  const strew = await strewWithKeys();
  const tree = { 'big.img': 600_000, 'a/ü #1\n.txt': 'text', 'a/none': '', 'b/': '', 'c/gone': 9 };
  await writeTree(strew.path('source'), tree);
  const text = strew.path('source/a/ü #1\n.txt');
  await utimes(text, 1e9, 1e9);
  expect(await strew.json('mirror', 'source', 'nas')).toMatchObject({
    createdFiles: 4,
    failed: [],
  });
  const { ino } = await stat(strew.path('nas/big.img'));

  await flipBit(strew.path('source/big.img'), 500_000);
  // A change that only an update without --quick can see.
  await flipBit(text, 0);
  await utimes(text, 1e9, 1e9);
  await rm(strew.path('source/c'), { recursive: true });
  await writeTree(strew.path('nas'), { 'notes.txt': 'not a mirror, and not ours to delete' });
  const update = await strew.run('mirror', 'source', 'nas', '--delete', '--quick', '--json');
  expect(update.code).toBe(1);
  expect(JSON.parse(update.stdout)).toMatchObject({
    updatedFiles: 1,
    unchangedFiles: 2,
    deletedFiles: 1,
    dataBlocks: 1,
    failed: [{ path: 'notes.txt' }],
  });
  expect((await stat(strew.path('nas/big.img'))).ino).toBe(ino);
  await rm(strew.path('nas/notes.txt'));

  await flipBit(strew.path('nas/big.img'), 130 * BLOCK);
  await strew.ok('mirror', 'check', 'nas', '--metadata-only');
  const check = await strew.run('mirror', 'check', 'nas');
  expect([check.code, check.stdout]).toEqual([1, expect.stringMatching(/big.img.*1 bad data/)]);
  const some = await strew.run('mirror', 'restore', 'nas', 'some');
  expect(some).toMatchObject({ code: 1, stderr: expect.stringContaining('Left out "big.img"') });
  expect((await readdir(strew.path('some'))).sort()).toEqual(['a', 'b']);

  await flipBit(strew.path('nas/a/none'), 99);
  expect(await strew.json('mirror', 'source', 'nas', '--repair')).toMatchObject({
    updatedFiles: 3,
  });
  await strew.ok('mirror', 'restore', 'nas', 'back');
  expect(await describeTree(strew.path('back'))).toEqual(await describeTree(strew.path('source')));

  await writeTree(strew.path('some'), { 'a/none': 'newer' });
  const merged = await strew.run('mirror', 'restore', 'nas', 'some', '--json');
  expect(JSON.parse(merged.stdout)).toMatchObject({
    files: 1,
    failed: expect.arrayContaining([
      { path: 'a/none', cause: 'the local file is newer, and differs' },
    ]),
  });
  await strew.ok('mirror', 'restore', 'nas', 'some', '--overwrite');
  expect(await describeTree(strew.path('some'))).toEqual(await describeTree(strew.path('source')));
});

test('a team shares blocks but not access, and a new outer key shuts the old one out', async () => {
  const strew = await strewWithKeys();
  expect((await stat(strew.path('keys.json'))).mode & 0o777).toBe(0o600);
  await writeTree(strew.folder, { plain: 10 * BLOCK, 'nas/': '' });
  await strew.ok('mirror', 'share', 'team.json');
  await strew.ok('mirror', 'keygen', 'other.json', '--join', 'team.json');
  await strew.ok('mirror', 'plain', 'nas');
  await strew.ok('mirror', 'plain', 'nas/theirs', '--keys', 'other.json');
  const files = () => Promise.all(['plain', 'theirs'].map((it) => readFile(strew.path('nas', it))));
  const before = await files();
  expect(distinctBlocks(...before).size).toBe(10 + 2);

  const rekey = await strew.json('mirror', 'rekey', 'nas/plain', '--to', 'new.json');
  expect(rekey).toMatchObject({ files: 1, metadataBlocks: 1 });
  expect(distinctBlocks(...before, ...(await files())).size).toBe(10 + 3);
  expect(await strew.fails('mirror', 'restore', 'nas/plain', 'back')).toContain(
    'another outer key',
  );
  const { bytes } = await strew.ok('mirror', 'restore', 'nas/plain', '-', '--keys', 'new.json');
  expect(bytes.equals(await readFile(strew.path('plain')))).toBe(true);
});

test('keys from one vault’s zone have the same inner key', async () => {
  const strew = await vaultOnFolders();
  const keygen = async (name: string) => {
    await strew.ok('mirror', 'keygen', name, '--zone');
    return JSON.parse(await readFile(strew.path(name), 'utf8'));
  };
  const [first, second] = [await keygen('first.json'), await keygen('second.json')];
  expect(second.inner).toBe(first.inner);
  expect(second.outer).not.toBe(first.outer);
});

test('it writes over nothing that is not its own', async () => {
  const strew = await strewWithKeys();
  await writeTree(strew.folder, { 'source/in/a': 'a', 'source/b': 'b', 'source/c': 'c' });
  await writeTree(strew.folder, { 'nas/b': 'precious', 'elsewhere/': '' });
  await symlink('../elsewhere', strew.path('nas/in'));
  const { failed } = await withLock(strew.path('nas/c'), async () =>
    JSON.parse((await strew.run('mirror', 'source', 'nas', '--json')).stdout),
  );
  expect(Object.fromEntries(failed.map((it) => [it.path, it.cause]))).toEqual({
    in: expect.stringContaining('something other than a folder'),
    b: 'It is not a mirror.',
    c: expect.stringContaining(`Process ${process.pid} is writing`),
  });
  expect(await readFile(strew.path('nas/b'), 'utf8')).toBe('precious');
  expect(await readdir(strew.path('elsewhere'))).toEqual([]);
  expect(await strew.fails('mirror', 'source', 'source/in/nas')).toContain('inside one another');
  expect(await strew.fails('mirror', 'restore', 'nas', 'nas/plain')).toContain('plain data');
});

test('after kill -9 each block is old or new, and the next update finishes', async () => {
  const strew = await strewWithKeys();
  const versions = [randomBytes(700 * BLOCK), randomBytes(700 * BLOCK)];
  await mkdir(strew.path('nas'));
  await writeFile(strew.path('disk'), versions[0]);
  await strew.ok('mirror', 'disk', 'nas', '--reserved', '1');
  const firstBlock = async () =>
    (await readFile(strew.path('nas/disk'))).subarray(BLOCK, 2 * BLOCK);
  const old = await firstBlock();
  await writeFile(strew.path('disk'), versions[1]);
  const running = strew.start('mirror', 'disk', 'nas');
  await eventually(async () => expect((await firstBlock()).equals(old)).toBe(false));
  await running.stop('SIGKILL');

  await strew.ok('mirror', 'recover', 'nas');
  const { bytes } = await strew.ok('mirror', 'restore', 'nas/disk', '-');
  expect(distinctBlocks(...versions, bytes).size).toBe(1400);
  expect(distinctBlocks(bytes).size).toBe(700);
  await strew.ok('mirror', 'disk', 'nas');
  expect(await readdir(strew.path('nas'))).toEqual(['disk']);
  expect(await strew.json('mirror', 'restore', 'nas/disk', 'back')).toMatchObject({
    unfinished: [],
  });
  expect(await hashFile(strew.path('back'))).toBe(await hashFile(strew.path('disk')));
});
