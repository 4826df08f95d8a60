import { describe, expect, test } from 'vitest';
import { MemoryCache } from '../../../server/platform/memory-cache.ts';
import { contentsOf } from '../../testing/drive.ts';
import { catalogOf } from '../../testing/forger.ts';
import { configOf, lastingCache, MemoryWorld } from '../../testing/memory-world.ts';
import { fetchFile, seededBytes, store } from '../../testing/rig.ts';
import { IS_SOAK } from '../../testing/soak.ts';
import { range } from '../util/lists.ts';
import { isSegment } from './record.ts';
import { SnapshotMaker } from './snapshot-maker.ts';

const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const SIX = { providers: NAMES.map(configOf) };
const OLD = { kept: 'kept', edited: 'first', 'removed/deep/file': 'removed' };
const SNAPSHOTS = { with: { tailRecords: 6 }, without: { tailRecords: 1000 } };

/** A 4+2 vault, a backup of all its providers, and the changes that its device made after that. */
async function startHistory(tuning, { snapshotFirst = false } = {}) {
  const world = new MemoryWorld();
  const cache = new MemoryCache();
  const options = { tuning };
  const vault = await world.create(SIX, { ...options, cache });
  await store(vault, OLD);
  if (snapshotFirst) for (const _ of range(0, 8)) await vault.setCoding({});
  const backup = world.copy();
  await vault.remove(await vault.get('removed'));
  await store(vault, { edited: 'second' });
  for (const i of range(0, 5)) await store(vault, { [`new${i}`]: `new ${i}` });
  await contentsOf(vault);
  return {
    world,
    vault,
    backup,
    fresh: (file = SIX, more = {}) => world.open(file, { ...options, ...more }),
    again: () => world.open(SIX, { ...options, cache }),
  };
}

test('a snapshot whose newest file is lost hides none of its other files', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(SIX, { tuning: { tailRecords: 1 } });
  await store(vault, { old: 'old' });
  await vault.settled();
  const backup = world.copy();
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
  const vault = await world.create(SIX, { cache, tuning: { tailRecords: 1 } });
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
  const world = new MemoryWorld();
  const options = { tuning: { tailRecords: 1 } };
  const vault = await world.create(SIX, options);
  await store(vault, { file: 'first' });
  await vault.settled();
  const backup = world.copy();
  await store(vault, { file: 'second' });
  await vault.gc({ now: true });
  await vault.settled();
  world.restore(backup, NAMES.slice(0, 5));
  world.down.add('f');
  const device = await world.open(SIX, options);
  for (const _ of range(0, 6)) await device.setCoding({});
  await device.gc({ now: true });
  await device.settled();
  world.down.clear();
  expect(await contentsOf(await world.open(SIX))).toEqual({ file: 'first' });
});

test('a snapshot that only a cache has gives way to one that the providers have', async () => {
  const world = new MemoryWorld();
  const [cache, tuning] = [lastingCache(), { tailRecords: 1 }];
  const vault = await world.create(SIX, { cache, tuning });
  await store(vault, { file: 'first' });
  await vault.settled();
  const backup = world.copy();
  await vault.remove(await vault.get('file'));
  await vault.close();
  world.restore(backup, NAMES);
  const other = await world.open(SIX, { tuning });
  for (const name of ['a', 'b', 'c']) await store(other, { [name]: name });
  await other.settled();
  expect(await contentsOf(await world.open(SIX, { cache }))).toEqual(await contentsOf(other));
});

test('accepting a loss while a provider is silent gives up no file that can be read', async () => {
  const world = new MemoryWorld();
  const four = { providers: SIX.providers.slice(0, 4) };
  const vault = await world.create(four, { k: 2, r: 1, tuning: { tailRecords: 1 } });
  await store(vault, { old: 'old' });
  await vault.settled();
  const backup = world.copy();
  await store(vault, { empty: '', lost: 'lost' });
  await vault.settled();
  world.restore(backup, ['a', 'b']);
  world.down.add('d');
  await (await world.open(four)).gc({ acceptLoss: true });
  expect(await contentsOf(await world.open(four))).toEqual({ old: 'old', empty: '' });
});

