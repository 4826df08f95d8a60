import { expect, test } from 'vitest';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { digest, fetchFile, seededBytes, store } from '../../testing/rig.ts';
import { ProviderError } from '../errors.ts';
import { LIST_ENTRY_BYTES } from '../transfer/stripe.ts';
import { KIB, range } from '../util/index.ts';

const FILE = { providers: [...'abc'].map(configOf) };
const CODING = { k: 2, r: 1 };

async function start() {
  const world = new MemoryWorld();
  const vault = await world.create(FILE, CODING);
  const files = {};
  const put = async (amount: number, options = {}) => {
    for (const _ of range(0, amount)) {
      const i = Object.keys(files).length;
      files[`file-${i}`] = seededBytes(100 + i);
      await store(vault, { [`file-${i}`]: files[`file-${i}`] }, options);
    }
  };
  const expectReadable = async () => {
    const other = await world.open(FILE);
    for (const [name, bytes] of Object.entries(files))
      expect(digest(await fetchFile(other, name))).toBe(digest(bytes));
  };
  return { world, vault, put, expectReadable };
}

test('tiny stripes are merged once there are many, and the result is then left alone', async () => {
  const { world, vault, put, expectReadable } = await start();
  await put(15);
  expect(await vault.gc()).toMatchObject({ repackedStripes: 0 });
  await put(5);
  expect(await vault.gc()).toMatchObject({ repackedStripes: 20, deletedPacks: 60, left: [] });
  const merged = world.names('a', 'packs');
  expect(merged).toHaveLength(1);
  expect(await vault.gc()).toMatchObject({ repackedStripes: 0, deletedPacks: 0 });
  await put(16);
  expect(await vault.gc()).toMatchObject({ repackedStripes: 16, left: [] });
  expect(world.names('a', 'packs')).toEqual(expect.arrayContaining(merged));
  expect(await vault.verify({ depth: 'quick' })).toMatchObject({ verdict: 'sound', stripes: 2 });
  await expectReadable();
});

test('deduplicated stripes merge too, but not where nothing may be deleted', async () => {
  const { world, vault, put, expectReadable } = await start();
  await put(16, { scheme: 'caont-rs' });
  world.beforeChange = async (_, verb) => {
    if (verb === 'delete') throw new ProviderError('permanent', 'it is append-only');
  };
  expect(await vault.gc()).toMatchObject({ repackedStripes: 0, left: [] });
  world.beforeChange = async () => {};
  expect(await vault.gc()).toMatchObject({ repackedStripes: 16, left: [] });
  await expectReadable();
});

test('erasing copies no byte of a removed file, however small its gap', async () => {
  const { vault } = await start();
  const [first, last] = [seededBytes(100 * KIB), seededBytes(101 * KIB)];
  await store(vault, { a: first, b: 'secret', c: last });
  const { offset } = (await vault.get('b')).extents[0];
  expect(offset).toBe(first.length);
  await vault.remove(await vault.get('b'));
  expect(await vault.gc({ now: true })).toMatchObject({ repackedStripes: 1, left: [] });
  let stored = 0;
  await vault.verify({ onProgress: ({ totalBytes }) => (stored = Math.max(stored, totalBytes)) });
  expect((stored - first.length - last.length) / LIST_ENTRY_BYTES).toBeOneOf(range(2, 9));
  expect(digest(await fetchFile(vault, 'c'))).toBe(digest(last));
});
