import { expect, test } from 'vitest';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { collect, seededBytes, store } from '../../testing/rig.ts';
import { ProviderError } from '../errors.ts';
import { decodePackHead } from '../format/index.ts';
import { thumbnailOf } from './thumbnails.ts';

const FILE = { providers: [...'abc'].map(configOf) };
const TAKEN = '2024-05-01T12:30:00';
const small = (name: string) => ({ bytes: Uint8Array.from(seededBytes(900, name)), taken: TAKEN });
const attach = (vault, files, seed = '') =>
  vault.thumbnails.save(files.map((file) => [file, small(file.name + seed)]));

function damage(world, stripe: string, provider: string) {
  for (const name of world.names(provider, 'packs')) {
    const pack = world.objectsAt(provider).get(name);
    if (decodePackHead(pack).stripeId === stripe) pack[pack.length - 1] ^= 1;
  }
}

async function start(tuning = {}) {
  const world = new MemoryWorld();
  const vault = await world.create(FILE, { k: 2, r: 1, tuning });
  await store(vault, { 'album/a': 'first', 'album/b': 'second', 'album/c': 'third' });
  const files = await vault.list({ path: 'album' });
  /** As a new device. */
  const expectThumbnail = async (path: string, seed: string) => {
    const other = await world.open(FILE);
    const file = await other.get(path);
    expect(thumbnailOf(file)).toEqual({ size: 900, taken: TAKEN });
    expect(await other.thumbnails.read([file])).toEqual([small(seed).bytes]);
  };
  const stripe = async () => (await vault.get('album/a')).attachments.thumbnail.extents[0].stripe;
  return { world, vault, files, expectThumbnail, stripe };
}

test.each([64, 1])('they live and die with their files, with a tail of %i', async (tailRecords) => {
  const { world, vault, files, expectThumbnail } = await start({ tailRecords });
  const [changes, usage] = [await vault.history.list(), await vault.usage()];
  expect(await attach(vault, files)).toBe(true);
  expect(world.names('a', 'packs')).toHaveLength(2);
  expect(await vault.list({ path: 'album' })).toMatchObject(files);
  expect((await vault.history.list()).map(({ id }) => id)).toEqual(changes.map(({ id }) => id));
  expect((await vault.usage()).logicalBytes).toBe(usage.logicalBytes + 2700);
  expect((await vault.usage()).space).toMatchObject({ files: usage.space.files, thumbnails: 4050 });

  await vault.copy([{ from: 'album/a', to: 'copy' }]);
  await vault.move([{ from: 'album/b', to: 'moved' }]);
  await vault.trash.add([await vault.get('album/a')]);
  await vault.trash.restore(await vault.trash.list());
  await expectThumbnail('copy', 'a');
  await expectThumbnail('moved', 'b');
  await expectThumbnail('album/a', 'a');

  const before = await vault.history.at((await vault.history.list())[0].id);
  await vault.remove(await vault.get('album'));
  await vault.gc();
  await vault.history.restore(before, [await before.get('album/c')]);
  for (const path of ['copy', 'moved']) await vault.remove(await vault.get(path));
  expect(await vault.gc({ now: true })).toMatchObject({ repackedStripes: 2, left: [] });
  await expectThumbnail('album/c', 'c');
  expect(await vault.verify()).toMatchObject({ verdict: 'sound' });

  await vault.remove(await vault.get('album'));
  await vault.gc({ now: true });
  expect(world.names('a', 'packs')).toEqual([]);
});

test.each([64, 1])('they undo nothing that another device does meanwhile (%i)', async (tail) => {
  const { world, vault, files } = await start({ tailRecords: tail });
  const other = await world.open(FILE, { tuning: { tailRecords: tail } });
  await store(other, { 'album/a': 'newer' });
  await other.remove(await other.get('album/b'));
  await other.move([{ from: 'album/c', to: 'moved' }]);
  expect(await attach(vault, files)).toBe(true);

  const fresh = await world.open(FILE);
  const [only, ...others] = await fresh.list({ path: 'album' });
  expect(others).toEqual([]);
  expect(String(await collect(fresh.read(only)))).toBe('newer');
  expect([only, ...only.earlier].map((it) => thumbnailOf(it)?.size)).toEqual([undefined, 900]);
  expect(await fresh.verify()).toMatchObject({ verdict: 'sound' });
  for (const entry of await fresh.list()) await fresh.remove(entry);
  await fresh.gc({ now: true });
  expect(world.names('a', 'packs')).toEqual([]);
  expect(await (await world.open(FILE)).list()).toEqual([]);
});

