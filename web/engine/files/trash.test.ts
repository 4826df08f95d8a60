import { expect, onTestFinished, test, vi } from 'vitest';
import { beforeNextRecord, contentsOf, gcAfterWindow, startDrive } from '../../testing/drive.ts';
import { startRig, store } from '../../testing/rig.ts';

const DAY_MS = 86_400_000;

function passDays(days) {
  const now = Date.now() + days * DAY_MS;
  const clock = vi.spyOn(Date, 'now').mockReturnValue(now);
  onTestFinished(() => clock.mockRestore());
}

test('the trash keeps its data through collections and snapshots, and gives it back', async () => {
  const { vault, open } = await startDrive(
    { 'd/e/f': 'one', 'd/g': 'g', h: 'h' },
    { tuning: { tailRecords: 2 } },
  );
  await store(vault, { 'd/e/f': 'two' });
  const added = await vault.trash.add([await vault.get('d/e'), await vault.get('h')]);
  await vault.remove(await vault.get('d'));
  await vault.gc({ now: true });
  const other = await open();
  expect(await contentsOf(other)).toEqual({});
  expect(await other.totals({ type: 'folder', path: '' })).toMatchObject({ files: 0 });
  const items = await other.trash.list();
  expect(items).toEqual(added);
  const folder = items.find(({ path }) => path === 'd/e');
  expect(folder.expires - folder.trashed).toBe(30 * DAY_MS);
  expect(await contentsOf(other, folder.entry.path)).toEqual({ f: 'two<one' });

  await store(other, { h: 'taken', d: 'a file now' });
  await expect(other.trash.restore(items)).rejects.toMatchObject({ code: 'exists' });
  expect(await other.clashes.ofRestore(items)).toMatchObject([{ path: 'h', canMerge: true }]);
  await other.trash.restore(items, { onClash: 'new-version' });
  expect(await contentsOf(other)).toEqual({
    d: 'a file now',
    'd (2)/e/f': 'two<one',
    h: 'h<taken',
  });
  expect(await other.list({ path: '.' })).toEqual([]);
  await expect(vault.trash.restore(added)).rejects.toThrow('no longer in the trash');
});

test('deleting and emptying free the space, and take only what their device had seen', async () => {
  const { world, vault, open } = await startDrive({ a: 'a', 'b/c': 'c' });
  await store(vault, { late: 'late' });
  const [b] = await vault.trash.add([await vault.get('a'), await vault.get('b')]);
  expect(await vault.trash.delete([b])).toBe(1);
  const other = await open();
  await other.trash.add([await other.get('late')]);
  expect(await vault.trash.empty()).toBe(1);
  expect(await vault.trash.list()).toMatchObject([{ path: 'late' }]);
  await gcAfterWindow(vault);
  expect(world.names('a', 'packs')).toHaveLength(1);
});

test('versions are listed, restored and deleted, also those of one record', async () => {
  const { vault } = await startDrive({ f: '1' });
  for (const text of '23') await store(vault, { f: text });
  const file = await vault.rename(await vault.get('f'), 'g');
  const [third, second, first] = await vault.versions.list(file);
  await expect(vault.versions.delete(file, third)).rejects.toThrow('current version');
  await vault.versions.delete(file, second);
  await vault.versions.restore(file, first);
  expect(await contentsOf(vault)).toEqual({ g: '1<3' });
  expect((await vault.get('g')).stored).toBe(first.stored);
  await expect(vault.versions.restore(file, second)).rejects.toThrow('no such version');
});

test('retention counts from the trashing or the replacement, and spares every current version', async () => {
  const { vault, open } = await startDrive({
    old: '1',
    back: '1',
    onto: '1',
    mover: '2',
    thrown: 't',
  });
  await store(vault, { old: '2', back: '2' });
  await vault.trash.add([await vault.get('thrown')]);
  await expect(vault.retention.set({ versionDays: 1.5 })).rejects.toThrow('whole number');
  await (await open()).retention.set({ versionDays: 10 });
  passDays(29);
  await vault.versions.restore({ path: 'back' }, (await vault.get('back')).earlier[0]);
  await vault.move([{ from: 'mover', to: 'onto' }], { onClash: 'new-version' });
  expect(await vault.gc()).toMatchObject({ expiredTrash: 0, expiredVersions: 1 });
  expect(await contentsOf(vault)).toEqual({ old: '2', back: '1<2', onto: '2<1' });
  passDays(36_500);
  expect(await vault.gc()).toMatchObject({ expiredTrash: 1, expiredVersions: 2 });
  expect(await contentsOf(vault)).toEqual({ old: '2', back: '1', onto: '2' });
});

test('settings made at the same time agree everywhere, and "for ever" outlasts any clock', async () => {
  const { world, vault, open } = await startDrive({ f: 'f' }, { tuning: { tailRecords: 2 } });
  const other = await open();
  beforeNextRecord(world, () => other.retention.set({ trashDays: 1 }));
  await vault.retention.set({ trashDays: 2 });
  await Promise.all([vault.refresh(), other.refresh()]);
  expect(await vault.retention.get()).toEqual(await other.retention.get());
  await other.retention.set({ trashDays: null });
  await vault.trash.add([await vault.get('f')]);
  passDays(36_500);
  const late = await open();
  await late.gc();
  expect(await late.trash.list()).toMatchObject([{ path: 'f', expires: undefined }]);
});

test.each([
  ['a writer’s clock is a year behind', -365, 0],
  ['a collector’s clock is a year ahead', 0, 365],
])('nothing expires early when %s', async (_case, writerDays, collectorDays) => {
  const vault = await (await startRig(3)).create({ k: 2, r: 1 });
  await vault.retention.set({ versionDays: 30 });
  passDays(writerDays);
  await store(vault, { replaced: '1', back: '1', onto: '1', mover: '2', thrown: 't' });
  await store(vault, { replaced: '2', back: '2' });
  await vault.versions.restore({ path: 'back' }, (await vault.get('back')).earlier[0]);
  await vault.move([{ from: 'mover', to: 'onto' }], { onClash: 'new-version' });
  await vault.trash.add([await vault.get('thrown')]);
  passDays(collectorDays - writerDays);
  expect(await vault.gc()).toMatchObject({ expiredTrash: 0, expiredVersions: 0 });
});

test('a restore that a collector overtakes is not reported as done', async () => {
  const { world, vault, open } = await startDrive({ f: 'old' });
  await store(vault, { f: 'new' });
  await vault.retention.set({ versionDays: 0 });
  const other = await open();
  const file = await vault.get('f');
  beforeNextRecord(world, () => other.gc({ now: true }));
  await expect(vault.versions.restore(file, file.earlier[0])).rejects.toThrow('has just deleted');
  expect(await contentsOf(vault)).toEqual({ f: 'new' });
});
