import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MemoryCache } from '../../../server/platform/memory-cache.ts';
import { gcAfterWindow } from '../../testing/drive.ts';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { digest, fetchFile, seededBytes, sourcesOf, store } from '../../testing/rig.ts';
import { decodePackHead } from '../format/pack.ts';
import { Draft } from '../upload/draft.ts';
import { concatBytes, KIB, MIB, toHex } from '../util/bytes.ts';
import { range, sum } from '../util/lists.ts';

const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const FILE = { providers: NAMES.map(configOf) };
const PAPER = { scheme: 'caont-rs', chunking: { averageBytes: 8 * KIB, fixed: false } };
const SMALL = { tuning: { stripeBytes: 100 * KIB } };
const BYTES = seededBytes(500 * KIB);

async function begin(options = SMALL) {
  const world = new MemoryWorld();
  return { world, vault: await world.create(FILE, options) };
}

function bytesIn(world, kind = ''): number {
  const lengths = NAMES.flatMap((provider) =>
    world.names(provider, kind).map((name) => world.objectsAt(provider).get(name).length),
  );
  return sum(lengths);
}

/** The hashes of the spans at one provider, but for each pack's list of fingerprints. */
function spansAt(world, provider: string): string[] {
  return world.names(provider, 'packs').flatMap((name) => {
    const { spans } = decodePackHead(world.objectsAt(provider).get(name));
    return spans.slice(0, -1).map(({ sha256 }) => toHex(sha256));
  });
}

async function expectFiles(vault, files) {
  for (const [path, bytes] of Object.entries(files)) {
    expect(digest(await fetchFile(vault, path)), path).toBe(digest(bytes));
  }
}

function inserting(bytes, offset: number) {
  return concatBytes(bytes.subarray(0, offset), Uint8Array.of(7), bytes.subarray(offset));
}

