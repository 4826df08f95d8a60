import { expect, test } from 'vitest';
import { gcAfterWindow } from '../../testing/drive.ts';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { digest, fetchFile, namesIn, seededBytes, store } from '../../testing/rig.ts';
import { KIB } from '../util/bytes.ts';

const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const FILE = { providers: NAMES.map(configOf) };
const tuning = { stripeBytes: 20 * KIB, inlineExtents: 2 };
const LONG = seededBytes(70 * KIB);

/** A vault with some garbage, in which `holders` have lost the list of extents of "dir/long". */
async function withoutList(holders = NAMES) {
  const world = new MemoryWorld();
  const writer = await world.create(FILE, { tuning });
  await store(writer, { 'dir/long': LONG });
  await store(writer, { kept: 'kept' });
  await store(writer, { gone: 'gone' });
  await writer.remove(await writer.get('gone'));
  const { indirect, extents } = await writer.get('dir/long');
  expect(indirect).toBe(true);
  const restore = world.hidePacks(extents[0].stripe, holders);
  return { world, restore, vault: await world.open(FILE, { tuning }) };
}

test('the file is named, all else goes on, and none of its data is deleted', async () => {
  const { world, restore } = await withoutList();
  const vault = await world.open(FILE, { tuning: { ...tuning, tailRecords: 2 } });
  const packs = world.names('a', 'packs');
  const report = await gcAfterWindow(vault);
  expect(report.unreadableFiles).toMatchObject([
    { path: 'dir/long', isCurrent: true, isTrashed: false, isLost: true },
  ]);
  expect(report.left).toEqual([expect.stringMatching(/parts of .dir\/long. is lost/)]);
  expect(world.names('a', 'packs')).toEqual(packs);
  expect(world.names('a', 'records/f')).toHaveLength(1);
  expect((await vault.usage()).heldBytes).toBeGreaterThan(LONG.length);
  expect((await vault.verify()).files.weakest).toMatchObject([{ path: 'dir/long' }]);

  world.hidePacks((await vault.get('kept')).extents[0].stripe, ['a']);
  expect((await vault.repair()).repaired.packs).toBe(1);
  restore();
  expect(digest(await fetchFile(await world.open(FILE), 'dir/long'))).toBe(digest(LONG));
});

test('removing it frees the vault, also by way of the trash', async () => {
  const { world, vault } = await withoutList();
  await vault.trash.add([await vault.get('dir')]);
  expect((await vault.gc()).left).toEqual([expect.stringMatching(/dir\/long. in the trash/)]);
  await vault.trash.empty();
  expect(await gcAfterWindow(vault)).toMatchObject({ left: [], unreadableFiles: [] });
  expect(world.names('a', 'packs')).toHaveLength(1);
  expect(String(await fetchFile(vault, 'kept'))).toBe('kept');
});

test('giving it up removes that version and no other', async () => {
  const { world, vault } = await withoutList();
  await store(vault, { 'dir/long': 'newer' });
  const { left } = await gcAfterWindow(vault, { giveUp: () => false });
  expect(left).toEqual([expect.stringContaining('an earlier version of')]);
  expect(await gcAfterWindow(vault, { giveUp: () => true })).toMatchObject({
    left: [],
    givenUpFiles: [{ path: 'dir/long', isCurrent: false }],
  });
  expect(await vault.get('dir/long')).toMatchObject({ size: 5, earlier: [] });
  expect(world.names('a', 'packs')).toHaveLength(2);
});

test('it is not given up while a provider that may hold the list is away', async () => {
  const { world, vault } = await withoutList(['a', 'b']);
  world.down = new Set(['c']);
  const report = await gcAfterWindow(vault, { giveUp: () => true });
  expect(report).toMatchObject({ givenUpFiles: [], unreadableFiles: [{ isLost: false }] });
  expect(report.left[0]).toMatch(/cannot be read now.*not reachable/);
  world.down.clear();
  const other = await world.open(FILE);
  expect(await namesIn(other)).toEqual(['dir', 'kept']);
  expect(digest(await fetchFile(other, 'dir/long'))).toBe(digest(LONG));
});
