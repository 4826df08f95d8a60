import { expect, onTestFinished, test, vi } from 'vitest';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { collect, fetchFile, namesIn, seededBytes, store } from '../../testing/rig.ts';
import { DAY_MS } from '../catalog/index.ts';
import { KIB } from '../util/index.ts';
import { describeChange, pointBefore } from './index.ts';

const FILE = { providers: ['a', 'b', 'c'].map(configOf) };

async function start(files) {
  const world = new MemoryWorld();
  const vault = await world.create(FILE);
  await store(vault, files);
  return { world, vault };
}

async function sentences(vault, options?) {
  return (await vault.history.list(options)).map(describeChange);
}

async function beforeLast(vault) {
  const [{ id }] = await vault.history.list();
  return vault.history.at(pointBefore(id));
}

async function restore(vault, past, path, options?) {
  return vault.history.restore(past, [await past.get(path)], options);
}

async function textOf(vault, path) {
  return String(await fetchFile(vault, path));
}

function wait(days) {
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + days * DAY_MS);
  onTestFinished(() => clock.mockRestore());
}

test('history lists what a user did, and nothing of the protocol', async () => {
  const { vault } = await start({ 'P/2020/a': 'a', 'P/2020/b': 'b' });
  await vault.makeFolder('E');
  await vault.move([{ from: 'P', to: 'Q' }]);
  await store(vault, { 'Q/2020/a': 'again' });
  const file = await vault.get('Q/2020/a');
  await vault.versions.delete(file, file.earlier[0]);
  await vault.trash.restore(await vault.trash.add([await vault.get('Q')]));
  await vault.trash.add([await vault.get('Q/2020/b')]);
  await vault.trash.empty();
  await vault.retention.set({ trashDays: 5 });
  await vault.remove(await vault.get('Q'));
  await vault.gc();
  await vault.verify();
  expect((await sentences(vault)).reverse()).toEqual([
    'Stored 2 files in "P/2020"',
    'Made the folder "E"',
    'Moved 2 files from "P" to "Q"',
    'Stored "Q/2020/a"',
    'Deleted a version of "Q/2020/a"',
    'Moved 2 files in "Q" to the trash',
    'Restored 2 files in "Q"',
    'Moved "Q/2020/b" to the trash',
    'Deleted 1 file from the trash',
    'Changed the retention',
    'Removed "Q"',
  ]);
  expect(await sentences(vault, { path: 'P/2020/b' })).toEqual([
    'Moved 2 files from "P" to "Q"',
    'Stored 2 files in "P/2020"',
  ]);
  expect(await sentences(vault, { path: 'E' })).toEqual(['Made the folder "E"']);
  expect(await sentences(vault, { limit: 1 })).toEqual(['Removed "Q"']);
});

test('the records of one large removal are one change, and are undone together', async () => {
  const folder = `P/${'long name '.repeat(100)}/${'x'.repeat(1000)}/${'y'.repeat(1000)}`;
  const files = Array.from({ length: 250 }, (_, i) => [`${folder}/${i}`, '']);
  const { vault } = await start(Object.fromEntries(files));
  const records = [];
  await vault.remove(await vault.get('P'), { onCommit: (id) => records.push(id) });
  expect(records.length).toBeGreaterThan(1);
  expect(await vault.history.list()).toMatchObject([
    { id: records.at(-1), kind: 'removed', path: 'P', files: 250 },
    { kind: 'stored', files: 250 },
  ]);
  expect(await restore(vault, await beforeLast(vault), 'P')).toMatchObject({ files: 250 });
  expect(await vault.list({ path: folder })).toHaveLength(250);
});

test('a restore brings back versions and attributes, sends no data, and can be undone', async () => {
  const { world, vault } = await start({ 'P/sub/a': 'one', 'P/b': 'b' });
  await store(vault, { 'P/sub/a': 'two' });
  const stateOf = async () => {
    const entries = [];
    for await (const it of vault.walk()) entries.push(it);
    return JSON.stringify(entries, (key, it) => (['id', 'records'].includes(key) ? undefined : it));
  };
  const before = await stateOf();
  wait(1);
  await vault.remove(await vault.get('P'));
  await vault.gc();
  const packs = world.names('a', 'packs');
  const past = await beforeLast(vault);
  expect(String(await collect(past.read(await past.get('P/sub/a'))))).toBe('two');
  expect(await restore(vault, past, 'P')).toMatchObject({ files: 2, lost: [], doubtful: [] });
  expect(await stateOf()).toBe(before);
  expect(world.names('a', 'packs')).toEqual(packs);
  expect(await restore(vault, past, 'P')).toMatchObject({ files: 0, unchangedFiles: 2 });
  expect((await sentences(vault))[0]).toBe('Restored 2 files in "P"');

  const undone = await restore(vault, await beforeLast(vault), '', { removeOthers: true });
  expect(undone).toMatchObject({ removedFiles: 2 });
  expect(await namesIn(vault)).toEqual([]);
});

test('history counts the files that a restore removes apart from those that it replaces', async () => {
  const { vault } = await start({ 'P/a': 'a', 'P/b': 'b', 'P/c': 'c' });
  const past = await vault.history.at(Date.now());
  for (const path of ['P/a', 'P/b']) await vault.remove(await vault.get(path));
  await store(vault, { 'P/c': 'edited', 'P/d': 'd' });
  await restore(vault, past, 'P', { removeOthers: true, onClash: 'new-version' });
  expect((await sentences(vault))[0]).toBe('Restored 3 files in "P", and removed 1 file');
});

