import * as fs from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { inStorageOrder } from '../../../web/engine/catalog/download.ts';
import { TooFewProvidersError } from '../../../web/engine/index.ts';
import { writeTree } from '../../testing/cli/trees.ts';
import { scratchFolder } from '../../testing/scratch.ts';
import { restoreFolder } from './restore-folder.ts';
import { pathInside } from './safe-path.ts';

const STORED_AT = 1e12;
const lost = new TooFewProvidersError('Reading', 4, 3, []);

function file(path: string, stripe = 'A', offset = 0) {
  return { path, extents: [{ stripe, offset, length: 1 }] };
}

/** Restores `{path: text}`. A path that ends in "/" is a folder, and the text "lost" cannot be read. */
function restore(target: string, tree: Record<string, string>, options = {}) {
  const entries = Object.entries(tree).map(([path, text]) => ({
    type: path.endsWith('/') ? 'folder' : 'file',
    path: path.replace(/\/$/, ''),
    size: text.length,
    modified: STORED_AT,
    text,
  }));
  const stored = {
    batches: [{ entries }],
    isReachable: async () => true,
    async *readAll(files) {
      for (const [i, { text }] of files.entries()) {
        // Like the real stream, it reads ahead and fails early.
        if (files[i + 1]?.text === 'lost') throw lost;
        yield Buffer.from(text.slice(0, 2));
        if (text === 'lost') throw lost;
        yield Buffer.from(text.slice(2));
      }
    },
    ...options,
  };
  const { signal } = new AbortController();
  return restoreFolder(target, stored, { path: '', signal, ...options });
}

async function textsIn(top: string): Promise<Record<string, string>> {
  const texts = {};
  for (const path of await fs.readdir(top, { recursive: true })) {
    if ((await fs.lstat(join(top, path))).isFile())
      texts[path] = await fs.readFile(join(top, path), 'utf8');
  }
  return texts;
}

describe('a substitute name', () => {
  const long = 'é'.repeat(200);

  test.each([
    ['is too long', { [`${long}.txt`]: 'odd' }, /^é+~\w{8}\.txt$/, /too long/],
    ['is a folder’s, and too long', { [`${long}/in`]: 'odd' }, /^é+~\w{8}\/in$/, /too long/],
    ['a folder has too', { 'both/': '', both: 'odd' }, /^both~\w{8}$/, /a folder has/],
    ['climbs out', { '../escaped': 'odd' }, /^\.\.~\w{8}\/escaped$/, /does not allow/],
    // Unpaired surrogates, which a browser can store, all become U+FFFD on disk.
    ['would merge', { '\ud800': 'fine', '\ud801': 'odd' }, /^_~\w{8}$/, /another stored name/],
  ])('stands in for one that %s, also in a second restore', async (_, odd, name, cause) => {
    const parent = await scratchFolder();
    const target = join(parent, 'out');
    const tree = { first: 'fine', ...odd, last: 'fine' };
    const files = Object.values(tree).filter(Boolean).length;
    for (const unchangedFiles of [0, files]) {
      const report = await restore(target, tree);
      expect(report).toMatchObject({ files, unchangedFiles, failed: [] });
      expect(report.renamed).toEqual([
        {
          path: expect.any(String),
          target: expect.any(String),
          cause: expect.stringMatching(cause),
        },
      ]);
      const texts = await textsIn(target);
      expect(Object.keys(texts)).toHaveLength(files);
      const path = Object.keys(texts).find((it) => texts[it] === 'odd');
      expect(path).toMatch(name);
      expect(report.renamed[0].target).toBe(join(target, path.split('/')[0]));
    }
    expect(await fs.readdir(parent)).toEqual(['out']);
  });

  test('spares what is in the way, and follows no link out of the target', async () => {
    const top = await scratchFolder();
    await writeTree(top, { 'out/a': 'local', 'out/b/in': 'local', 'elsewhere/': '' });
    await fs.symlink('../elsewhere', join(top, 'out/c'));
    const tree = { 'a/in': 'new', b: 'new', 'c/in': 'new' };
    const { renamed } = await restore(join(top, 'out'), tree, { overwrite: true });
    expect(renamed.map(({ path }) => path)).toEqual(['a', 'b', 'c']);
    expect(await textsIn(join(top, 'out'))).toMatchObject({ a: 'local', 'b/in': 'local' });
    expect(await fs.readdir(join(top, 'elsewhere'))).toEqual([]);
  });
});

