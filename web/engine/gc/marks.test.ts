import { expect, test, vi } from 'vitest';
import { MemoryCache } from '../../../server/platform/memory-cache.ts';
import { contentsOf } from '../../testing/drive.ts';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { store } from '../../testing/rig.ts';
import { DAY_MS } from '../catalog/clock.ts';
import { describeFreed } from './describe.ts';

const lastingCache = () => Object.assign(new MemoryCache(), { close: async () => {} });

/** A vault with one removed file, whose history has run out by day 31. */
async function start(lagging = { type: 'rclone', remote: 'box:strew' }) {
  const file = { providers: [configOf('a'), configOf('b'), { ...lagging, name: 'c' }] };
  const world = new MemoryWorld();
  const cache = lastingCache();
  const vault = await world.create(file, { k: 2, r: 1, cache });
  await store(vault, { kept: 'kept'.repeat(40) });
  await store(vault, { removed: 'gone'.repeat(40) });
  await vault.remove(await vault.get('removed'));
  await vault.settled();
  const now = Date.now;
  let daysAhead = 0;
  vi.spyOn(Date, 'now').mockImplementation(() => now() + daysAhead * DAY_MS);
  const onDay = (days, options = {}) => {
    daysAhead = days;
    return world.open(file, { cache, ...options });
  };
  return { onDay, packs: () => world.names('a', 'packs').length };
}

test.each([
  { type: 'rclone', remote: 'box:strew' },
  { type: 'webdav', url: 'https://nas.example/strew' },
])('with a $type provider, packs go a day after they were marked', async (lagging) => {
  const { onDay, packs } = await start(lagging);
  const report = await (await onDay(31)).gc();
  expect(report).toMatchObject({ deletedPacks: 0, markedStripes: 1, left: [] });
  expect(describeFreed(report)).toContain('once a day has passed');
  await (await onDay(31.9)).gc();
  expect(packs()).toBe(2);
  const later = await onDay(32.1);
  expect(await later.gc()).toMatchObject({ deletedPacks: 3, markedStripes: 0 });
  expect(packs()).toBe(1);
  expect(await contentsOf(later)).toEqual({ kept: 'kept'.repeat(40) });
});

test('another device counts that day from when it sees the mark itself', async () => {
  const { onDay, packs } = await start();
  const other = { cache: lastingCache() };
  await (await onDay(0, other)).gc();
  await (await onDay(31)).gc();
  await (await onDay(40, other)).gc();
  expect(packs()).toBe(2);
  await (await onDay(41.1, other)).gc();
  expect(packs()).toBe(1);
});

test('"now" does not wait', async () => {
  const { onDay, packs } = await start();
  expect(await (await onDay(0)).gc({ now: true })).toMatchObject({ markedStripes: 0 });
  expect(packs()).toBe(1);
});