test('a file that differs is replaced only on request, and stays as a version', async () => {
  const { vault } = await start({ 'P/a': 'old', 'P/b': 'b' });
  const past = await vault.history.at(Date.now());
  await vault.remove(await vault.get('P/b'));
  await store(vault, { 'P/a': 'new' });
  await expect(restore(vault, past, 'P')).rejects.toMatchObject({ code: 'exists' });
  expect(await namesIn(vault, 'P')).toEqual(['a']);
  expect(await restore(vault, past, 'P', { onClash: 'skip' })).toMatchObject({ skipped: ['P/a'] });
  await restore(vault, past, 'P', { onClash: () => 'keep-both' });
  expect(await namesIn(vault, 'P')).toEqual(['a', 'a (2)', 'b']);
  await restore(vault, past, 'P/a', { onClash: 'new-version' });
  const file = await vault.get('P/a');
  expect(await textOf(vault, 'P/a')).toBe('old');
  expect(file.earlier).toHaveLength(1);
  expect(String(await collect(vault.read(file.earlier[0])))).toBe('new');
  await restore(vault, past, 'P', { to: 'x/y' });
  expect(await namesIn(vault, 'x/y/P')).toEqual(['a', 'b']);
});

test('a deleted version and an emptied trash come back', async () => {
  const { vault } = await start({ 'P/a': 'one' });
  await store(vault, { 'P/a': 'two' });
  const file = await vault.get('P/a');
  await vault.versions.delete(file, file.earlier[0]);
  await restore(vault, await beforeLast(vault), 'P/a');
  expect(await textOf(vault, 'P/a')).toBe('two');
  expect((await vault.get('P/a')).earlier).toHaveLength(1);

  await vault.trash.add([file]);
  await vault.trash.empty();
  const past = await beforeLast(vault);
  const [item] = await past.trash();
  await vault.history.restore(past, [item.entry]);
  expect(await textOf(vault, 'P/a')).toBe('two');
});

test('a time shows the vault as it was, and one before history begins is refused', async () => {
  const { vault } = await start({ a: 'a' });
  wait(2);
  await store(vault, { b: 'b' });
  wait(2);
  await vault.remove(await vault.get('a'));
  expect(await namesIn(await vault.history.at('3d'))).toEqual(['a']);
  expect(await namesIn(await vault.history.at('1d'))).toEqual(['a', 'b']);
  await expect(vault.history.at('5d')).rejects.toThrow(/It goes back to \d{4}-/);
  await vault.gc({ now: true });
  await expect(vault.history.at('1d')).rejects.toThrow('before history begins');
  await expect(beforeLast(vault)).rejects.toThrow('before history begins');
  expect(await vault.history.list()).toMatchObject([{ kind: 'removed', canUndo: false }]);
  expect(await namesIn(await vault.history.at(await vault.history.since()))).toEqual(['b']);
});

test('a restore leaves out what has been erased since, and follows what was repacked', async () => {
  const kept = seededBytes(30 * KIB);
  const { world, vault } = await start({ large: seededBytes(90 * KIB), kept });
  const past = await vault.history.at(Date.now());
  const entries = await past.list();
  await vault.remove(await vault.get('large'));
  expect(await (await world.open(FILE)).gc({ now: true })).toMatchObject({ repackedStripes: 1 });
  await vault.refresh();
  await vault.remove(await vault.get('kept'));
  const report = await vault.history.restore(past, entries);
  expect(report).toMatchObject({ files: 1, lost: ['large'], doubtful: [] });
  expect((await fetchFile(vault, 'kept')).equals(kept)).toBe(true);
});

test('a restore does not report as safe what a collector erased during it', async () => {
  const { world, vault } = await start({ a: 'a' });
  await vault.remove(await vault.get('a'));
  const past = await beforeLast(vault);
  const other = await world.open(FILE);
  let collection: Promise<unknown>;
  const held = new Set();
  world.beforeChange = async (_provider, _verb, name) => {
    if (held.size === 0) held.add(name);
    collection ??= other.gc({ now: true });
    if (held.has(name)) await collection;
  };
  expect(await restore(vault, past, 'a')).toMatchObject({ doubtful: ['a'] });
  expect(await collection).toMatchObject({ deletedPacks: 3 });
  expect(await namesIn(vault)).toEqual([]);
});

test('discarding goes back to a change for every device', async () => {
  const { world, vault } = await start({ a: 'a' });
  await vault.remove(await vault.get('a'));
  await store(vault, { b: 'b' });
  const [, removal] = await vault.history.list();
  await expect(vault.history.discardAfter('3d')).rejects.toMatchObject({ code: 'invalid' });
  await vault.history.discardAfter(pointBefore(removal.id.slice(0, 8)));
  const other = await world.open(FILE);
  expect(await namesIn(other)).toEqual(['a']);
  expect(await sentences(other)).toEqual(['Stored "a"']);
});

test('a restore that finds its work done by an unfinished commit finishes that', async () => {
  const { world, vault } = await start({ file: 'text' });
  await vault.remove(await vault.get('file'));
  const [{ id: removal }] = await vault.history.list();
  const restoreOn = async (device) =>
    restore(device, await device.history.at(pointBefore(removal)), 'file');
  await restoreOn(vault);
  await vault.settled();
  const [{ id }] = await vault.history.list();
  for (const provider of 'bc') expect(world.objectsAt(provider).delete(`records/${id}`)).toBe(true);
  await restoreOn(await world.open(FILE));
  world.down.add('a');
  const other = await world.open(FILE);
  expect(await other.history.list()).toMatchObject([{ id }, {}, {}]);
  expect(await textOf(other, 'file')).toBe('text');
});
