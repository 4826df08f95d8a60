import { expect, test } from 'vitest';
import { catalogOf } from '../../testing/forger.ts';
import { configOf, lastingCache, MemoryWorld } from '../../testing/memory-world.ts';
import { fetchFile, seededBytes } from '../../testing/rig.ts';
import { tombstoneOf } from '../catalog/index.ts';

const NAMES = [...'abcdef'];
const SIX = { providers: NAMES.map(configOf) };
const LARGE = Buffer.from(seededBytes(550_000)).toString('hex');
const TREE = { 'd/one': 'one', 'd/e/two': 'two', 'd/empty': '', 'd/large': LARGE };

async function currentIn(vault) {
  const texts = {};
  for await (const { type, path } of vault.walk())
    if (type === 'file') texts[path] = String(await fetchFile(vault, path));
  return texts;
}

/** Counts what is read of local files, and what is written to providers. */
async function start() {
  const world = new MemoryWorld();
  const cache = lastingCache();
  const vault = await world.create(SIX, { cache });
  const sourcesOf = (files, read = new Set(), fields = {}) => [
    ...['d', 'd/e'].map((path) => ({ type: 'folder', path, modified: 1000 })),
    ...Object.entries(files).map(([path, content]) => {
      const bytes = Buffer.from(content);
      const { modified = 1000, ...others } = fields[path] ?? {};
      const stamp = JSON.stringify([fields[path], bytes.subarray(-9)]);
      const fill = async (offset, target) => {
        read.add(path);
        target.set(bytes.subarray(offset, offset + target.length));
      };
      return { type: 'file', path, size: bytes.length, modified, ...others, stamp, read: fill };
    }),
  ];
  const put = async (device, files, { fields = {}, ...options } = {}) => {
    const read = new Set();
    const written = new Set();
    world.beforeChange = async (_provider, _verb, name) => void written.add(name.split('/')[0]);
    const upload = device.upload(sourcesOf(files, read, fields), options);
    const counts = await upload.done;
    const survives = await upload.settled;
    return { ...counts, survives, read: [...read].sort(), written: [...written].sort() };
  };
  expect(await put(vault, TREE)).toMatchObject({ newFiles: 4, written: ['packs', 'records'] });
  return { world, vault, put, sourcesOf, fresh: () => world.open(SIX, { cache: lastingCache() }) };
}

test('an unchanged tree is not read, and nothing is written', async () => {
  const { vault, put } = await start();
  expect(await put(vault, TREE)).toMatchObject({
    ...{ read: [], written: [], survives: 2, newBytes: 0, duplicateBytes: 1_100_006 },
    ...{ storedFiles: 4, unchangedFiles: 4, changedFiles: 0, newFiles: 0 },
  });
});

test('a new device reads it once, and writes nothing', async () => {
  const { put, fresh } = await start();
  const device = await fresh();
  expect(await put(device, TREE)).toMatchObject({
    read: ['d/e/two', 'd/large', 'd/one'],
    written: [],
  });
  expect(await put(device, TREE)).toMatchObject({ read: [], written: [] });
  // It has that version now, so its edit replaces it whatever the times.
  const fields = { 'd/one': { modified: 1 } };
  expect(await put(device, { 'd/one': 'edit' }, { fields })).toMatchObject({ notCurrent: [] });
});

test('a change that keeps size and time is found, also in the last byte', async () => {
  const { put, fresh, vault } = await start();
  const changed = { ...TREE, 'd/one': 'ONE', 'd/large': `${LARGE.slice(0, -1)}y` };
  const counts = await put(await fresh(), changed);
  expect(counts).toMatchObject({ changedFiles: 2, unchangedFiles: 2 });
  expect(counts.newBytes).toBeLessThan(300_000);
  await vault.refresh();
  expect(await currentIn(vault)).toEqual(changed);
});

test('other attributes are recorded with no data, and another device can still edit the file', async () => {
  const { vault, put, fresh } = await start();
  const fields = { 'd/large': { modified: 5000 } };
  const other = await fresh();
  expect(await put(other, TREE, { fields })).toMatchObject({
    written: ['records'],
    changedFiles: 1,
  });
  expect(await other.get('d/large')).toMatchObject({ modified: 5000 });
  expect(await put(other, TREE, { fields })).toMatchObject({ written: [], read: [] });
  expect(await put(vault, TREE)).toMatchObject({ written: [], read: [] });
  expect(await put(vault, { 'd/large': 'edit' })).toMatchObject({ notCurrent: [] });
});

test('a file that another device has replaced is reported, and not stored again', async () => {
  const { vault, put, fresh } = await start();
  await put(await fresh(), { 'd/one': 'newer' }, { fields: { 'd/one': { modified: 2000 } } });
  for (const device of [vault, await fresh()])
    expect(await put(device, TREE)).toMatchObject({ written: [], notCurrent: ['d/one'] });
  await put(vault, TREE, { alwaysCurrent: true });
  expect(await currentIn(vault)).toMatchObject(TREE);
});

test('an old symbolic link does not replace a newer one', async () => {
  const { vault, put, fresh } = await start();
  const linkTo = (link, modified) => ({ fields: { link: { link, modified } } });
  await put(vault, { link: '' }, linkTo('newer', 2000));
  const counts = await put(await fresh(), { link: '' }, linkTo('older', 1000));
  expect(counts.notCurrent).toEqual(['link']);
});

test('a file that is no longer a hard link loses that attribute', async () => {
  const { vault, put } = await start();
  await put(vault, TREE, { fields: { 'd/one': { mode: 0o600, inode: '7' } } });
  await put(vault, TREE, { fields: { 'd/one': { mode: 0o600 } } });
  const { mode, inode } = await vault.get('d/one');
  expect({ mode, inode }).toEqual({ mode: 0o600, inode: undefined });
});

