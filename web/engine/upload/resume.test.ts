import { describe, expect, test, vi } from 'vitest';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import {
  digest,
  fetchFile,
  namesIn,
  seededBytes,
  sourcesOf,
  startRig,
  store,
} from '../../testing/rig.ts';
import { isPackPut, objectsOf, packBytesMoved } from '../../testing/traffic.ts';
import { eventually } from '../../testing/virtual-time.ts';
import { KIB } from '../util/bytes.ts';
import { Draft } from './draft.ts';

const STRIPE = 100 * KIB;
/** Three packs of half a stripe each, with their heads and tags. */
const STORED = 1.51 * STRIPE;
const tuning = { stripeBytes: STRIPE };
const BYTES = seededBytes(10 * STRIPE);

/** An upload of ten stripes that has finished six, and whose other packs hang. */
async function atSixtyPercent(files, options = {}) {
  const rig = await startRig(3);
  const vault = await rig.create({ k: 2, r: 1, tuning });
  let proceed: () => void;
  const gate = new Promise<void>((resolve) => {
    proceed = resolve;
  });
  let start = 0;
  const sources = sourcesOf(files).map((source) => {
    const from = start;
    start += source.size;
    const read = async (offset, target) => {
      if (from + offset >= 6 * STRIPE) await gate;
      return source.read(offset, target);
    };
    return { ...source, read };
  });
  const upload = vault.upload(sources, options);
  upload.done.catch(() => {});
  await eventually(async () => (await vault.pendingUploads())[0]?.doneBytes).toBe(6 * STRIPE);
  for (const provider of rig.providers) provider.stalls = isPackPut;
  proceed();
  const repair = () => {
    for (const provider of rig.providers) provider.stalls = provider.fails = () => false;
    rig.forgetRequests();
  };
  return { rig, vault, upload, repair };
}

async function expectStored(rig, files) {
  const vault = await rig.open();
  for (const [path, bytes] of Object.entries(files)) {
    expect(digest(await fetchFile(vault, path)), path).toBe(digest(bytes));
  }
  expect(await vault.pendingUploads()).toEqual([]);
  return vault;
}

describe('after a crash at 60%', () => {
  test.each(['aes-rs', 'aont-rs'])(
    'another device sends only the rest of a %s file',
    async (scheme) => {
      const { rig, vault, repair } = await atSixtyPercent(
        { 'dir/big': BYTES },
        { scheme, folder: 'dir' },
      );
      await vault.close();
      repair();
      const other = await rig.open({ tuning });
      expect(await namesIn(other)).toEqual([]);
      expect((await other.gc()).deletedPacks).toBe(0);
      expect(await other.pendingUploads()).toMatchObject([
        { folder: 'dir', names: ['big'], totalBytes: BYTES.length, coding: { scheme } },
      ]);
      const outcome = await store(other, { 'dir/big': BYTES }, { scheme });
      expect(outcome).toMatchObject({
        reusedBytes: 6 * STRIPE,
        sentBytes: BYTES.length,
        survives: 1,
      });
      expect(packBytesMoved(rig, 'put')).toBeLessThan(4 * STORED);
      await expectStored(rig, { 'dir/big': BYTES });
    },
  );

  test('a change of one bit, with the same size and time, costs one chunk more', async () => {
    const { rig, vault, repair } = await atSixtyPercent({ big: BYTES });
    await vault.close();
    repair();
    const changed = BYTES.slice();
    changed[2 * STRIPE + 5] ^= 1;
    const other = await rig.open({ tuning });
    expect((await store(other, { big: changed })).reusedBytes).toBe(5.95 * STRIPE);
    expect(packBytesMoved(rig, 'put')).toBeLessThan(4.1 * STORED);
    await expectStored(rig, { big: changed });
  });

  test('the stored files of a folder are not sent or versioned again, unless they changed', async () => {
    const files = Object.fromEntries(
      [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((i) => [
        [`dir/${i}-a`, seededBytes(0.75 * STRIPE, i)],
        [`dir/${i}-b`, seededBytes(0.25 * STRIPE, 10 + i)],
      ]),
    );
    const { rig, vault, repair } = await atSixtyPercent(files);
    await eventually(() => namesIn(vault, 'dir')).toHaveLength(12);
    await vault.close();
    repair();
    files['dir/1-b'] = seededBytes(0.25 * STRIPE, 99);
    expect((await store(await rig.open({ tuning }), files)).storedFiles).toBe(20);
    expect(packBytesMoved(rig, 'put')).toBeLessThan(4.25 * STORED);
    const entries = await (await expectStored(rig, files)).list({ path: 'dir' });
    expect(entries.filter(({ earlier }) => earlier.length > 0)).toMatchObject([{ name: '1-b' }]);
  });

  test('it expires after 30 days by the providers’ clocks too, and its space is freed', async () => {
    const { rig, vault, repair } = await atSixtyPercent({ big: BYTES });
    await vault.close();
    repair();
    vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 31 * 86_400_000);
    const other = await rig.open();
    expect(await other.gc()).toMatchObject({ expiredUploads: 0, deletedPacks: 0 });
    for (const it of rig.providers) vi.spyOn(it, 'clockOffsetMs', 'get').mockReturnValue(0);
    expect(await other.gc()).toMatchObject({ expiredUploads: 1, deletedPacks: 18 });
  });
});

