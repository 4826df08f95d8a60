import { expect, test, vi } from 'vitest';
import { MemoryCache } from '../../../server/platform/memory-cache.ts';
import { contentsOf, THREE } from '../../testing/drive.ts';
import { MemoryWorld } from '../../testing/memory-world.ts';
import { store } from '../../testing/rig.ts';
import { DAY_MS } from '../catalog/clock.ts';
import { describeFreed } from './describe.ts';

/** One device, whose providers tell no time. Unless it `staysOn`, each run follows a restart. */
async function start({ staysOn = false } = {}) {
  const world = new MemoryWorld();
  const cache = Object.assign(new MemoryCache(), { close: async () => {} });
  const clock = { day: 0, error: 0 };
  world.uptimeMs = () => (staysOn ? clock.day * DAY_MS : 0);
  const vault = await world.create(THREE, { k: 2, r: 1, cache });
  for (const name of ['removed', 'trashed', 'edited']) await store(vault, { [name]: name });
  await vault.retention.set({ versionDays: 30 });
  await vault.settled();
  const now = Date.now;
  vi.spyOn(Date, 'now').mockImplementation(() => now() + (clock.day + clock.error) * DAY_MS);
  const onDay = (day, error = 0) => {
    Object.assign(clock, { day, error });
    return world.open(THREE, { cache });
  };
  const throwAway = async (vault) => {
    await vault.remove(await vault.get('removed'));
    await vault.trash.add([await vault.get('trashed')]);
    await store(vault, { edited: 'again' });
    await vault.settled();
  };
  return { onDay, throwAway };
}

const KEPT = { deletedPacks: 0, expiredTrash: 0, expiredVersions: 0 };

test.each([
  ['jumps ahead', (day) => (day >= 28 ? 400 : 0)],
  ['is ahead once', (day) => (day === 28 ? 400 : 0)],
  ['is behind once', (day) => (day === 21 ? -400 : 0)],
  ['was behind at the change', (day) => (day === 0 ? -400 : 0)],
])('a clock that %s frees and expires nothing early', async (_, errorOn) => {
  const { onDay, throwAway } = await start();
  await throwAway(await onDay(0, errorOn(0)));
  for (const day of [7, 14, 21, 28, 29.9])
    expect(await (await onDay(day, errorOn(day))).gc(), `day ${day}`).toMatchObject(KEPT);
  let [deletedPacks, expiredTrash] = [0, 0];
  for (const day of [35, 42, 49, 56]) {
    const report = await (await onDay(day, errorOn(day))).gc();
    deletedPacks += report.deletedPacks;
    expiredTrash += report.expiredTrash;
  }
  expect({ deletedPacks, expiredTrash }).toEqual({ deletedPacks: 3, expiredTrash: 1 });
});

test('gc says that it doubts the clock, and --now does not trust it either', async () => {
  const { onDay, throwAway } = await start({ staysOn: true });
  await throwAway(await onDay(0));
  const vault = await onDay(1, 400);
  const report = await vault.gc();
  expect(report).toMatchObject({ ...KEPT, doubtsClock: true });
  expect(describeFreed(report)).toContain('clock');
  expect(await vault.gc({ now: true })).toMatchObject({ expiredTrash: 0, expiredVersions: 0 });
  expect(await contentsOf(vault)).toEqual({ edited: 'again<edited' });
});

test.each([
  ['is opened daily', {}, 1, 39],
  ['is opened weekly', {}, 7, 42],
  ['stays on, and is not opened', { staysOn: true }, 31, 31],
])('a device that %s gets its space back', async (_, device, step, last) => {
  const { onDay, throwAway } = await start(device);
  await throwAway(await onDay(0));
  for (let day = step; day < last; day += step) await (await onDay(day)).close();
  expect(await (await onDay(last)).gc()).toMatchObject({
    deletedPacks: 3,
    expiredTrash: 1,
    expiredVersions: 1,
    doubtsClock: false,
  });
});

test('a retention that outlasts history still ends', async () => {
  const { onDay, throwAway } = await start({ staysOn: true });
  const vault = await onDay(0);
  await vault.retention.set({ trashDays: 90 });
  await throwAway(vault);
  await (await onDay(5)).makeFolder('later');
  await (await onDay(40)).gc();
  expect(await (await onDay(41, 400)).gc()).toMatchObject({ expiredTrash: 0 });
  expect(await (await onDay(91, 400)).gc()).toMatchObject({ expiredTrash: 1 });
});
