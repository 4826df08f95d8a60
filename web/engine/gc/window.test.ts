import { describe, expect, test, vi } from 'vitest';
import { MemoryCache } from '../../../server/platform/memory-cache.ts';
import { contentsOf, THREE } from '../../testing/drive.ts';
import { catalogOf, FORGED_RECORDS, FORGERIES, forgeTwin } from '../../testing/forger.ts';
import { MemoryWorld } from '../../testing/memory-world.ts';
import { seededBytes, store } from '../../testing/rig.ts';
import { IS_SOAK } from '../../testing/soak.ts';
import { tombstoneOf } from '../catalog/changes.ts';
import { DAY_MS } from '../catalog/clock.ts';
import { deleteCovered } from '../catalog/covered.ts';
import { KEYS } from '../catalog/rows.ts';
import { ProviderError, StrewError } from '../errors.ts';
import { range } from '../util/lists.ts';

const { signal } = new AbortController();
const FILES = { 'a/one': 'one'.repeat(40), 'a/two': 'two'.repeat(40), three: 'three'.repeat(24) };

/** Each vault that it opens has the owner's cache, and sees the clock `days` ahead. */
async function start(tuning = {}) {
  const world = new MemoryWorld();
  const cache = Object.assign(new MemoryCache(), { close: async () => {} });
  const vault = await world.create(THREE, { k: 2, r: 1, cache, tuning });
  for (const [path, text] of Object.entries(FILES)) await store(vault, { [path]: text });
  await vault.settled();
  const now = Date.now;
  let daysAhead = 0;
  vi.spyOn(Date, 'now').mockImplementation(() => now() + daysAhead * DAY_MS);
  const onDay = (days, options = {}) => {
    daysAhead = days;
    return world.open(THREE, { cache, tuning, ...options });
  };
  return { world, vault, onDay, packs: () => world.names('a', 'packs').length };
}

async function appendOnly(world, task, options = {}) {
  const cache = new MemoryCache();
  world.beforeChange = async (_provider, verb) => {
    if (verb === 'delete') throw new ProviderError('permanent', 'this token may not delete');
  };
  const vault = await world.open(THREE, { cache, ...options });
  await task(catalogOf(cache), vault);
  await vault.settled();
  world.beforeChange = async () => {};
}

test('a removed file is kept for 30 days, and gc says how much and until when', async () => {
  const { vault, onDay, packs } = await start();
  await vault.remove(await vault.get('a'));
  const removedAt = Date.now();
  const { waiting, freedBytes } = await (await onDay(29)).gc();
  expect({ freedBytes, packs: packs() }).toEqual({ freedBytes: 0, packs: 3 });
  expect(waiting).toMatchObject({ bytes: 360, watchedSince: undefined });
  expect(Math.round((waiting.until - removedAt) / DAY_MS)).toBe(30);
  const later = await onDay(31);
  expect(await later.gc()).toMatchObject({ waiting: undefined, left: [] });
  expect(packs()).toBe(1);
  expect(await contentsOf(later)).toEqual({ three: FILES.three });
});

test('a device that has lost its cache counts from when it first sees the removal, and says so', async () => {
  const { vault, onDay, packs } = await start();
  await vault.remove(await vault.get('a'));
  const cache = Object.assign(new MemoryCache(), { close: async () => {} });
  const { waiting } = await (await onDay(100, { cache })).gc();
  expect(Math.abs(waiting.watchedSince - Date.now())).toBeLessThan(DAY_MS);
  await (await onDay(129, { cache })).gc();
  expect(packs()).toBe(3);
  await (await onDay(131, { cache })).gc();
  expect(packs()).toBe(1);
});

test('a shorter window starts once the one before it has passed', async () => {
  const { vault, onDay, packs } = await start();
  await vault.retention.set({ historyDays: 90 });
  await (await onDay(40)).retention.set({ historyDays: 1 });
  const first = await onDay(50);
  await first.remove(await first.get('a/one'));
  await (await onDay(129)).gc();
  expect(packs()).toBe(3);
  const second = await onDay(131);
  await second.remove(await second.get('a/two'));
  await second.gc();
  expect(packs()).toBe(2);
  await (await onDay(133)).gc();
  expect(packs()).toBe(1);
});

test('erasing at once takes the right to delete, and leaves no older copy of the catalog', async () => {
  const { world, vault, packs } = await start({ tailRecords: 2 });
  await vault.remove(await vault.get('a'));
  await appendOnly(world, (_, other) =>
    expect(other.gc({ now: true })).rejects.toThrow(/may delete/),
  );
  const before = world.names('a', 'records');
  expect((await vault.gc({ now: true })).left).toEqual([]);
  expect(packs()).toBe(1);
  expect(world.names('a', 'records').filter((it) => before.includes(it))).toEqual([]);
});

