import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { FileEntry } from '../../../../web/src/engine/index.ts';
import { inStorageOrder } from '../../../../web/src/engine/vault/download.ts';
import { scratchFolder } from '../../testing/scratch.ts';
import { restoreFolder } from './restore-folder.ts';
import { pathInside } from './safe-path.ts';

function file(path: string, stripe = 'A', offset = 0): FileEntry {
  const extents = [{ stripe, offset, length: 1 }];
  return {
    type: 'file',
    name: path,
    path,
    size: 1,
    modified: 0,
    extents,
    earlier: [],
    records: [],
  };
}

test.each([
  ['climbs out', ['fine', '../escaped'], /cannot give a file the name "\.\."/],
  ['starts with a slash', ['fine', '/escaped'], /cannot give a file the name ""/],
  ['is too long for the disk', ['fine', 'x'.repeat(256)], /name too long/],
  // Unpaired surrogates, which a browser can store, all become U+FFFD on disk.
  ['would merge with another', ['\ud800', '\ud801'], /another stored name for the same/],
])('a name that %s fails the restore, and nothing is left', async (_, paths, message) => {
  const parent = await scratchFolder();
  const stored = {
    path: '',
    entries: paths.map((path) => file(path)),
    async *readAll() {
      yield new Uint8Array(paths.length);
    },
  };
  const restoring = restoreFolder(join(parent, 'out'), stored, new AbortController().signal);
  await expect(restoring).rejects.toThrow(message);
  expect(await readdir(parent)).toEqual([]);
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
