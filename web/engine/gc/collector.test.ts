import { rm } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { randomPack } from '../../../server/testing/objects.ts';
import { gcAfterWindow } from '../../testing/drive.ts';
import { configOf, MemoryWorld, statesDuring } from '../../testing/memory-world.ts';
import {
  collect,
  digest,
  fetchFile,
  flipBit,
  namesIn,
  seededBytes,
  sourcesOf,
  startRig,
  store,
} from '../../testing/rig.ts';
import { holdRequests, objectsOf, packBytesHeld } from '../../testing/traffic.ts';
import { eventually } from '../../testing/virtual-time.ts';
import { KIB } from '../util/bytes.ts';

const tuning = { stripeBytes: 100 * KIB };
const FILES = {
  'gone/a': seededBytes(170 * KIB),
  kept: seededBytes(20 * KIB),
  'gone/b': seededBytes(90 * KIB),
  'also kept': seededBytes(10 * KIB),
};
const isRecordPut = (verb, name) => verb === 'put' && name.startsWith('records/');

async function expectKept(vault) {
  for (const path of ['kept', 'also kept']) {
    expect(digest(await fetchFile(vault, path))).toBe(digest(FILES[path]));
  }
}

async function withGarbage(vault) {
  await store(vault, FILES);
  await vault.remove(await vault.get('gone'));
  return vault;
}

test('dead stripes and stray packs go, mostly dead ones are repacked, and readers follow', async () => {
  const rig = await startRig();
  const vault = await withGarbage(await rig.create({ tuning }));
  const stray = await randomPack([5000]);
  await rig.nodes[1].put(stray.name, stray.bytes);
  const stale = await rig.open();
  const before = await packBytesHeld(rig);
  const steps = new Set();
  const report = await gcAfterWindow(vault, { onProgress: ({ step }) => steps.add(step) });
  expect(report).toMatchObject({ deletedPacks: 19, repackedStripes: 2, left: [] });
  expect([...steps]).toEqual(['looking', 'deleting', 'repacking']);
  expect(before - (await packBytesHeld(rig))).toBe(report.freedBytes);
  expect(await packBytesHeld(rig)).toBeLessThan(1.55 * 30 * KIB);
  await expectKept(stale);
  expect(stale.problems).toEqual([]);
  expect(await vault.get('kept')).toMatchObject({ earlier: [] });

  await vault.remove(await vault.get('kept'));
  expect((await gcAfterWindow(vault)).repackedStripes).toBe(1);
  const range = { offset: 7, length: 9 };
  expect([...(await fetchFile(await rig.open(), 'also kept', { range }))]).toEqual([
    ...FILES['also kept'].subarray(7, 16),
  ]);
  await vault.remove(await vault.get('also kept'));
  await gcAfterWindow(vault);
  expect(await objectsOf(rig, 'packs')).toEqual([]);
  await expect(collect(stale.read(await stale.get('kept')))).rejects.toThrow(/has been freed/);
});

test('killed at any step, every file still reads and the next run finishes', async () => {
  const names = ['a', 'b', 'c'];
  const file = { providers: names.map(configOf) };
  const world = new MemoryWorld();
  const options = { tuning: { ...tuning, tailRecords: 12, sliceRows: 20 } };
  const vault = await withGarbage(await world.create(file, { k: 2, r: 1, ...options }));
  const states = await statesDuring(world, () => gcAfterWindow(vault));
  expect(states.length).toBeGreaterThan(25);
  // Each record goes to three providers, so every other state shows each step half done.
  for (const { world: crashed } of states.filter((_, i) => i % 2 === 0)) {
    await expectKept(await crashed.open(file));
    await gcAfterWindow(await crashed.open(file, { tuning }));
    const sizes = crashed
      .names('a', 'packs')
      .map((name) => crashed.objectsAt('a').get(name).length);
    expect(sizes.reduce((a, b) => a + b)).toBeLessThan(19 * KIB);
    await expectKept(await crashed.open(file));
  }
});