test('after an outage at 60%, the next try sends only the rest', async () => {
  const { rig, vault, upload, repair } = await atSixtyPercent({ big: BYTES });
  for (const provider of rig.providers)
    Object.assign(provider, { stalls: () => false, fails: () => true });
  await expect(upload.done).rejects.toMatchObject({ code: 'too-few-providers' });
  await upload.settled;
  repair();
  await store(vault, { big: BYTES });
  expect(packBytesMoved(rig, 'put')).toBeLessThan(4 * STORED);
  await expectStored(rig, { big: BYTES });
});

test('a pause ends the requests in flight, and the upload goes on from where it was', async () => {
  const { rig, vault, upload, repair } = await atSixtyPercent({ big: BYTES });
  const puts = () => rig.providers[0].requests.filter(({ verb, name }) => isPackPut(verb, name));
  await eventually(() => puts().length).toBeGreaterThan(6);
  upload.pause();
  repair();
  await store(vault, { other: '' });
  expect(puts()).toEqual([]);
  expect(upload.progress()).toMatchObject({ isHeld: true, sentBytes: 6 * STRIPE });
  upload.resume();
  expect(await upload.done).toMatchObject({ isHeld: false, sentBytes: BYTES.length });
  expect(await upload.settled).toBe(1);
  expect(packBytesMoved(rig, 'put')).toBeLessThan(4 * STORED);
  await expectStored(rig, { big: BYTES });
});

test('a cancelled upload leaves nothing that the collector does not take', async () => {
  const { rig, vault, upload, repair } = await atSixtyPercent({ big: BYTES });
  upload.pause();
  upload.cancel();
  await upload.settled;
  repair();
  expect(await vault.pendingUploads()).toEqual([]);
  await vault.gc();
  expect(await objectsOf(rig, 'packs')).toEqual([]);
});

test.each(['aes-rs', 'caont-rs'])(
  'a resumed %s upload gives the stripes that it takes over their last packs',
  async (scheme) => {
    const world = new MemoryWorld();
    const file = { providers: [...'ABCD'].map(configOf) };
    const first = await world.create(file, { k: 2, r: 2, tuning });
    const [source] = sourcesOf({ big: BYTES });
    const read = (offset, target) =>
      offset < 6 * STRIPE ? source.read(offset, target) : new Promise(() => {});
    world.down.add('D');
    first.upload([{ ...source, read }], { scheme });
    await eventually(() => first.pendingUploads()).toHaveLength(1);
    await first.close();
    world.down.clear();
    const other = await world.open(file, { tuning });
    const { reusedBytes, survives } = await store(other, { big: BYTES }, { scheme });
    expect([reusedBytes > 0, survives]).toEqual([true, 2]);
    world.down = new Set('AB');
    expect(digest(await fetchFile(other, 'big'))).toBe(digest(BYTES));
  },
);

test('a draft that comes out as a recorded version relies on that version’s list too', () => {
  const part = { stripe: 'data', offset: 0, length: 4, fileOffset: 0 };
  const draft = new Draft(sourcesOf({ file: 'text' })[0]);
  draft.adopt({ parts: [part], list: [{ stripe: 'list', offset: 0, length: 28 }] });
  draft.place(part);
  expect(draft).toMatchObject({ isRecorded: true, stripes: ['data', 'list'] });
});