describe('a folder that is there', () => {
  test('keeps its newer files that differ, unless they may be overwritten', async () => {
    const top = await scratchFolder();
    const local = { longer: 'my own', newer: 'mine', older: 'mine', same: 'ours', extra: 'mine' };
    await writeTree(top, local);
    await fs.utimes(join(top, 'older'), 1, 1);
    const tree = { longer: 'ours', newer: 'ours', older: 'ours', same: 'ours', 'sub/new': 'ours' };
    const report = await restore(top, tree);
    expect(report).toMatchObject({ files: 3, unchangedFiles: 1, needsOverwrite: true });
    expect(report.failed.map(({ path }) => path)).toEqual(['longer', 'newer']);
    expect(await textsIn(top)).toEqual({ ...local, older: 'ours', 'sub/new': 'ours' });
    expect((await fs.stat(join(top, 'same'))).mtime.getTime()).toBe(STORED_AT);

    expect(await restore(top, tree, { overwrite: true })).toMatchObject({ files: 5, failed: [] });
    expect(await textsIn(top)).toEqual({ ...tree, extra: 'mine' });
  });

  test('keeps a file that is saved during the download', async () => {
    const top = await scratchFolder();
    await writeTree(top, { plan: 'old' });
    await fs.utimes(join(top, 'plan'), 1, 1);
    async function* readAll() {
      await fs.writeFile(join(top, 'plan'), 'just saved');
      yield Buffer.from('stored');
    }
    const { failed } = await restore(top, { plan: 'stored' }, { readAll });
    expect(failed).toEqual([{ path: 'plan', cause: expect.stringContaining('changed during') }]);
    expect(await textsIn(top)).toEqual({ plan: 'just saved' });
  });
});

test.runIf(process.platform !== 'win32')(
  'a restore that is stopped keeps its finished files, and nothing private is open meanwhile',
  async () => {
    const target = join(await scratchFolder(), 'out');
    await fs.mkdir(target, { mode: 0o755 });
    const meta = { modified: STORED_AT, mode: 0o700 };
    const entries = [
      { type: 'folder', path: 'sub', ...meta },
      ...['sub/a', 'sub/b'].map((path) => ({ type: 'file', path, size: 2, ...meta })),
    ];
    const stop = new AbortController();
    const asked = [];
    const modes = [];
    async function* readAll(signal, files) {
      signal.throwIfAborted();
      asked.push(files.map(({ path }) => path));
      for (const { path } of files) {
        yield Buffer.from('x');
        for (const it of ['', ...(await fs.readdir(target, { recursive: true }))])
          modes.push((await fs.stat(join(target, it))).mode & 0o077);
        if (path === 'sub/b' && !stop.signal.aborted) {
          stop.abort(new Error('Cancelled.'));
          throw stop.signal.reason;
        }
        yield Buffer.from('y');
      }
    }
    const run = (signal) =>
      restoreFolder(
        target,
        {
          batches: [{ entries }],
          readAll: (files) => readAll(signal, files),
          findCopies: async (pairs) => new Set(pairs.values()),
        },
        { path: '', meta, signal },
      );
    await expect(run(stop.signal)).rejects.toThrow('Cancelled.');
    expect(await textsIn(target)).toEqual({ 'sub/a': 'xy' });
    expect(await run(new AbortController().signal)).toMatchObject({ files: 2, unchangedFiles: 1 });
    expect(asked.at(-1)).toEqual(['sub/b']);
    expect(new Set(modes)).toEqual(new Set([0]));
  },
);

describe('a file that cannot be read', () => {
  const tree = { a: 'fine', b: 'fine', c: 'lost', d: 'fine', e: '', f: 'lost', g: 'fine' };

  test('is left out, and no other', async () => {
    const target = join(await scratchFolder(), 'out');
    const { failed, renamed } = await restore(target, tree);
    expect([failed.map(({ path }) => path), renamed]).toEqual([['c', 'f'], []]);
    expect(await textsIn(target)).toEqual({ a: 'fine', b: 'fine', d: 'fine', e: '', g: 'fine' });
  });

  test('is the last to be tried if the providers have gone', async () => {
    const target = join(await scratchFolder(), 'out');
    const { failed } = await restore(target, tree, { isReachable: async () => false });
    expect(failed.map(({ path }) => path).join('')).toBe('bcdefg');
    expect(await textsIn(target)).toEqual({ a: 'fine' });
  });
});

test('a download is kept where its time cannot be set', async () => {
  const top = await scratchFolder();
  const handle = await fs.open(join(top, 'plan'), 'w');
  await handle.close();
  const refusal = Object.assign(new Error('EPERM'), { code: 'EPERM', errno: -1 });
  vi.spyOn(Object.getPrototypeOf(handle), 'utimes').mockRejectedValue(refusal);
  // Large enough to be written through a FileHandle.
  const plan = 'stored'.repeat(50_000);
  for (const target of [top, join(top, 'new')]) {
    const report = await restore(target, { plan }, { overwrite: true });
    expect(report).toMatchObject({ failed: [], metaFaults: ['operation not permitted'] });
    expect(await textsIn(target)).toEqual({ plan });
  }
});

test.each(['..\\up', 'C:', 'C:\\file', 'a/b:stream', 'NUL', 'com1.txt', '.. ', 'dot.'])(
  '%s is refused on Windows alone',
  (path) => {
    expect(() => pathInside('top', path, 'win32')).toThrow('Cannot restore');
    expect(pathInside('top', path, 'linux')).toBe(join('top', path));
  },
);

test('files are read stripe by stripe, and in each by offset', () => {
  const files = [file('a', 'A', 5), file('b', 'B', 0), file('c', 'A', 0), file('d', 'B', 1)];
  expect(inStorageOrder(files).map(({ path }) => path)).toEqual(['c', 'a', 'b', 'd']);
});