test('the snapshots of an honest append-only device are checked, and what they replace is deleted', async () => {
  const { world, onDay } = await start({ tailRecords: 4 });
  const tuning = { tailRecords: 3 };
  const work = async (_, vault) => {
    for (const i of range(0, 6)) await store(vault, { [`b/${i % 4}`]: `text ${i}` });
    await vault.remove(await vault.get('a'));
    await vault.gc();
  };
  await appendOnly(world, work, { tuning });
  const before = world.names('a', 'records').length;
  expect((await (await onDay(1)).gc()).left).toEqual([]);
  expect(world.names('a', 'records').length).toBeLessThan(before / 2);
});

test('a verify does not call a vault sound whose files a false snapshot hides', async () => {
  const { world } = await start();
  await appendOnly(world, FORGERIES['makes a snapshot without the files']);
  expect(await (await world.open(THREE)).verify({ depth: 'quick' })).toMatchObject({
    verdict: 'damaged',
    faults: [expect.stringContaining('files may be hidden')],
  });
});

test('a false move is told from the true one, also once the original is freed', async () => {
  const { world, vault, onDay } = await start();
  await store(vault, { large: 'x'.repeat(5000), small: 'small' });
  await vault.remove(await vault.get('large'));
  await (await onDay(20)).makeFolder('last good');
  const owner = await onDay(31);
  const [{ id }] = await owner.history.list();
  expect((await owner.gc()).repackedStripes).toBe(1);
  await appendOnly(world, FORGERIES['moves what was repacked to other bytes']);
  const misled = await onDay(32);
  expect((await contentsOf(misled)).small).not.toBe('small');
  await misled.history.discardAfter(id);
  expect(await contentsOf(await world.open(THREE))).toMatchObject({ ...FILES, small: 'small' });
});

test('discarding keeps the true statement of a stripe that files were repacked into', async () => {
  const { world, vault, onDay } = await start();
  await store(vault, { small: 'small', large: seededBytes(5000, 1) });
  await vault.remove(await vault.get('large'));
  await (await onDay(20)).makeFolder('last good');
  const owner = await onDay(31);
  const [{ id }] = await owner.history.list();
  expect((await owner.gc()).repackedStripes).toBe(1);
  await appendOnly(world, async (catalog) => {
    const rows = await catalog.view.rows(KEYS.stripe());
    const moves = rows.flatMap((it) => it.moves);
    const { stripe } = rows.find((it) => it.id === moves[0].to);
    await catalog.commit({ stripes: [{ ...stripe, key: '0'.repeat(64) }], moves }, { signal });
  });
  await (await onDay(32)).history.discardAfter(id);
  const cache = new MemoryCache();
  const restored = await world.open(THREE, { cache });
  const rows = await catalogOf(cache).view.rows(KEYS.stripe());
  expect(rows.filter(({ isDisputed }) => isDisputed)).toEqual([]);
  expect(await contentsOf(restored)).toMatchObject({ ...FILES, small: 'small' });
});

test.each([20, 400])(
  'a repack beside a false move of %i bytes leaves the original',
  async (length) => {
    const { world, vault, onDay } = await start();
    const files = { ...FILES, victim: 'v'.repeat(500), target: 't'.repeat(500) };
    for (const name of ['victim', 'target']) await store(vault, { [name]: files[name] });
    const [{ id }] = await vault.history.list();
    const [from, to] = await Promise.all(
      ['victim', 'target'].map(async (path) => (await vault.get(path)).extents[0].stripe),
    );
    // The first is read from its own place, and the second from the target's.
    const verdicts = [
      tombstoneOf(to, 'marked'),
      ...(length > 20 ? [tombstoneOf(from, 'swept')] : []),
    ];
    const moves = [{ from, to, ranges: [[0, length, 0]] }];
    await appendOnly(world, (catalog) => catalog.commit({ moves, verdicts }, { signal }));
    const owner = await onDay(1);
    expect((await owner.gc()).left).toEqual([expect.stringMatching('the copy differs')]);
    await owner.history.discardAfter(id);
    expect(await contentsOf(await world.open(THREE))).toEqual(files);
  },
);

test('where nothing shows which of two snapshots is true, the owner chooses', async () => {
  const { world, vault } = await start();
  const [{ id }] = await vault.history.list();
  await vault.gc({ now: true });
  const [real] = world.names('a', 'records').flatMap((it) => /\/(f.{11})/.exec(it)?.[1] ?? []);
  await appendOnly(world, forgeTwin);
  const owner = await world.open(THREE);
  await expect(owner.history.discardAfter(id)).rejects.toThrow(new RegExp(`disagree.*${real}`));
  expect(await contentsOf(await owner.history.at(real))).toEqual(FILES);
  await owner.history.discardAfter(real);
  expect(await contentsOf(await world.open(THREE))).toEqual(FILES);
});

