import { truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../testing/scratch.ts';
import { DiskCache } from './disk-cache.ts';
import { MemoryCache } from './memory-cache.ts';

const byte = (value: number) => Uint8Array.of(value);

test.each([
  ['on disk', async () => DiskCache.open(await scratchFolder(), 'vault')],
  ['in memory', async () => new MemoryCache()],
])('a cache %s scans and removes exactly the keys with a prefix', async (_, open) => {
  const cache = await open();
  await cache.write(['a', 'a/', 'a/1', 'a/~', 'a0', 'b/1'].map((key, i) => [key, byte(i)]));
  expect(await cache.scan('a/')).toEqual([
    ['a/', byte(1)],
    ['a/1', byte(2)],
    ['a/~', byte(3)],
  ]);
  await cache.remove(['a/', 'b']);
  expect((await cache.scan('')).map(([key]) => key)).toEqual(['a', 'a0']);
  await cache.close();
});

test('a write that fails stores nothing, and one that succeeds outlasts the cache', async () => {
  const folder = await scratchFolder();
  const cache = await DiskCache.open(folder, 'vault');
  await cache.write([['kept', byte(1)]]);
  const failing = cache.write([
    ['lost', byte(2)],
    ['too long'.repeat(1000), byte(3)],
  ]);
  await expect(failing).rejects.toThrow();
  await cache.close();
  const reopened = await DiskCache.open(folder, 'vault');
  expect(await reopened.scan('')).toEqual([['kept', byte(1)]]);
  await reopened.close();
});

test('a file that was cut short starts afresh', async () => {
  const folder = await scratchFolder();
  const cache = await DiskCache.open(folder, 'vault');
  await cache.write([['large', new Uint8Array(1_000_000)]]);
  await cache.close();
  await truncate(join(folder, 'vault', 'data.mdb'), 100_000);
  const reopened = await DiskCache.open(folder, 'vault');
  expect(await reopened.scan('')).toEqual([]);
  await reopened.close();
});