test.each(['missing', 'damaged'])(
  'nothing is harmed when they are %s beyond repair',
  async (how) => {
    const { world, vault, files, stripe, expectThumbnail } = await start();
    await attach(vault, files);
    const id = await stripe();
    if (how === 'missing') world.hidePacks(id, ['a', 'b']);
    else for (const provider of 'ab') damage(world, id, provider);
    const other = await world.open(FILE);
    const file = await other.get('album/a');
    expect(await other.thumbnails.read([file])).toEqual([undefined]);
    expect(other.problems).toEqual([]);
    for (const depth of ['quick', 'known', 'full'])
      expect(await other.verify({ depth }), depth).toMatchObject({ verdict: 'sound', survives: 1 });
    expect(await other.survival()).toMatchObject({ survives: 1, isWeakened: false });
    expect(await other.repair()).toMatchObject({ remaining: [], lostFiles: [] });
    for (const name of 'bc') await other.remove(await other.get(`album/${name}`));
    expect(await other.gc({ now: true })).toMatchObject({ left: [], unreadableStripes: 0 });

    await attach(other, [file], ' again');
    await other.gc();
    await expectThumbnail('album/a', 'a again');
    expect(world.names('c', 'packs')).toHaveLength(2);
  },
);

test.each([true, false])(
  'a repair clears what was known of those that are lost since (quick: %s)',
  async (quick) => {
    const { world, vault, files, stripe } = await start();
    await attach(vault, files);
    damage(world, await stripe(), 'a');
    expect(await vault.verify({ depth: 'quick' })).toMatchObject({ verdict: 'damaged' });
    damage(world, await stripe(), 'b');
    expect(await vault.repair({ quick })).toMatchObject({ remaining: [], lostFiles: [] });
    for (const device of [vault, await world.open(FILE)]) {
      for (const depth of ['known', 'quick'])
        expect(await device.verify({ depth }), depth).toMatchObject({ verdict: 'sound' });
    }
  },
);

test('they are repaired while they can be, and a lost one does not keep a provider', async () => {
  const { world, vault, files, stripe, expectThumbnail } = await start();
  await attach(vault, files);
  world.hidePacks(await stripe(), ['a']);
  expect(await vault.survival()).toMatchObject({ survives: 1 });
  expect(await vault.repair()).toMatchObject({ repaired: { packs: 1 }, remaining: [] });
  await expectThumbnail('album/a', 'a');
  world.hidePacks(await stripe(), ['a', 'b']);
  const report = await vault.changeProviders({ retire: 'c', add: configOf('d') });
  expect(report).toMatchObject({ remaining: [], lostFiles: [] });
});

test('none is stored without the right to write, or while a provider is away', async () => {
  const { world, vault, files } = await start();
  await vault.settled();
  const held = () => [...'abc'].map((it) => world.names(it, ''));
  const before = held();
  world.beforeChange = async () => {
    throw new ProviderError('permanent', 'it refuses to write');
  };
  expect(await attach(vault, files)).toBe(false);
  expect(vault.providers.map(({ fault }) => fault)).toEqual([undefined, undefined, undefined]);
  world.beforeChange = async () => {};
  world.down.add('c');
  await vault.refresh();
  expect(await attach(vault, files)).toBe(false);
  expect(held()).toEqual(before);
});

test('a malformed date or length counts as absent', () => {
  const thumbnail = { size: 0, extents: [], taken: '2024-13-45T00:00:00', seconds: '<b>' };
  expect(thumbnailOf({ attachments: { thumbnail } })).toEqual({ size: 0 });
});

test('recoding takes them along, and a lost one does not hold it up', async () => {
  const { world, vault, files, expectThumbnail, stripe } = await start();
  await attach(vault, files.slice(0, 1));
  await attach(vault, files.slice(1));
  world.hidePacks(await stripe(), [...'abc']);
  expect((await vault.recode({ path: 'album', scheme: 'aont-rs' })).remaining).toEqual([]);
  const { thumbnail } = (await vault.get('album/b')).attachments;
  expect((await vault.codingOf(thumbnail)).scheme).toBe('aont-rs');
  await expectThumbnail('album/b', 'b');
});
