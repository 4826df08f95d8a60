import { readFile, truncate, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { open } from 'lmdb';
import { expect, onTestFinished, test } from 'vitest';
import { MIB } from '../../web/engine/util/bytes.ts';
import { range } from '../../web/engine/util/lists.ts';
import { scratchFolder } from '../testing/scratch.ts';
import { LACKS_SMALL_DISK, smallDisk } from '../testing/small-disk.ts';
import { DiskCache } from './disk-cache.ts';
import { MemoryCache } from './memory-cache.ts';

const byte = (value: number) => Uint8Array.of(value);

test.each([
  ['on disk', async () => DiskCache.open(await scratchFolder(), 'vault')],
  ['in memory', async () => new MemoryCache()],
])('a cache %s scans and removes exactly the keys with a prefix', async (_, create) => {
  const cache = await create();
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
  await expect(failing).rejects.toThrow(/key size/i);
  await cache.close();
  const reopened = await DiskCache.open(folder, 'vault');
  expect(await reopened.scan('')).toEqual([['kept', byte(1)]]);
  await reopened.close();
});

/** Gives the cache's folder, and its file. */
async function filledCache(): Promise<[string, string]> {
  const folder = await scratchFolder();
  const cache = await DiskCache.open(folder, 'vault');
  await cache.write(range(0, 300).map((i) => [`key/${i}`, new Uint8Array(1000)]));
  await cache.close();
  return [folder, join(folder, 'vault', 'data.mdb')];
}

async function expectEmpty(folder: string): Promise<void> {
  const cache = await DiskCache.open(folder, 'vault');
  expect(await cache.scan('')).toEqual([]);
  await cache.close();
}

test.each([
  ['was cut short', (file: string) => truncate(file, 200_000)],
  ['is not LMDB’s', (file: string) => writeFile(file, new Uint8Array(200_000))],
])('a file that %s starts afresh', async (_, damage) => {
  const [folder, file] = await filledCache();
  await damage(file);
  await expectEmpty(folder);
});

test('damage that shows only in use fails that run, and no later one', async () => {
  const [folder, file] = await filledCache();
  const database = open({ path: dirname(file) });
  const { pageSize } = database.getStats() as { pageSize: number };
  await database.close();
  // All but the two pages that opening checks.
  await writeFile(file, (await readFile(file)).fill(0, 2 * pageSize));
  const cache = await DiskCache.open(folder, 'vault');
  await expect(cache.scan('')).rejects.toThrow('is damaged');
  await cache.close();
  await expectEmpty(folder);
});

test.skipIf(LACKS_SMALL_DISK)('a full disk is named, and kills no process', async () => {
  const folder = await smallDisk(MIB);
  const cache = await DiskCache.open(folder, 'vault');
  await expect(cache.write([['large', new Uint8Array(2 * MIB)]])).rejects.toThrow('The cache in');
  await cache.close();
  await expect(writeFile(join(folder, 'filler'), new Uint8Array(MIB))).rejects.toThrow('ENOSPC');
  await expect(DiskCache.open(folder, 'other')).rejects.toThrow('full');
});

test('reads and writes go on in their order while the file is mapped afresh', async () => {
  const cache = await DiskCache.open(await scratchFolder(), 'large');
  onTestFinished(() => cache.close());
  for (let round = 0; round < 3; round++) {
    const steps = range(0, 5).map((i) => [
      cache.write([['key', new Uint8Array(3_000_000).fill(i)]]),
      cache.read(['key']).then(([value]) => expect(value.at(-1)).toBe(i)),
    ]);
    await Promise.all(steps.flat());
  }
});
