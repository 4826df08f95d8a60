import { expect, test } from 'vitest';
import { gcAfterWindow } from '../../testing/drive.ts';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { digest, fetchFile, seededBytes, store } from '../../testing/rig.ts';
import { ProviderError } from '../errors.ts';
import { SCHEMES } from '../schemes/registry.ts';
import { KIB } from '../util/bytes.ts';

const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const FILE = { providers: NAMES.map(configOf) };

/** Leaves a stripe of which `name` takes under a half. Gives that file's bytes. */
async function storeBesideGarbage(vault, name, options = {}, kib = 30) {
  const bytes = seededBytes(kib * KIB + name.length);
  await store(vault, { large: seededBytes(3 * bytes.length), [name]: bytes }, options);
  await vault.remove(await vault.get('large'));
  return bytes;
}

test.each(SCHEMES.map(({ id }) => id))('%s repacks', async (scheme) => {
  const world = new MemoryWorld();
  const vault = await world.create(FILE);
  const bytes = await storeBesideGarbage(vault, 'kept', { scheme, allowBaseline: true }, 300);
  const before = (await vault.usage()).heldBytes;
  expect(await gcAfterWindow(vault)).toMatchObject({
    repackedStripes: 1,
    deletedPacks: 6,
    left: [],
  });
  expect((await vault.usage()).heldBytes).toBeLessThan(0.5 * before);
  world.down = new Set(['a', 'd']);
  expect(digest(await fetchFile(await world.open(FILE), 'kept'))).toBe(digest(bytes));
});

test.each(['aes-rs', 'caont-rs', 'lamassu'])(
  'a %s stripe that cannot be read is left, and the rest of its group is repacked',
  async (scheme) => {
    const world = new MemoryWorld();
    const vault = await world.create(FILE);
    const files = {};
    for (const name of ['a', 'bb', 'ccc']) {
      files[name] = await storeBesideGarbage(vault, name, { scheme }, 100);
    }
    const { stripe } = (await vault.get('bb')).extents[0];
    const restore = world.hidePacks(stripe, NAMES.slice(0, 3));
    expect(await gcAfterWindow(vault)).toMatchObject({
      repackedStripes: 2,
      unreadableStripes: 1,
      left: [expect.stringMatching(/stripe cannot be read.*Verify/)],
    });
    restore();
    const other = await world.open(FILE);
    for (const [name, bytes] of Object.entries(files)) {
      expect(digest(await fetchFile(other, name))).toBe(digest(bytes));
    }
  },
);

test('a coding that cannot be stored now does not hold up another', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(FILE);
  await storeBesideGarbage(vault, 'on six');
  await storeBesideGarbage(vault, 'on three', { k: 2, r: 1 });
  world.down = new Set(['f']);
  const { repackedStripes, left } = await gcAfterWindow(vault);
  expect(repackedStripes).toBe(1);
  expect(left).toContainEqual(expect.stringMatching(/not repacked.*not reachable/));
});

test('where nothing may be deleted, it says so and adds no copies', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(FILE);
  await storeBesideGarbage(vault, 'kept');
  const before = world.names('a', 'packs');
  world.beforeChange = async (_, verb) => {
    if (verb === 'delete') throw new ProviderError('permanent', 'it is append-only');
  };
  const { left, repackedStripes } = await gcAfterWindow(vault);
  expect(left).toEqual(NAMES.map(() => expect.stringMatching(/remain at .*: it is append-only/)));
  expect([repackedStripes, world.names('a', 'packs')]).toEqual([0, before]);
});