test('going back to earlier content makes that current', async () => {
  const { vault, put } = await start();
  await put(vault, { 'd/one': 'second' }, { fields: { 'd/one': { modified: 2000 } } });
  expect(await put(vault, TREE)).toMatchObject({ changedFiles: 1, notCurrent: [] });
  expect(await currentIn(vault)).toMatchObject(TREE);
});

test.each([
  ['one pack is rebuilt', ['a'], 0],
  ['a lost stripe is sent again', ['a', 'b', 'c'], 1_100_006],
])('the next upload heals a loss: %s', async (_, losers, newBytes) => {
  const { world, vault, put, fresh } = await start();
  world.hidePacks((await vault.get('d/large')).extents[0].stripe, losers);
  expect(await put(vault, TREE)).toMatchObject({ newBytes, survives: 2 });
  world.down = new Set(['e', 'f']);
  expect(await currentIn(await fresh())).toMatchObject(TREE);
});

test('a file is stored again after a rollback, a removal, or in another layout', async () => {
  const { world, vault, put, fresh } = await start();
  const backup = world.copy();
  const later = { ...TREE, 'd/one': 'later' };
  await put(vault, later);
  world.restore(backup, NAMES);
  await vault.remove(await vault.get('d/e/two'));
  expect(await put(vault, later)).toMatchObject({ changedFiles: 1, newFiles: 1 });
  expect(await currentIn(await fresh())).toMatchObject(later);
  expect(await put(vault, later, { k: 3, r: 2 })).toMatchObject({ changedFiles: 3 });
});

test('a repacked file is still unchanged', async () => {
  const { vault, put } = await start();
  await vault.remove(await vault.get('d/large'));
  expect((await vault.gc({ now: true })).repackedStripes).toBe(1);
  expect(await put(vault, { 'd/one': 'one' })).toMatchObject({ read: [], written: [] });
});

test('a preview says what would happen, and writes nothing', async () => {
  const { world, vault, sourcesOf } = await start();
  world.beforeChange = () => Promise.reject(new Error('A preview wrote.'));
  const files = { ...TREE, 'd/one': 'other', 'd/new': 'new', 'd/empty/x': 'x' };
  const states = {};
  for await (const { source, state } of vault.previewUpload(sourcesOf(files)))
    if (state !== 'unchanged') states[source.path] = state;
  expect(states).toEqual({ 'd/one': 'changed', 'd/new': 'new', 'd/empty/x': 'refused' });
});

test('leftovers are what this device stored, and nobody has changed since', async () => {
  const { vault, put, fresh } = await start();
  const leftovers = async (device) => {
    const { entries } = await device.ancestry.leftovers(await device.list({ path: 'd' }));
    return entries.map(({ path }) => path).sort();
  };
  expect(await leftovers(vault)).toEqual(['d/e', 'd/empty', 'd/large', 'd/one']);
  const other = await fresh();
  expect(await leftovers(other)).toEqual([]);
  await put(other, { 'd/e/theirs': 'theirs', 'd/one': 'edited' });
  await vault.refresh();
  expect(await leftovers(vault)).toEqual(['d/e/two', 'd/empty', 'd/large']);
});

test('a copy sends no data, and outlasts its original', async () => {
  const { world, vault, put, fresh } = await start();
  await put(vault, { 'd/one': 'an earlier version' });
  await put(vault, TREE);
  const packs = world.names('a', 'packs');
  await vault.copy([{ from: 'd', to: 'copy' }]);
  await vault.copy([{ from: 'd/e/two', to: 'copy/one' }], { onClash: 'keep-both' });
  expect(world.names('a', 'packs')).toEqual(packs);
  expect(await vault.get('copy/one')).toMatchObject({ modified: 1000, earlier: [] });
  await expect(vault.copy([{ from: 'd', to: 'd/e/d' }])).rejects.toThrow(/copied into itself/);
  await vault.remove(await vault.get('d'));
  await vault.gc({ now: true });
  const copies = Object.entries(TREE).map(([path, text]) => [path.replace('d', 'copy'), text]);
  expect(await currentIn(await fresh())).toMatchObject({
    ...Object.fromEntries(copies),
    'copy/one (2)': 'two',
  });
});

/** As a writer leaves it that dies while it sends its last record. */
async function startWithUncommitted(files) {
  const { world, vault, put, fresh } = await start();
  await put(vault, files);
  const [{ id }] = await vault.history.list();
  const name = `records/${id}`;
  for (const provider of NAMES.slice(1)) expect(world.objectsAt(provider).delete(name)).toBe(true);
  return { world, put, fresh };
}

test('a file that is skipped outlasts the one provider that had its record', async () => {
  const files = { ...TREE, 'd/new': 'new' };
  const { world, put, fresh } = await startWithUncommitted(files);
  expect(await put(await fresh(), files)).toMatchObject({ unchangedFiles: 5, survives: 2 });
  world.down = new Set(['a', 'b']);
  expect(await currentIn(await fresh())).toEqual(files);
});

test('such a file is sent again if a collector has missed its record', async () => {
  const files = { ...TREE, 'd/new': 'new' };
  const { world, put, fresh } = await startWithUncommitted(files);
  const device = await fresh();
  const [{ stripe }] = (await device.get('d/new')).extents;
  const marking = lastingCache();
  world.down.add('a');
  await world.open(SIX, { cache: marking });
  const { signal } = new AbortController();
  await catalogOf(marking).commit({ verdicts: [tombstoneOf(stripe, 'marked')] }, { signal });
  world.down.clear();
  expect(await put(device, files, { isFresh: true })).toMatchObject({ unchangedFiles: 4 });
  expect((await (await fresh()).get('d/new')).extents[0].stripe).not.toBe(stripe);
});
