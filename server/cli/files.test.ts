import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { READ_MODES, SECRET_SCHEMES } from '../../web/engine/index.ts';
import { KIB, MIB } from '../../web/engine/util/bytes.ts';
import { digest } from '../../web/testing/rig.ts';
import { eventually } from '../testing/cli/strew.ts';
import { describeTree, hashFile, objectFiles, writeTree } from '../testing/cli/trees.ts';
import { vaultOnFolders, vaultOnNodes } from '../testing/cli/vaults.ts';

const isLinux = process.platform === 'linux';

describe('round trips', () => {
  test('a folder comes back from nodes with its empty folders, empty files and times', async () => {
    const { strew } = await vaultOnNodes();
    const edges = [64 * KIB, 256 * KIB, 16 * MIB].flatMap((size) => [size - 1, size, size + 1]);
    await writeTree(strew.path('in'), {
      ...Object.fromEntries(edges.map((size) => [`sizes/${size}`, size])),
      ...Object.fromEntries(Array.from({ length: 101 }, (_, i) => [`many/${i}`, i])),
      'empty/inner/': '',
      nothing: '',
      old: 'from 1961',
    });
    await fs.utimes(strew.path('in/old'), new Date(), new Date('1961-04-12T06:07:00Z'));
    expect(await strew.json('put', 'in')).toMatchObject({ path: 'in', files: 112, survives: 2 });
    const { stderr } = await strew.ok('get', 'in', 'out', '--cache', 'another-device');
    expect(stderr).toBe('');
    expect(await describeTree(strew.path('out'))).toEqual(await describeTree(strew.path('in')));
  });

  test('every scheme, and every read mode', async () => {
    const strew = await vaultOnFolders();
    await writeTree(strew.folder, { file: 700_001 });
    const expected = await hashFile(strew.path('file'));
    for (const { id } of SECRET_SCHEMES) {
      const stored = await strew.json('put', 'file', `all/${id}`, '--scheme', id);
      expect(stored).toMatchObject({ coding: { scheme: id } });
    }
    for (const mode of READ_MODES) {
      await strew.ok('get', 'all', mode, '--mode', mode);
      for (const { id } of SECRET_SCHEMES) {
        expect(await hashFile(strew.path(mode, id)), `${id}, ${mode}`).toBe(expected);
      }
    }
  });

  test.runIf(isLinux)('awkward names survive, and stay text in a terminal', async () => {
    const strew = await vaultOnFolders();
    const names = [
      ...['a#b/c%20?.txt', `"it's" 🙂`, 'שלום', '<script>', '-rf', 'back\\slash', ' ', '__proto__'],
      ...['line\nbreak', '\x1b[2Jclear', '\u009b2J', '\u202egnp.exe', '\ufeffmark'],
      ...['both/\u00fc', 'both/u\u0308', 'one/u\u0308', 'x'.repeat(255)],
    ];
    await writeTree(strew.path('in'), Object.fromEntries(names.map((name) => [name, name])));
    await strew.ok('put', 'in');
    await strew.ok('get', 'in', 'out');
    for (const name of names) expect(await fs.readFile(strew.path('out', name), 'utf8')).toBe(name);

    const paths = await strew.stored();
    expect(paths).toEqual(expect.arrayContaining(names.map((name) => `in/${name}`)));
    const { stdout } = await strew.ok('ls', '--recursive');
    expect(stdout.trimEnd().split('\n')).toHaveLength(paths.length);
    expect(stdout).toContain('in/\\u202egnp.exe');
    const json = (await strew.ok('ls', 'in', '--json')).stdout;
    const error = await strew.fails('rm', 'no\u202e\u009b\nfile');
    for (const unsafe of ['\x1b', '\u009b', '\u202e']) {
      expect(stdout + json + error).not.toContain(unsafe);
    }

    expect((await strew.ok('get', 'in/one/\u00fc', '-')).stdout).toBe('one/u\u0308');
    await strew.ok('get', `in/${'x'.repeat(255)}`, '.');
    expect(await fs.readdir(strew.folder)).toContain('x'.repeat(255));
  });
});

