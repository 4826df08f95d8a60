import { expect, test } from 'vitest';
import { MemoryCache } from '../../../server/platform/memory-cache.ts';
import { contentsOf } from '../../testing/drive.ts';
import { catalogOf } from '../../testing/forger.ts';
import { configOf, lastingCache, MemoryWorld } from '../../testing/memory-world.ts';
import { store } from '../../testing/rig.ts';
import { range } from '../util/lists.ts';
import { SnapshotMaker } from './snapshot-maker.ts';

const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const [THREE, FOUR, SIX] = [3, 4, 6].map((n) => ({ providers: NAMES.slice(0, n).map(configOf) }));
const tuning = { tailRecords: 1 };

/** A vault that makes a snapshot after every change, and a backup of it with these files. */
async function backUp(providers, files, options = {}) {
  const world = new MemoryWorld();
  const vault = await world.create(providers, { tuning, ...options });
  await store(vault, files);
  await vault.settled();
  return { world, vault, backup: world.copy() };
}

test('a snapshot whose newest file is lost hides none of its other files', async () => {
  const { world, vault, backup } = await backUp(SIX, { old: 'old' });
  await store(vault, { strong: 'strong' });
  await store(vault, { weak: 'weak' }, { k: 5, r: 1 });
  await vault.settled();
  world.restore(backup, ['a', 'b']);
  const device = await world.open(SIX);
  await device.verify();
  expect(await contentsOf(device)).toEqual({ old: 'old', strong: 'strong' });
  await device.gc({ acceptLoss: true, now: true });
  expect(await contentsOf(await world.open(SIX))).toEqual({ old: 'old', strong: 'strong' });
});

test.each([
  ['three providers', ['c']],
  ['a cache', NAMES.slice(2)],
])('a snapshot hides no older file, though a newer is left at %s', async (_, halfwayBack) => {
  const world = new MemoryWorld();
  const cache = lastingCache();
  const vault = await world.create(SIX, { cache, tuning });
  const backupAfter = async (files, coding) => {
    await store(vault, files, coding);
    await vault.settled();
    return world.copy();
  };
  const oldest = await backupAfter({ file: 'first' });
  const middle = await backupAfter({ file: 'second' }, { k: 5, r: 1 });
  await backupAfter({ newest: 'newest' });
  world.restore(oldest, ['a', 'b']);
  world.restore(middle, halfwayBack);
  for (const device of [await world.open(SIX, { cache }), await world.open(SIX)]) {
    await device.verify();
    expect(await contentsOf(device)).toEqual({ file: 'first' });
  }
});

test('a lost snapshot stays aside once another has replaced the records before it', async () => {
  const { world, vault, backup } = await backUp(SIX, { file: 'first' });
  await store(vault, { file: 'second' });
  await vault.gc({ now: true });
  await vault.settled();
  world.restore(backup, NAMES.slice(0, 5));
  world.down.add('f');
  const device = await world.open(SIX, { tuning });
  for (const _ of range(0, 6)) await device.setCoding({});
  await device.gc({ now: true });
  await device.settled();
  world.down.clear();
  expect(await contentsOf(await world.open(SIX))).toEqual({ file: 'first' });
});

test('a snapshot that only a cache has gives way to one that the providers have', async () => {
  const cache = lastingCache();
  const { world, vault, backup } = await backUp(SIX, { file: 'first' }, { cache });
  await vault.remove(await vault.get('file'));
  await vault.close();
  world.restore(backup, NAMES);
  const other = await world.open(SIX, { tuning });
  for (const name of ['a', 'b', 'c']) await store(other, { [name]: name });
  await other.settled();
  expect(await contentsOf(await world.open(SIX, { cache }))).toEqual(await contentsOf(other));
});

test('accepting a loss while a provider is silent gives up no file that can be read', async () => {
  const { world, vault, backup } = await backUp(FOUR, { old: 'old' }, { k: 2, r: 1 });
  await store(vault, { empty: '', lost: 'lost' });
  await vault.settled();
  world.restore(backup, ['a', 'b']);
  world.down.add('d');
  await (await world.open(FOUR)).gc({ acceptLoss: true });
  expect(await contentsOf(await world.open(FOUR))).toEqual({ old: 'old', empty: '' });
});

test('a repair spreads nothing from its cache while a snapshot may be lost', async () => {
  const files = { kept: 'kept', removed: 'removed' };
  const { world, vault, backup } = await backUp(THREE, files, { k: 2, r: 1 });
  world.down.add('c');
  await vault.remove(await vault.get('removed'));
  await vault.settled();
  world.restore(backup, ['a', 'b']);
  await expect(vault.repair()).rejects.toThrow('lack the latest catalog');
  expect(world.names('a', 'records')).toEqual(backup.names('a', 'records'));
  world.down.clear();
  expect((await (await world.open(THREE)).gc()).left).toEqual([]);
});

test('nothing is built on a snapshot that few have, while too few answer for its witness', async () => {
  const { world, vault, backup } = await backUp(FOUR, { old: 'old' }, { k: 2, r: 2 });
  world.down.add('d');
  await store(vault, { later: 'later' });
  await vault.settled();
  world.restore(backup, ['a', 'b']);
  const device = await world.open(FOUR);
  await expect(device.remove(await device.get('old'))).rejects.toThrow('lack the latest catalog');
  world.down.clear();
  await device.refresh();
  await device.remove(await device.get('old'));
  expect(await contentsOf(await world.open(FOUR))).toEqual({});
});

test.each(['unseen', 'seen'])(
  'a removal holds after a snapshot that came after a lost record, %s by its proposal',
  async (how) => {
    const world = new MemoryWorld();
    const cache = new MemoryCache();
    const other = await world.create(SIX);
    await store(other, { kept: 'kept', removed: 'removed' });
    const backup = world.copy();
    const vault = await world.open(SIX, { cache });
    const maker = new SnapshotMaker(catalogOf(cache), () => 4);
    const publish = maker.publish.bind(maker);
    maker.publish = async (...args) => {
      await store(other, { weak: 'weak' }, { k: 5, r: 1 });
      if (how === 'seen') await vault.refresh();
      return publish(...args);
    };
    expect(await maker.make(new AbortController().signal)).toBe(true);
    await vault.settled();
    world.restore(backup, ['a', 'b']);
    const device = await world.open(SIX);
    await device.remove(await device.get('removed'));
    await device.verify();
    const fresh = await world.open(SIX);
    expect(await contentsOf(fresh)).toEqual({ kept: 'kept' });
    const [{ id }] = await fresh.history.list();
    expect((await (await fresh.history.at(id)).get('kept')).size).toBe(4);
    await device.gc({ acceptLoss: true });
    expect(await contentsOf(await world.open(SIX))).toEqual({ kept: 'kept' });
  },
);

test('two copies give a file that the older has missed, and the newer has in a snapshot', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(THREE, { k: 2, r: 1, tuning: { tailRecords: 8 } });
  await store(vault, { first: 'first' });
  await vault.settled();
  const before = world.names('a', 'records');
  await store(vault, { missed: 'missed' });
  await vault.settled();
  const backup = world.copy();
  for (const name of backup.names('a', 'records'))
    if (!before.includes(name)) backup.objectsAt('a').delete(name);
  for (const i of range(0, 3)) await store(vault, { [`new${i}`]: 'x'.repeat(i + 1) });
  await vault.settled();
  world.restore(backup, ['a']);
  const copies = await world.open({ providers: SIX.providers.slice(0, 2) }, { fromCopies: true });
  expect(await contentsOf(copies)).toEqual({ first: 'first', missed: 'missed' });
});