test('a false snapshot cannot shorten its own dispute by hiding the retention', async () => {
  const { world, vault, onDay } = await start();
  await vault.retention.set({ historyDays: 60 });
  const owner = await onDay(40);
  await owner.gc();
  const [{ id }] = await owner.history.list();
  await appendOnly(
    world,
    FORGERIES['makes a snapshot of nothing, and then shortens every retention'],
  );
  for (const days of [41, 42, 99])
    expect((await (await onDay(days)).gc()).left).toEqual([expect.stringMatching('not agree')]);
  await (await world.open(THREE)).history.discardAfter(id);
  expect(await contentsOf(await world.open(THREE))).toEqual(FILES);
});

test('a snapshot that gives way to a false one keeps its proposal, and so is not given up', async () => {
  const { world, vault, onDay } = await start();
  await vault.gc({ now: true });
  await appendOnly(
    world,
    FORGERIES['makes a snapshot without the files, that the last one gives way to'],
  );
  // As its maker would, had the false one come just before it tidied up.
  const cache = new MemoryCache();
  await world.open(THREE, { cache });
  await deleteCovered(catalogOf(cache), { signal });
  expect((await (await onDay(1)).gc()).left).toEqual([expect.stringMatching('not agree')]);
});

test('a stripe that is falsely stated during a collection is not repacked', async () => {
  const { world, vault, onDay } = await start();
  await store(vault, { bulk: seededBytes(100_000), small: 'small' });
  for (const path of ['bulk', 'three']) await vault.remove(await vault.get(path));
  const cache = new MemoryCache();
  await world.open(THREE, { cache });
  const collector = await onDay(40);
  world.beforeChange = async (_provider, _verb, name) => {
    if (!name.startsWith('records/')) return;
    world.beforeChange = async () => {};
    await FORGERIES['states every stripe as another, and marks it'](catalogOf(cache));
  };
  expect(await collector.gc()).toMatchObject({ repackedStripes: 0, unreadableStripes: 0 });
});

test('a false file that reaches past the end of its stripe stops no collection', async () => {
  const { world, vault, onDay } = await start();
  await store(vault, { chunked: seededBytes(1000) }, { scheme: 'caont-rs' });
  const [{ stripe }] = (await vault.get('chunked')).extents;
  const extents = [{ stripe, offset: 900, length: 5000 }];
  const files = [{ path: 'false', size: 5000, modified: 0, extents }];
  await appendOnly(world, (catalog) => catalog.commit({ files }, { signal }));
  await vault.remove(await vault.get('three'));
  expect(await (await onDay(1)).gc({ now: true })).toMatchObject({ deletedPacks: 3 });
});

describe.each([
  ['records alone', {}, 0],
  ['a snapshot and lists of parts', { tailRecords: 4, inlineExtents: 1, stripeBytes: 100 }, 1],
])('in a vault of %s, 40 days old', (_, tuning, turn) => {
  // Outside a soak, each forgery meets one of the two vaults.
  const names = Object.keys(FORGERIES).filter((_, i) => IS_SOAK || i % 2 === turn);
  test.each(names)('a device that %s destroys nothing', async (name) => {
    const { world, onDay } = await start(tuning);
    const owner = await onDay(40);
    await owner.gc();
    const [{ id: lastGood }] = await owner.history.list();
    await appendOnly(world, FORGERIES[name]);

    // The owner carries on for a month without noticing. Whatever is refused changes nothing.
    const refused = (error) => expect(error).toBeInstanceOf(StrewError);
    for (const days of [41, 42, 69]) {
      const use = async (vault) => {
        await store(vault, { [`day ${days}`]: 'later' }).catch(refused);
        await vault.repair().catch(refused);
        await vault.gc();
      };
      await onDay(days, { tuning: { ...tuning, tailRecords: 4 } })
        .then(use)
        .catch(refused);
    }
    const device = await world.open(THREE, { ignoreNewer: true });
    const changes = await device.history.list();
    const { id } = changes.find((it) => it.id === lastGood || it.kind === 'start');
    if (name in FORGED_RECORDS)
      expect(await contentsOf(await device.history.at(id))).toEqual(FILES);
    await device.history.discardAfter(id);
    for (const vault of [await onDay(70), await world.open(THREE)]) {
      expect(await contentsOf(vault)).toEqual(FILES);
      expect(await vault.retention.get()).toMatchObject({ historyDays: 30 });
    }
    const vault = await onDay(71);
    expect((await vault.gc({ now: true })).left).toEqual([]);
    await store(vault, { after: 'after' });
    expect(await vault.verify()).toMatchObject({ verdict: 'sound', survives: 1 });
    expect(await contentsOf(await world.open(THREE))).toEqual({ ...FILES, after: 'after' });
  });
});