describe('put', () => {
  test('PATH names the file, or with a final slash its folder; rm takes it away', async () => {
    const strew = await vaultOnFolders();
    await writeTree(strew.folder, { 'docs/a.txt': 'a' });
    await strew.ok('put', 'docs/a.txt');
    await strew.ok('put', 'docs/a.txt', '/x/renamed');
    await strew.ok('put', 'docs/', 'x/');
    expect(await strew.stored()).toEqual(['x', 'x/docs', 'x/docs/a.txt', 'x/renamed', 'a.txt']);
    expect(await strew.fails('put', 'docs/a.txt', 'x')).toContain('a folder of that name');
    expect(await strew.fails('put', 'docs', 'a.txt')).toContain('is a file in the vault');
    expect(await strew.fails('put', 'docs', '../up')).toContain('".."');
    expect(await strew.fails('put', 'absent')).toContain('no such file');
    expect(await strew.json('rm', 'x')).toEqual({
      path: 'x',
      files: 2,
      before: expect.stringMatching(/^before:[0-9a-f]{8}$/),
    });
    expect(await strew.stored()).toEqual(['a.txt']);
  });

  test.runIf(isLinux)('lists what it skips, stores the rest and fails', async () => {
    const strew = await vaultOnFolders();
    await writeTree(strew.path('in'), { 'sub/file': 'content' });
    execFileSync('mkfifo', [strew.path('in/pipe')]);
    const { code, stdout, stderr } = await strew.run('put', 'in', '--json');
    expect(code).toBe(1);
    expect(JSON.parse(stdout).failed).toEqual([
      { path: 'in/pipe', cause: 'it is a pipe, socket or device' },
    ]);
    expect(stderr).toContain('Skipped "in/pipe"');
    expect(await strew.stored()).toEqual(['in', 'in/sub', 'in/sub/file']);
    expect(await strew.fails('put', 'in/pipe')).toContain('A pipe needs a PATH');
  });

  test('stores neither a file that changes meanwhile nor one that is cancelled', async () => {
    const strew = await vaultOnFolders();
    await writeTree(strew.folder, { large: '', 'disk-1/packs/': '' });
    await fs.truncate(strew.path('large'), 2048 * MIB);
    const packCount = async () => (await objectFiles(strew.path('disk-1'), 'packs')).length;
    const startPut = async () => {
      const before = await packCount();
      // This scheme sends zeros as it would any data.
      const put = strew.start('put', 'large', '--scheme', 'lamassu');
      await eventually(async () => expect(await packCount()).toBeGreaterThan(before));
      return put;
    };
    const changed = await startPut();
    await fs.writeFile(strew.path('large'), 'new start', { flag: 'r+' });
    expect(await changed.ended).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('it changed while it was being read'),
    });
    const cancelled = await startPut();
    expect(await cancelled.stop()).toMatchObject({ code: 130, stderr: 'strew: Cancelled.\n' });
    expect(await strew.stored()).toEqual([]);
  });

  test('several at once share one cache, and every file stays', async () => {
    const strew = await vaultOnFolders();
    const names = ['a', 'b', 'c'];
    await writeTree(strew.path('in'), Object.fromEntries(names.map((name) => [name, MIB])));
    const puts = names.map((name) => strew.start('put', `in/${name}`, 'all/'));
    for (const { ended } of puts) expect(await ended).toMatchObject({ code: 0, stderr: '' });
    await strew.ok('get', 'all', 'out');
    expect(await describeTree(strew.path('out'))).toEqual(await describeTree(strew.path('in')));
  });
});

describe('get', () => {
  test('a range includes both ends, and only its first must be in the file', async () => {
    const strew = await vaultOnFolders();
    await writeTree(strew.folder, { file: 300_000 });
    await strew.ok('put', 'file');
    const whole = await fs.readFile(strew.path('file'));
    for (const [range, from, to] of [
      ['0-0', 0, 1],
      ['65535-262144', 65_535, 262_145],
      ['299990-', 299_990, 300_000],
      ['299999-99999999999999999999', 299_999, 300_000],
    ] as const) {
      const { bytes } = await strew.ok('get', 'file', '-', '--range', range);
      expect(digest(bytes), range).toBe(digest(whole.subarray(from, to)));
    }
    expect(await strew.fails('get', 'file', 'out', '--range', '300000-')).toContain('past the end');
    expect(await strew.fails('get', '/', 'out', '--range', '0-1')).toContain('is a folder');
    expect(await fs.readdir(strew.folder)).not.toContain('out');
  });

  test.runIf(isLinux)('treats each kind of target as it should', async () => {
    const strew = await vaultOnFolders();
    await writeTree(strew.folder, { 'in/a': 'new', 'full/b': 'b', 'empty/': '', private: 'old' });
    await strew.ok('put', 'in');

    await strew.ok('get', 'in/a', 'full');
    expect(await fs.readdir(strew.path('full'))).toEqual(['a', 'b']);

    const { ino } = await fs.stat(strew.path('empty'));
    await strew.ok('get', 'in', 'empty');
    expect(await fs.readdir(strew.path('empty'))).toEqual(['a']);
    expect(await fs.stat(strew.path('empty'))).toMatchObject({ ino });

    await fs.chmod(strew.path('private'), 0o600);
    await fs.symlink('private', strew.path('link'));
    await strew.ok('get', 'in/a', 'link', '--overwrite');
    expect(await fs.readFile(strew.path('private'), 'utf8')).toBe('new');
    expect((await fs.stat(strew.path('private'))).mode & 0o777).toBe(0o600);

    execFileSync('mkfifo', [strew.path('pipe')]);
    const piped = fs.readFile(strew.path('pipe'), 'utf8');
    await strew.ok('get', 'in/a', 'pipe');
    expect(await piped).toBe('new');
    expect((await strew.ok('get', 'in/a', '/dev/stdout')).stdout).toBe('new');
    expect(await strew.fails('get', 'in/a', 'absent/')).toContain('no folder');
  });

  test('cut short, it leaves nothing behind; a closed pipe is quiet', async () => {
    const { strew } = await vaultOnNodes();
    await writeTree(strew.folder, { 'in/large': 40 * MIB, 'out/kept': 'old' });
    await strew.ok('put', 'in');
    const before = await describeTree(strew.path('out'));
    for (const [path, target] of [
      ['in/large', 'out/kept'],
      ['in', 'out/folder'],
    ] as const) {
      const get = strew.start('get', path, target, '--overwrite');
      await eventually(async () => expect(await fs.readdir(strew.path('out'))).toHaveLength(2));
      expect(await get.stop()).toMatchObject({ code: 130, stderr: 'strew: Cancelled.\n' });
      expect(await describeTree(strew.path('out'))).toEqual(before);
    }
    const { child, ended } = strew.start('get', 'in/large', '-');
    await once(child.stdout, 'data');
    child.stdout.destroy();
    expect(await ended).toMatchObject({ code: 0, stderr: '' });
  });
});
