import * as fs from 'node:fs/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { expectAlike, shell } from '../testing/cli/alike.ts';
import { flipBits, writeTree } from '../testing/cli/trees.ts';
import { vaultOnFolders, vaultOnNodes } from '../testing/cli/vaults.ts';

const TREE = String.raw`
  mkdir -p in/private in/read-only/inner in/shared "in/$(printf 'd\351')" && cd in
  echo key > private/key; echo run > run; echo fixed > read-only/inner/fixed; echo id > set-id
  echo odd > "$(printf 'd\351/caf\351')"; echo other > "$(printf 'd\351/caf\350')"
  echo both > hard; ln hard private/hard; cp -p hard copy
  truncate -s 8M holes; printf x | dd of=holes bs=1 seek=3000000 conv=notrunc status=none
  ln -s run to-file; ln -s private to-folder; ln -s /no/where nowhere; ln -s loop loop
  ln -s "$(printf 'd\351')" to-odd
  [ "$(id -u)" != 0 ] || chown -h 1234:5678 set-id private to-file
  chmod 600 private/key; chmod 755 run; chmod 4750 set-id; chmod 444 read-only/inner/fixed
  chmod 700 private; chmod 555 read-only read-only/inner; chmod 3777 shared; chmod 750 .
  touch -d '1961-04-12 06:07:00.123456' run; touch -h -d '2001-02-03 04:05:06.000001' to-folder`;

async function storedTree() {
  const strew = await vaultOnFolders();
  onTestFinished(() => void shell(strew, 'chmod -R u+w .'));
  shell(strew, TREE);
  await strew.ok('put', 'in');
  return strew;
}

describe.runIf(process.platform === 'linux')('exactly as it was', () => {
  test('modes, owners, times, links, holes and names that are not UTF-8', async () => {
    const strew = await storedTree();
    expect(await strew.ok('get', 'in', 'out', '--cache', 'other')).toMatchObject({ stderr: '' });
    expectAlike(strew, 'in', 'out');
    const blocksOf = async (path) => (await fs.stat(strew.path(path))).blocks;
    expect(await blocksOf('out/holes')).toBeLessThanOrEqual(await blocksOf('in/holes'));

    const { stdout } = await strew.ok('ls', 'in', '-R');
    expect(stdout).toContain('in/d\\xE9/caf\\xE9\n');
    expect(stdout).toContain('in/nowhere -> /no/where\n');
    expect(await strew.fails('get', 'in/to-file', '-')).toContain('a symbolic link to "run"');
    for (const _ of ['new', 'again']) await strew.ok('get', 'in/to-folder', 'out/lone');
    expect(await fs.readlink(strew.path('out/lone'))).toBe('private');
    expect(await fs.readdir(strew.path('out/private'))).toEqual(['hard', 'key']);
  });

  test('a second get fetches only what differs, and brings attributes up to date', async () => {
    const strew = await storedTree();
    await strew.ok('get', 'in', 'out');
    shell(strew, 'cd in; chmod 700 run shared; ln -sfn hard to-file; chmod u+w read-only');
    shell(strew, 'cd in; touch read-only/empty; chmod u-w read-only');
    await strew.ok('put', 'in');
    // From here on no content that was stored before can be read.
    for (const disk of [1, 2, 3]) await flipBits(strew.path(`disk-${disk}`), 'packs');
    shell(strew, 'rm out/nowhere; chmod 644 out/private/key');
    // As a restore that was killed leaves it. No process has this id.
    await writeTree(strew.path('out'), { '.strew-7fffffff00000000.part': 'half' });
    expect(await strew.ok('get', 'in', 'out')).toMatchObject({ stderr: '' });
    expectAlike(strew, 'in', 'out');
  });

  test('versions of one size and time are told apart by their content', async () => {
    const strew = await vaultOnFolders();
    for (const text of ['one', 'two']) {
      shell(strew, `mkdir -p in; echo ${text} > in/built; touch -d 1985-10-26 in/built`);
      await strew.ok('put', 'in');
      await strew.ok('get', 'in', 'out', '--cache', 'other');
      expectAlike(strew, 'in', 'out');
    }
  });

  test('files, folders and links that changed places give way, unless they were edited', async () => {
    const strew = await vaultOnFolders();
    await writeTree(strew.path('in'), { a: 'file', 'b/deep/x': 'inside', edited: 'first' });
    await fs.symlink('b', strew.path('in/c'));
    await strew.ok('put', 'in');
    for (const target of ['out', 'mine']) await strew.ok('get', 'in', target);
    await fs.rm(strew.path('in'), { recursive: true });
    await writeTree(strew.path('in'), { 'a/x': 'new', b: 'new', 'c/x': 'new', 'edited/x': 'new' });
    await strew.ok('put', 'in');
    await strew.ok('get', 'in', 'out');
    expectAlike(strew, 'in', 'out');

    await writeTree(strew.path('mine'), { edited: 'my own', 'b/deep/more': 'my own' });
    const { renamed } = JSON.parse((await strew.run('get', 'in', 'mine', '--json')).stdout);
    expect(renamed.map(({ path }) => path)).toEqual(['in/edited', 'in/b']);
    expect(shell(strew, 'cd mine; cat edited b/deep/more b/deep/x')).toBe('my ownmy owninside');
  });

  test('no link in the target carries a change outside it', async () => {
    const strew = await vaultOnFolders();
    shell(strew, 'mkdir -p in/sub; cd in; echo same | tee soft hard sub/x; chmod 666 soft hard');
    await strew.ok('put', 'in');
    shell(strew, 'cp -a in outside; chmod 600 outside/soft outside/hard; mkdir out; cd out');
    shell(strew, 'cd out; ln -s ../outside/soft ../outside/sub .; ln ../outside/hard hard');
    const outside = () => shell(strew, `find outside -printf '%P %m %s %T+\\n' | sort`);
    const before = outside();
    for (const flags of [[], ['--overwrite']]) {
      await strew.run('get', 'in', 'out', ...flags);
      expect(outside()).toBe(before);
      expect(shell(strew, 'stat -c "%a %h" out/hard')).toBe('666 1\n');
    }
    expect(shell(strew, 'stat -c "%a %F" out/soft')).toBe('666 regular file\n');
  });

  test('a share link gives no owner, no special bit and no link that leads outside', async () => {
    const { strew } = await vaultOnNodes();
    shell(strew, 'mkdir -p in/sub; cd in; echo x > run; chmod 6777 run; ln run hard');
    shell(strew, 'cd in; ln -s ../run sub/inside; ln -s .. sub/top; ln -s top/.. sub/chain');
    shell(strew, 'cd in; ln -s /etc absolute; ln -s .. up');
    await strew.ok('put', 'in');
    const { url } = await strew.json('link', 'create', 'in');
    const { failed } = JSON.parse((await strew.run('link', 'get', url, 'out', '--json')).stdout);
    expect(failed.map(({ path }) => path).sort()).toEqual(['absolute', 'sub/chain', 'up']);
    expect(await fs.readFile(strew.path('out/sub/inside'), 'utf8')).toBe('x\n');
    const { mode, nlink } = await fs.stat(strew.path('out/run'));
    expect([mode & 0o7722, nlink]).toEqual([0o700, 1]);
  });

  test('a file of /proc is stored with its content', async () => {
    const strew = await vaultOnFolders();
    await strew.ok('put', '/proc/version');
    const { stdout } = await strew.ok('get', 'version', '-');
    expect(stdout).toBe(await fs.readFile('/proc/version', 'utf8'));
  });
});
