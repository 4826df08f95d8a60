import { expect, test } from 'vitest';
import { digest, fetchFile, namesIn, seededBytes, startRig, store } from '../../testing/rig.ts';
import { holdRequests, isPackPut, objectsOf, packBytesMoved } from '../../testing/traffic.ts';
import { range } from '../util/lists.ts';

/** Any change makes a snapshot, of a tree several pages deep. */
const tuning = { tailRecords: 1, pageCharacters: 1000 };
const MANY = Object.fromEntries(range(0, 300).map((i) => [`dir-${i % 10}/file-${i}`, `text ${i}`]));

async function pathsIn(vault) {
  const paths = [];
  for await (const { type, path } of vault.walk(await vault.get(''))) {
    if (type === 'file') paths.push(path);
  }
  return paths.sort();
}

test('a snapshot replaces the records, and a new device fetches only the pages that it needs', async () => {
  const rig = await startRig();
  const vault = await rig.create({ tuning });
  await vault.setCoding({ scheme: 'chacha-rs' });
  await store(vault, MANY);
  await store(vault, { 'dir-3/file-3': 'newer' });
  await vault.remove(await vault.get('dir-9'));
  await vault.settled();
  expect(await objectsOf(rig, 'records')).toHaveLength(6);

  await rig.stop(0, 3);
  rig.forgetRequests();
  const cache = new Map();
  const other = await rig.open({ cache });
  expect(await namesIn(other)).toHaveLength(9);
  const forTop = packBytesMoved(rig, 'get');
  expect(await pathsIn(other)).toEqual(
    Object.keys(MANY)
      .filter((it) => !it.startsWith('dir-9'))
      .sort(),
  );
  expect(forTop).toBeLessThan(packBytesMoved(rig, 'get') / 5);
  expect(other.coding.scheme).toBe('chacha-rs');
  expect(String(await fetchFile(other, 'dir-3/file-3'))).toBe('newer');
  expect(await other.get('dir-3/file-3')).toMatchObject({ earlier: [{ size: 6 }] });
  expect((await other.get('dir-3')).records).toHaveLength(1);

  rig.forgetRequests();
  await pathsIn(await rig.open({ cache }));
  // One byte from each provider shows that the snapshot is still there.
  expect(packBytesMoved(rig, 'get')).toBe(4);
});

test('a device and a provider that were away bring nothing back, and lose nothing', async () => {
  const rig = await startRig();
  const vault = await rig.create({ tuning });
  const cache = new Map();
  const away = await rig.open({ cache });
  await store(away, { removed: 'x', kept: 'y' });
  await away.close();
  await rig.stop(5);
  await vault.refresh();
  await vault.remove(await vault.get('removed'));
  await rig.start(5);
  expect((await rig.objects(5, 'records')).length).toBeGreaterThan(1);
  const back = await rig.open({ cache });
  await store(back, { added: 'z' });
  expect(await namesIn(back)).toEqual(['added', 'kept']);
  expect(back.problems).toEqual([]);
  expect([...cache.keys()].filter((key) => key.startsWith('record/')).length).toBeLessThan(5);

  // Its snapshot is replaced and collected while it is open, before it has read a page.
  const idle = await rig.open();
  await vault.gc();
  await vault.gc();
  expect(await namesIn(idle)).toEqual(['added', 'kept']);
  expect(idle.problems).toEqual([]);
  expect(await rig.objects(5, 'records')).toHaveLength(1);
});

test('two snapshots made at once, each with a removal that the other lacks, merge', async () => {
  const rig = await startRig(3);
  await store(await rig.create({ k: 2, r: 1 }), { a: '', b: '', c: '' });
  const [one, two] = [await rig.open({ tuning }), await rig.open({ tuning })];
  const [a, b] = [await one.get('a'), await two.get('b')];
  // The first has taken its view when it sends its pages. The second then must not see its removal.
  const recordHashes = async () => (await objectsOf(rig, 'records')).map((path) => path.slice(-64));
  const earlier = await recordHashes();
  const hold = holdRequests(rig, isPackPut);
  const first = one.remove(a);
  await hold.reached;
  hold.passOthers();
  const hidden = new Set((await recordHashes()).filter((hash) => !earlier.includes(hash)));
  const lists = rig.providers.map((provider) => provider.list);
  for (const provider of rig.providers) {
    const list = provider.list.bind(provider);
    provider.list = async (...args) => {
      const page = await list(...args);
      const isHidden = (name) => name.startsWith('records/') && hidden.has(name.slice(-64));
      return { ...page, names: page.names.filter((name) => !isHidden(name)) };
    };
  }
  await two.remove(b);
  rig.providers.forEach((provider, i) => void Object.assign(provider, { list: lists[i] }));
  hold.release();
  await first;
  expect(await rig.objects(0, 'records')).toHaveLength(2);
  const other = await rig.open({ tuning });
  expect(await namesIn(other)).toEqual(['c']);
  await store(other, { d: '' });
  expect(await rig.objects(0, 'records')).toHaveLength(1);
  expect(await namesIn(await rig.open())).toEqual(['c', 'd']);
});

test('providers that refuse deletes, and one that is full, stop no snapshot and no upload', async () => {
  const rig = await startRig();
  const vault = await rig.create({ tuning });
  for (const provider of rig.providers) provider.fails = (verb) => verb === 'delete';
  rig.providers[2].fails = (verb, name) => verb === 'delete' || isPackPut(verb, name);
  await store(vault, { a: 'a', b: 'b' });
  rig.forgetRequests();
  const other = await rig.open();
  expect(await namesIn(other)).toEqual(['a', 'b']);
  expect(packBytesMoved(rig, 'get')).toBeGreaterThan(0);
});

test('a long list of extents is stored as data, read by range, and collected with its file', async () => {
  const rig = await startRig(3);
  const vault = await rig.create({ k: 2, r: 1, tuning: { stripeBytes: 1000, inlineExtents: 4 } });
  const bytes = seededBytes(9500);
  await store(vault, { long: bytes });
  expect((await vault.gc()).deletedPacks).toBe(0);
  const other = await rig.open();
  expect(await other.get('long')).toMatchObject({ indirect: true, extents: [{ length: 280 }] });
  expect(digest(await fetchFile(other, 'long'))).toBe(digest(bytes));
  const part = await fetchFile(other, 'long', { range: { offset: 6990, length: 20 } });
  expect([...part]).toEqual([...bytes.subarray(6990, 7010)]);
  await other.remove(await other.get('long'));
  expect((await other.gc()).deletedPacks).toBe(33);
});