test('a repair spreads nothing from its cache while a snapshot may be lost', async () => {
  const world = new MemoryWorld();
  const three = { providers: SIX.providers.slice(0, 3) };
  const vault = await world.create(three, { k: 2, r: 1, tuning: { tailRecords: 1 } });
  await store(vault, { kept: 'kept', removed: 'removed' });
  await vault.settled();
  const backup = world.copy();
  world.down.add('c');
  await vault.remove(await vault.get('removed'));
  await vault.settled();
  world.restore(backup, ['a', 'b']);
  await expect(vault.repair()).rejects.toThrow('lack the latest catalog');
  expect(world.names('a', 'records')).toEqual(backup.names('a', 'records'));
  world.down.clear();
  expect((await (await world.open(three)).gc()).left).toEqual([]);
});

test('nothing is built on a snapshot that few have, while too few answer for its witness', async () => {
  const world = new MemoryWorld();
  const four = { providers: SIX.providers.slice(0, 4) };
  const vault = await world.create(four, { k: 2, r: 2, tuning: { tailRecords: 1 } });
  await store(vault, { old: 'old' });
  await vault.settled();
  const backup = world.copy();
  world.down.add('d');
  await store(vault, { later: 'later' });
  await vault.settled();
  world.restore(backup, ['a', 'b']);
  const device = await world.open(four);
  await expect(device.remove(await device.get('old'))).rejects.toThrow('lack the latest catalog');
  world.down.clear();
  await device.refresh();
  await device.remove(await device.get('old'));
  expect(await contentsOf(await world.open(four))).toEqual({});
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
  const three = { providers: SIX.providers.slice(0, 3) };
  const vault = await world.create(three, { k: 2, r: 1, tuning: { tailRecords: 8 } });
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

test('an upload does not skip a file that only a doubted record has', async () => {
  const { world, vault, backup, fresh, again } = await startHistory(SNAPSHOTS.without);
  await store(vault, { empty: '' });
  await vault.settled();
  world.restore(backup, NAMES.slice(0, 5));
  const device = await again();
  expect(await contentsOf(device)).toEqual({ ...OLD, empty: '' });
  await store(device, { empty: '' });
  world.down.add('f');
  expect(await contentsOf(await fresh())).toEqual({ ...OLD, empty: '' });
});

describe.each([
  ...(IS_SOAK ? [['a first snapshot', SNAPSHOTS.with, false]] : []),
  ['a later snapshot', SNAPSHOTS.with, true],
  ['no snapshot', SNAPSHOTS.without, false],
])('with %s since the backup', (_, tuning, snapshotFirst) => {
  const start = () => startHistory(tuning, { snapshotFirst });

  test.each(['stays open', 'opens again'])(
    'all providers go back, and a device that %s carries on from what they hold',
    async (how) => {
      const { world, vault, backup, fresh, again } = await start();
      world.restore(backup, NAMES);
      const device = how === 'stays open' ? vault : await again();
      await store(device, { after: 'after' });
      expect(device.rollback).toMatchObject({
        isSetAside: false,
        files: ['edited', 'new0', 'new1', 'new2', 'new3', 'new4'],
      });
      expect(device.problems).toMatchObject([{ kind: 'rollback', message: /gone back in time/ }]);
      expect((await device.repair()).remaining).toEqual([]);
      await device.gc();
      for (const it of [device, await fresh()]) {
        expect(await contentsOf(it)).toEqual({ ...OLD, after: 'after' });
      }
      expect((await again()).rollback.files).toContain('new0');
      await device.dismissRollback();
      expect((await again()).rollback).toBeUndefined();
    },
  );

  test.each(IS_SOAK ? [3, 4, 5] : [snapshotFirst ? 5 : 3])(
    '%i providers go back, and nothing that k hold is hidden',
    async (count) => {
      const { world, backup, fresh, again } = await start();
      const latest = world.copy();
      world.restore(backup, NAMES.slice(0, count));
      for (const device of [await again(), await fresh()]) {
        expect(await contentsOf(device)).toEqual(OLD);
        expect(device.rollback).toMatchObject({ isSetAside: true });
        await device.repair();
        await expect(device.gc()).rejects.toThrow(/went back in time.*--accept-loss/);
      }
      const forward = world.copy();
      forward.restore(latest, NAMES.slice(0, count));
      expect(await contentsOf(await forward.open(SIX))).toMatchObject({ new4: 'new 4' });

      const device = await again();
      await store(device, { edited: 'third' });
      await device.gc({ acceptLoss: true });
      expect(device.rollback).toBeUndefined();
      expect((await device.repair()).remaining).toEqual([]);
      world.down = new Set(NAMES.slice(4));
      const other = await fresh();
      expect(await contentsOf(other)).toEqual({ ...OLD, edited: 'third<first' });
      expect(other.problems).toEqual([]);
    },
  );

  test('r providers go back, and nothing is lost or doubted', async () => {
    const { world, vault, backup, fresh } = await start();
    const contents = await contentsOf(vault);
    world.restore(backup, ['a', 'b']);
    const other = await fresh();
    expect(await contentsOf(other)).toEqual(contents);
    expect(other.rollback).toBeUndefined();
    expect((await other.repair()).remaining).toEqual([]);
    world.down = new Set(['e', 'f']);
    expect(await contentsOf(await fresh())).toEqual(contents);
  });

  test('four copies of two ages give every file that all four hold', async () => {
    const { world, backup, fresh } = await start();
    world.restore(backup, ['a', 'b']);
    const copies = await fresh({ providers: SIX.providers.slice(0, 4) }, { fromCopies: true });
    expect(await contentsOf(copies)).toEqual(OLD);
  });

  test('the notice ends when the providers come forward again', async () => {
    const { world, vault, backup } = await start();
    const latest = world.copy();
    const contents = await contentsOf(vault);
    for (const names of [NAMES, NAMES.slice(0, 4)]) {
      world.restore(backup, names);
      await vault.refresh();
      expect(vault.rollback).toBeDefined();
      world.restore(latest, NAMES);
      await vault.refresh();
      expect(vault.rollback).toBeUndefined();
      expect(await contentsOf(vault)).toEqual(contents);
    }
  });
});

/**
 * As a device did that trusted its cache: every later record is put back, with none of the packs.
 */
function restoreAndSpreadRecords(world, backup) {
  const latest = world.copy();
  world.restore(backup, NAMES);
  for (const provider of NAMES) {
    for (const name of latest.names(provider, 'records')) {
      world.objectsAt(provider).set(name, latest.objectsAt(provider).get(name));
    }
  }
}

describe('a vault whose lost records were spread from a cache', () => {
  test('opens again, and keeps what was restored until the loss is accepted', async () => {
    const { world, backup, fresh, again } = await startHistory(SNAPSHOTS.with);
    restoreAndSpreadRecords(world, backup);
    for (const device of [await fresh(), await again()]) {
      expect(await contentsOf(device)).toEqual(OLD);
      await expect(device.gc()).rejects.toThrow(/--accept-loss/);
    }
    await (await fresh()).gc({ acceptLoss: true });
    for (const device of [await fresh(), await again()]) {
      expect(await contentsOf(device)).toEqual(OLD);
      expect(device.problems).toEqual([]);
    }
  });

  test('reads a repacked file from where it was before', async () => {
    const world = new MemoryWorld();
    const vault = await world.create(SIX);
    await store(vault, { large: seededBytes(900_000), small: 'small' });
    const backup = world.copy();
    await vault.remove(await vault.get('large'));
    expect((await vault.gc({ now: true })).repackedStripes).toBe(1);
    restoreAndSpreadRecords(world, backup);
    await expect((await world.open(SIX)).gc()).rejects.toThrow(/--accept-loss/);
    expect(String(await fetchFile(await world.open(SIX), 'small'))).toBe('small');
    await vault.gc({ acceptLoss: true });
    const restored = await world.open(SIX);
    expect(String(await fetchFile(restored, 'small'))).toBe('small');
    expect(await restored.verify()).toMatchObject({ verdict: 'sound' });
  });

  test('keeps the earlier version of a file whose current one is lost', async () => {
    const { world, backup, fresh } = await startHistory(SNAPSHOTS.without);
    restoreAndSpreadRecords(world, backup);
    const device = await fresh();
    await device.retention.set({ versionDays: 0 });
    expect((await device.gc()).expiredVersions).toBe(0);
    const file = await device.get('edited');
    await expect(device.versions.delete(file, file.earlier[0])).rejects.toThrow(/may be lost/);
  });
});

test('a file whose restore is lost is in the trash again, though its bin was removed since', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(SIX, { tuning: SNAPSHOTS.with });
  await store(vault, { first: 'first', second: 'second' });
  await vault.trash.add(await vault.list());
  const backup = world.copy();
  const [first, second] = await vault.trash.list();
  await vault.trash.restore([first]);
  for (const _ of range(0, 3)) await vault.setCoding({});
  await vault.trash.restore([second]);
  await vault.settled();
  world.restore(backup, NAMES.slice(0, 4));
  const device = await world.open(SIX);
  expect((await device.trash.list()).map(({ path }) => path)).toContain(first.path);
});

test('records that the providers lost are put back if their data is still there', async () => {
  const { world, vault, fresh } = await startHistory(SNAPSHOTS.with);
  const contents = await contentsOf(vault);
  for (const provider of NAMES) {
    for (const name of world.names(provider, 'records')) world.objectsAt(provider).delete(name);
  }
  await vault.repair();
  expect(await contentsOf(await fresh())).toEqual(contents);
});

test('a snapshot that is left only in a cache is written again from there', async () => {
  const { world, vault, fresh } = await startHistory(SNAPSHOTS.with);
  const before = world.copy();
  for (const _ of range(0, 6)) await vault.setCoding({});
  const contents = await contentsOf(vault);
  for (const provider of NAMES) {
    const held = world.objectsAt(provider);
    const isNewSegment = (name) =>
      isSegment(held.get(name)) && !before.objectsAt(provider).has(name);
    const segments = world.names(provider, 'records').filter(isNewSegment);
    expect(segments).not.toEqual([]);
    for (const name of segments) held.delete(name);
  }
  expect((await vault.repair()).remaining).toEqual([]);
  expect(await contentsOf(await fresh())).toEqual(contents);
});

test('an open vault does not spread its newer roots over providers that went back', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(SIX, { passphrase: 'old' });
  await store(vault, OLD);
  const backup = world.copy();
  await vault.changePassphrase('new');
  world.restore(backup, NAMES);
  await expect(vault.repair()).rejects.toThrow(/went back to before a change/);
  expect(await contentsOf(await world.open(SIX, { passphrase: 'old' }))).toEqual(OLD);
});

test('a device changes nothing while too few answer to tell whether a snapshot is lost', async () => {
  const { world, backup, fresh } = await startHistory(SNAPSHOTS.with);
  world.restore(backup, ['a']);
  world.down = new Set(['e', 'f']);
  const device = await fresh();
  expect(String(await fetchFile(device, 'kept'))).toBe('kept');
  expect(device.readOnly.message).toMatch(/Some providers lack the latest catalog.*Missing: e/);
  world.down.clear();
  await store(device, { after: 'after' });
  expect(await contentsOf(device)).toMatchObject({ edited: 'second<first', after: 'after' });
});