describe('storing again', () => {
  test('one byte inserted in 64 MiB adds under 2%, and an unchanged file no pack', async () => {
    const { world, vault } = await begin({});
    const bytes = seededBytes(64 * MIB);
    const options = { scheme: 'caont-rs' };
    const empty = bytesIn(world);
    const first = await store(vault, { first: bytes }, options);
    expect(first).toMatchObject({ newBytes: bytes.length, duplicateBytes: 0, survives: 2 });
    const stored = bytesIn(world);
    expect((stored - empty) / bytes.length).toBeLessThan(1.51);

    const changed = inserting(bytes, 30 * MIB);
    const { newBytes, duplicateBytes } = await store(vault, { changed }, options);
    expect(newBytes).toBeGreaterThan(0);
    expect(newBytes + duplicateBytes).toBe(changed.length);
    expect(bytesIn(world) - stored).toBeLessThan(0.02 * (stored - empty));

    const packs = bytesIn(world, 'packs');
    const other = await world.open(FILE);
    const again = await store(other, { again: changed }, options);
    expect(again).toMatchObject({ newBytes: 0, duplicateBytes: changed.length, survives: 2 });
    expect(bytesIn(world, 'packs')).toBe(packs);
    expect(await other.pendingUploads()).toEqual([]);
    const wanted = { offset: 29 * MIB, length: 2 * MIB };
    expect(digest(await fetchFile(other, 'again', { range: wanted }))).toBe(
      digest(changed.subarray(29 * MIB, 31 * MIB)),
    );
  });

  test('one upload sends each chunk once, however its files repeat them', async () => {
    const { world, vault } = await begin();
    const files = {
      empty: new Uint8Array(0),
      one: Uint8Array.of(1),
      bytes: BYTES,
      zeros: new Uint8Array(300 * KIB),
      copy: BYTES,
      twice: concatBytes(BYTES, BYTES),
      'one more': Uint8Array.of(1),
    };
    const { newBytes, storedFiles, survives } = await store(vault, files, PAPER);
    expect([storedFiles, survives]).toEqual([7, 2]);
    expect(newBytes).toBeLessThan(BYTES.length + 100 * KIB);
    const spans = spansAt(world, 'a');
    expect(new Set(spans).size).toBe(spans.length);

    const logicalBytes = sum(Object.values(files).map(({ length }) => length));
    expect(await vault.usage()).toMatchObject({
      logicalBytes,
      logicalShareBytes: Math.round(1.5 * logicalBytes),
      transferredBytes: Math.round(1.5 * newBytes),
      heldBytes: bytesIn(world, 'packs'),
    });
    world.down = new Set(['a', 'c']);
    await expectFiles(await world.open(FILE), files);
  });

  test('cuts do not depend on how much is read at a time', async () => {
    const { world, vault } = await begin({});
    await store(vault, { whole: BYTES }, PAPER);
    for (const stripeBytes of [3001, 16 * KIB, 70_001]) {
      const other = await world.open(FILE, { tuning: { stripeBytes } });
      const files = { before: Uint8Array.of(1, 2, 3), [stripeBytes]: BYTES };
      expect((await store(other, files, PAPER)).newBytes).toBeLessThanOrEqual(3);
    }
  });

  test('fixed chunks find a changed byte, and lose their place at an inserted one', async () => {
    const { vault } = await begin();
    await vault.zones.setChunking({ averageBytes: 4 * KIB, fixed: true });
    const newOf = async (file) => (await store(vault, { file }, { scheme: 'caont-rs' })).newBytes;
    await newOf(BYTES);
    expect(await newOf(BYTES.with(5000, ~BYTES[5000]))).toBe(4 * KIB);
    expect(await newOf(inserting(BYTES, 400 * KIB))).toBe(100 * KIB + 1);
  });

  test('a long list of extents is stored as data, and once for an unchanged file', async () => {
    const { world, vault } = await begin({ tuning: { inlineExtents: 4 } });
    const file = concatBytes(...range(0, 8).map(() => BYTES.subarray(0, 40 * KIB)));
    await store(vault, { file }, PAPER);
    const packs = bytesIn(world, 'packs');
    expect(await store(vault, { file }, PAPER)).toMatchObject({ unchangedFiles: 1 });
    expect(await vault.get('file')).toMatchObject({ indirect: true, earlier: [] });
    expect(bytesIn(world, 'packs')).toBe(packs);
    await expectFiles(vault, { file });
  });

  test('a run of one chunk takes the memory and the room of one, and reads back', async () => {
    const { vault } = await begin({ tuning: { inlineExtents: 4, stripeBytes: 100 * KIB } });
    const zeros = new Uint8Array(400 * KIB);
    const image = concatBytes(zeros, BYTES.subarray(0, 200 * KIB), zeros, Uint8Array.of(1));
    const options = { scheme: 'caont-rs', chunking: { averageBytes: 4 * KIB, fixed: true } };
    const place = vi.spyOn(Draft.prototype, 'place');
    onTestFinished(() => place.mockRestore());
    expect(await store(vault, { image }, options)).toMatchObject({ newBytes: 204 * KIB + 1 });
    expect(place.mock.calls[0][0]).toMatchObject({ length: 4 * KIB, times: 100 });
    expect(await store(vault, { again: image }, options)).toMatchObject({ newBytes: 0 });
    // It names a stripe for each part that it keeps.
    for (const draft of new Set(place.mock.contexts)) expect(draft.stripes.length).toBeLessThan(12);
    // Zeros, three stripes of other chunks, zeros, and the last byte.
    expect(await vault.get('image')).toMatchObject({ extents: [{ length: 6 * 28 }] });
    await vault.gc();
    await expectFiles(vault, { image, again: image });
    const range = { offset: 601 * KIB, length: 399 * KIB + 1 };
    expect(digest(await fetchFile(vault, 'image', { range }))).toBe(
      digest(image.subarray(range.offset)),
    );
  });

  test('a file that cannot be read is skipped, and spoils no chunk of its neighbours', async () => {
    const { vault } = await begin();
    const files = { before: BYTES.subarray(0, 9999), bad: BYTES, after: BYTES };
    const sources = sourcesOf(files);
    const { read } = sources[1];
    sources[1].read = (offset, target) =>
      offset > 200 * KIB ? Promise.reject(new Error('it is gone')) : read(offset, target);
    const { skipped, storedFiles } = await vault.upload(sources, PAPER).done;
    expect([skipped, storedFiles]).toEqual([[{ path: 'bad', cause: 'it is gone' }], 2]);
    await expectFiles(vault, { before: files.before, after: BYTES });
  });

  test('chunk sizes are checked before anything is sent', async () => {
    const { vault } = await begin();
    const chunking = { averageBytes: 5000, fixed: false };
    expect(() => vault.upload([], { ...PAPER, chunking })).toThrow(/one of 4, 8, 16/);
    expect(() => vault.upload([], { ...PAPER, scheme: 'aes-rs' })).toThrow(/takes no chunk size/);
  });
});

