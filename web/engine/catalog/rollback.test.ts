import { describe, expect, test } from 'vitest';
import { MemoryCache } from '../../../server/platform/memory-cache.ts';
import { contentsOf } from '../../testing/drive.ts';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { fetchFile, seededBytes, store } from '../../testing/rig.ts';
import { IS_SOAK } from '../../testing/soak.ts';
import { range } from '../util/lists.ts';
import { isSegment } from './record.ts';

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
