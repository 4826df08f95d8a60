import { expect, test, vi } from 'vitest';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { seededBytes, store } from '../../testing/rig.ts';
import { Catalog } from '../catalog/index.ts';
import { describeVaultSurvival } from './survival.ts';

const SIX = { providers: [...'abcdef'].map(configOf) };

/** A vault with the file `kept`, whose history has `old/file` in a stripe of its own. */
async function start(tuning = {}) {
  const world = new MemoryWorld();
  const vault = await world.create(SIX, { tuning });
  await store(vault, { 'old/file': seededBytes(4000) });
  await store(vault, { kept: 'text' });
  const { stripe } = (await vault.get('old/file')).extents[0];
  await vault.remove(await vault.get('old'));
  await vault.settled();
  return { world, vault, stripe };
}

test.each([64, 1])('history counts, and is repaired, with a tail of %i', async (tailRecords) => {
  const { world, vault, stripe } = await start({ tailRecords });
  world.hidePacks(stripe, ['b']);
  const weakened = { survives: 1, limitedBy: 'history', isWeakened: true };
  expect(await (await world.open(SIX)).survival()).toEqual(weakened);
  expect(await vault.verify()).toMatchObject({
    ...weakened,
    files: { total: 1, weakened: 0 },
    history: { total: 1, weakest: [{ path: 'old/file', survives: 1, r: 2 }] },
  });
  expect(await vault.repair()).toMatchObject({ repaired: { packs: 1 }, remaining: [] });
  expect(await vault.survival()).toMatchObject({ survives: 2, isWeakened: false });
});

test('a loss in history is named, with the way to be rid of it', async () => {
  const { world, vault, stripe } = await start();
  world.hidePacks(stripe, ['a', 'b', 'c']);
  const report = await vault.verify();
  expect(report).toMatchObject({ verdict: 'damaged', survives: -1, limitedBy: 'history' });
  expect(describeVaultSurvival(report)).toMatch(/only history holds.*strew gc --now/);
  expect(await vault.repair()).toMatchObject({
    lostFiles: [{ path: 'old/file', place: 'history' }],
    remaining: [expect.stringMatching(/old\/file. in history.*strew gc --now/)],
  });
  await vault.gc({ now: true });
  const after = await vault.verify();
  expect(after).toMatchObject({ verdict: 'sound', survives: 2, history: { total: 0 } });
});

test('data that a moved file still uses is not history’s', async () => {
  const { world, vault } = await start();
  await vault.move([{ from: 'kept', to: 'moved' }]);
  world.hidePacks((await vault.get('moved')).extents[0].stripe, ['a', 'b', 'c']);
  expect(await vault.verify()).toMatchObject({
    limitedBy: 'files',
    history: { total: 1, weakened: 0 },
  });
  expect((await vault.repair()).lostFiles).toEqual([{ path: 'moved', place: 'current' }]);
});

test('a stripe that is swept is no loss, though its rows are still in history', async () => {
  const opened = vi.spyOn(Catalog, 'open');
  const { world, vault, stripe } = await start();
  const catalog = await opened.mock.results[0].value;
  opened.mockRestore();
  const signal = new AbortController().signal;
  await catalog.commit({ verdicts: [{ stripe, fate: 'swept' }] }, { signal });
  world.hidePacks(stripe, [...'abcdef']);
  const report = await vault.verify();
  expect(report).toMatchObject({ verdict: 'sound', survives: 2, history: { total: 0 } });
});

test('usage says what history holds', async () => {
  const { vault } = await start();
  await vault.move([{ from: 'kept', to: 'moved' }]);
  expect(await vault.usage()).toMatchObject({ logicalBytes: 4, space: { history: 6000 } });
  await vault.gc({ now: true });
  expect((await vault.usage()).space.history).toBe(0);
});