describe('beside an upload', () => {
  test('packs that are collected on their way are stored again, and no broken file shows', async () => {
    const rig = await startRig();
    const [writer, collector] = [await rig.create({ tuning }), await rig.open()];
    const hold = holdRequests(rig, isRecordPut);
    const storing = store(writer, { file: FILES['gone/a'] }, { threshold: 6 });
    await hold.reached;
    hold.passOthers();
    await eventually(async () => (await objectsOf(rig, 'packs')).length).toBe(12);
    expect((await collector.gc()).deletedPacks).toBe(12);
    hold.release();
    expect(await storing).toMatchObject({ storedFiles: 1, sentBytes: 170 * KIB, survives: 2 });
    const other = await rig.open();
    expect(digest(await fetchFile(other, 'file'))).toBe(digest(FILES['gone/a']));
    expect(await other.get('file')).toMatchObject({ earlier: [] });
    expect(await other.pendingUploads()).toEqual([]);
  });

  test('so are those of an upload that is discarded just before its file is committed', async () => {
    const rig = await startRig();
    const [writer, collector] = [await rig.create(), await rig.open()];
    const records = new Set();
    const hold = holdRequests(
      rig,
      (verb, name) => isRecordPut(verb, name) && records.add(name).size > 1,
    );
    const sources = ['draft', 'precious'].flatMap((file) => sourcesOf({ file }));
    const storing = writer.upload(sources, { threshold: 6 }).done;
    await hold.reached;
    hold.passOthers();
    expect((await collector.gc()).deletedPacks).toBe(0);
    await collector.discardUpload((await collector.pendingUploads())[0].id);
    expect((await collector.gc()).deletedPacks).toBe(6);
    hold.release();
    await storing;
    const other = await rig.open();
    expect(String(await fetchFile(other, 'file'))).toBe('precious');
    expect(await other.get('file')).toMatchObject({ earlier: [{ size: 'draft'.length }] });
  });
});

test('it needs five of six providers, and the next run clears the sixth', async () => {
  const rig = await startRig();
  const vault = await withGarbage(await rig.create({ tuning }));
  await rig.stop(0, 1);
  await expect(vault.gc()).rejects.toThrow(/Freeing space needs 5 .*Node 1.*Node 2/);
  await rig.start(1);
  const { left } = await gcAfterWindow(vault);
  expect(left).toEqual([
    expect.stringMatching(/remain at Node 1/),
    expect.stringMatching(/not repacked/),
  ]);
  await rig.start(0);
  expect((await vault.gc()).left).toEqual([]);
  expect(await objectsOf(rig, 'packs')).toHaveLength(6);
  await expectKept(await rig.open());
});

test.each([
  ['missing', (path) => rm(path)],
  ['damaged', (path) => flipBit(path, 30)],
])(
  'while a record is %s everywhere nothing is freed, unless the loss is accepted',
  async (_, harm) => {
    const rig = await startRig(3);
    const vault = await rig.create({ k: 2, r: 1 });
    await store(vault, { lost: 'x' });
    await store(vault, { kept: 'y' });
    const [hash] = (await vault.get('lost')).records;
    for (const path of await objectsOf(rig, 'records')) if (path.endsWith(hash)) await harm(path);
    const other = await rig.open();
    await expect(other.gc()).rejects.toThrow(/lacks 1 record.*--accept-loss/);
    expect(await objectsOf(rig, 'packs')).toHaveLength(6);
    await other.gc({ acceptLoss: true });
    const later = await rig.open();
    expect(await namesIn(later)).toEqual(['kept']);
    expect(later.problems).toEqual([]);
    await later.gc();
  },
);

test('a stray pack whose head cannot be read is never deleted unmarked', async () => {
  const rig = await startRig();
  const vault = await rig.create({ tuning });
  const pack = await randomPack([5000]);
  pack.bytes[20] ^= 1;
  await rig.nodes[1].put(pack.name, pack.bytes);
  expect(await vault.gc()).toMatchObject({
    deletedPacks: 0,
    left: [expect.stringContaining('its head is damaged')],
  });
  expect(await packBytesHeld(rig)).toBe(pack.bytes.length);
});