describe('the index', () => {
  test('follows snapshots, outlasts damage to the cache, and shows no fingerprint', async () => {
    const options = { tuning: { ...SMALL.tuning, tailRecords: 2 } };
    const { world, vault } = await begin(options);
    await store(vault, { file: BYTES }, PAPER);
    const cache = new MemoryCache();
    const other = await world.open(FILE, { ...options, cache });
    expect((await store(other, { again: BYTES }, PAPER)).newBytes).toBe(0);

    const later = seededBytes(50 * KIB);
    await store(vault, { later }, PAPER);
    const lists = await cache.scan('chunks/listed/');
    expect(lists).not.toEqual([]);
    await cache.write(lists.map(([key, value]) => [key, value.with(20, ~value[20])]));
    expect((await store(other, { 'later again': later, third: BYTES }, PAPER)).newBytes).toBe(0);
    const hints = await cache.scan('chunks/hint/');
    expect(new Set(hints.map(([key]) => key.length - 'chunks/hint/'.length))).toEqual(
      new Set([16]),
    );

    for (const entry of await other.list()) await other.remove(entry);
    await gcAfterWindow(other);
    await store(other, { last: seededBytes(4 * KIB) }, PAPER);
    expect((await cache.scan('chunks/hint/')).length).toBeOneOf([1, 2]);
  });

  test('chunks whose packs were found lost are sent again', async () => {
    const { world, vault } = await begin();
    await store(vault, { file: BYTES }, PAPER);
    for (const provider of ['a', 'b', 'c']) {
      for (const name of world.names(provider, 'packs')) world.objectsAt(provider).delete(name);
    }
    await vault.verify();
    expect((await store(vault, { file: BYTES }, PAPER)).newBytes).toBe(BYTES.length);
    await expectFiles(await world.open(FILE), { file: BYTES });
  });

  test('an interrupted upload goes on from its chunks, and records no file twice', async () => {
    const { world, vault } = await begin();
    const files = { small: seededBytes(20 * KIB), large: seededBytes(2 * MIB) };
    const stop = new AbortController();
    const upload = vault.upload(sourcesOf(files), { ...PAPER, signal: stop.signal });
    world.beforeChange = async () => void (upload.progress().storedFiles > 0 && stop.abort());
    await expect(upload.done).rejects.toThrow(/abort/);
    await upload.settled;
    world.beforeChange = async () => {};

    const other = await world.open(FILE, SMALL);
    const { newBytes, reusedBytes, totalBytes } = await store(other, files, PAPER);
    expect(reusedBytes).toBeGreaterThan(100 * KIB);
    expect(newBytes).toBe(totalBytes - reusedBytes);
    expect((await other.get('small')).earlier).toEqual([]);
    expect(await other.pendingUploads()).toEqual([]);
    await expectFiles(other, files);
  });
});

describe('freeing space', () => {
  test('a repack keeps the very same pieces, and they go on deduplicating', async () => {
    const { world, vault } = await begin({});
    const files = { kept: BYTES.subarray(0, 100 * KIB), tiny: Uint8Array.of(1) };
    await store(vault, { large: BYTES }, PAPER);
    await store(vault, files, PAPER);
    const before = NAMES.map((provider) => spansAt(world, provider));
    await vault.remove(await vault.get('large'));
    expect(await gcAfterWindow(vault)).toMatchObject({ repackedStripes: 1, left: [] });
    expect(await vault.gc()).toMatchObject({ repackedStripes: 0, deletedPacks: 0 });
    expect(bytesIn(world, 'packs')).toBeLessThan(1.6 * files.kept.length);
    NAMES.forEach((provider, i) => {
      expect(before[i]).toEqual(expect.arrayContaining(spansAt(world, provider)));
    });
    for (const device of [vault, await world.open(FILE)]) {
      expect((await store(device, files, PAPER)).newBytes).toBe(0);
    }
    const { duplicateBytes } = await store(vault, { large: BYTES }, PAPER);
    expect(duplicateBytes).toBeGreaterThan(80 * KIB);
    await expectFiles(await world.open(FILE), { ...files, large: BYTES });
  });

  test('an upload stays whole when the garbage that it matched is collected', async () => {
    const { world, vault } = await begin();
    await store(vault, { old: BYTES }, PAPER);
    await vault.remove(await vault.get('old'));
    const collector = await world.open(FILE, SMALL);
    const [source] = sourcesOf({ file: BYTES });
    let collection: Promise<{ deletedPacks: number }> | undefined;
    const read = async (offset, target) => {
      if (offset >= 400 * KIB) collection ??= collector.gc({ now: true });
      await collection;
      return source.read(offset, target);
    };
    const upload = vault.upload([{ ...source, read }], PAPER);
    expect(await upload.done).toMatchObject({ storedFiles: 1, newBytes: BYTES.length });
    await upload.settled;
    expect((await collection).deletedPacks).toBeGreaterThan(0);
    await collector.gc({ now: true });
    await expectFiles(await world.open(FILE), { file: BYTES });
    expect((await vault.get('file')).earlier).toEqual([]);
  });
});

test('a file that goes back and forth between stripes is read with few requests', async () => {
  const { world, vault } = await begin({});
  const options = { scheme: 'caont-rs', chunking: { averageBytes: 4 * KIB, fixed: true } };
  await store(vault, { first: BYTES }, options);
  const file = BYTES.map((byte, i) => (i % (8 * KIB) === 0 ? ~byte : byte));
  await store(vault, { file }, options);
  expect((await vault.get('file')).extents.length).toBeGreaterThan(100);
  const get = vi.spyOn(world.objectsAt('a'), 'get');
  await expectFiles(vault, { file });
  expect(get.mock.calls.length).toBeLessThanOrEqual(4);
  const wanted = { offset: 5000, length: 99_999 };
  const part = await fetchFile(vault, 'file', { range: wanted });
  expect(digest(part)).toBe(digest(file.subarray(5000, 104_999)));
});
