import { describe, expect, test } from 'vitest';
import { gcAfterWindow } from '../../testing/drive.ts';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { digest, fetchFile, seededBytes, startRig, store } from '../../testing/rig.ts';
import { packBytesMoved } from '../../testing/traffic.ts';
import { concatBytes, KIB, MIB, range, sum } from '../util/index.ts';

const NAMES = [...'abcdef'];
const SIX = { providers: NAMES.map(configOf) };
const NOISE = seededBytes(MIB);
const prose = (lines, seed = 0) =>
  Buffer.from(
    range(0, lines)
      .map((i) => `Line ${i} of text ${seed}, as any other.\n`)
      .join(''),
  );

async function start(options = {}) {
  const world = new MemoryWorld();
  const vault = await world.create(SIX, options);
  const held = (kind, names = NAMES) =>
    sum(names.flatMap((it) => world.names(it, kind).map((o) => world.objectsAt(it).get(o).length)));
  return { world, vault, held, fresh: () => world.open(SIX) };
}

async function expectFiles(vault, files) {
  for (const [path, bytes] of Object.entries(files))
    expect(digest(await fetchFile(vault, path)), path).toBe(digest(bytes));
}

describe('deduplication', () => {
  test('a renamed folder sends no data, from any device, and under 100 bytes a file', async () => {
    const { vault, held, fresh } = await start();
    const folder = (name) =>
      Object.fromEntries(range(0, 500).map((i) => [`${name}/${i}.bin`, seededBytes(500 + i)]));
    await store(vault, folder('old'));
    for (const [device, name] of [
      [vault, 'new'],
      [await fresh(), 'newer'],
    ]) {
      const [packs, records] = [held('packs'), held('records', ['a'])];
      expect(await store(device, folder(name))).toMatchObject({ newBytes: 0, survives: 2 });
      expect(held('packs')).toBe(packs);
      expect((held('records', ['a']) - records) / 500).toBeLessThan(100);
    }
    await expectFiles(await fresh(), { 'newer/7.bin': seededBytes(507) });
  });

  test('one inserted byte costs under 3% of the first upload', async () => {
    const { vault, held, fresh } = await start();
    const first = seededBytes(40 * MIB);
    await store(vault, { large: first });
    const before = held('packs');
    const large = concatBytes(first.subarray(0, 9e6), Uint8Array.of(1), first.subarray(9e6));
    await store(await fresh(), { large });
    expect(held('packs') / before).toBeLessThan(1.03);
    await expectFiles(await fresh(), { large });
  });

  test.each(['chacha-rs', 'ssms', 'aont-rs', 'shamir', 'secure-raid'])(
    '%s reuses chunks, but only those of its own scheme and layout',
    async (scheme) => {
      const { vault } = await start();
      const bytes = concatBytes(NOISE.subarray(0, 50 * KIB), prose(2000));
      await store(vault, { other: bytes });
      expect((await store(vault, { a: bytes }, { scheme })).newBytes).toBe(bytes.length);
      expect((await store(vault, { b: bytes }, { scheme })).newBytes).toBe(0);
      expect((await store(vault, { c: bytes }, { scheme, r: 1 })).newBytes).toBe(bytes.length);
      await expectFiles(vault, { a: bytes, b: bytes, c: bytes });
    },
  );

  test('a copy is sent again when the packs of its original are gone, unnoticed', async () => {
    const { world, vault, fresh } = await start();
    await store(vault, { first: NOISE });
    world.hidePacks((await vault.get('first')).extents[0].stripe, ['a', 'b', 'c']);
    expect(await store(vault, { copy: NOISE })).toMatchObject({ newBytes: MIB, survives: 2 });
    await expectFiles(await fresh(), { copy: NOISE });
  });

  test('repacked chunks are still found, and still compressed', async () => {
    const { vault, held, fresh } = await start();
    const kept = prose(20_000);
    await store(vault, { gone: concatBytes(NOISE, seededBytes(MIB, 2)), kept });
    await vault.remove(await vault.get('gone'));
    expect(await gcAfterWindow(vault)).toMatchObject({ repackedStripes: 1, left: [] });
    expect(held('packs')).toBeLessThan(kept.length / 4);
    for (const [i, device] of [vault, await fresh()].entries())
      expect((await store(device, { [`copy ${i}`]: kept })).newBytes).toBe(0);
    expect((await store(vault, { back: NOISE })).newBytes).toBe(MIB);
    await expectFiles(await fresh(), { kept, 'copy 1': kept, back: NOISE });
  });

  test('a new device compares by fingerprints, and downloads no file data', async () => {
    const rig = await startRig();
    const files = { large: seededBytes(6 * MIB), small: 'text' };
    await store(await rig.create(), files);
    const other = await rig.open();
    rig.forgetRequests();
    expect(await store(other, files)).toMatchObject({ unchangedFiles: 2 });
    expect(packBytesMoved(rig, 'put')).toBe(0);
    expect(packBytesMoved(rig, 'get')).toBeLessThan(200 * KIB);
  });

  test('a new device indexes little of a large vault for a small change, and still finds it', async () => {
    const rig = await startRig(3);
    const tuning = { stripeBytes: 20 * KIB };
    const file = NOISE.subarray(0, 100 * KIB);
    await store(await rig.create({ k: 2, r: 1, tuning }), { bulk: seededBytes(4 * MIB), file });
    const other = await rig.open({ tuning });
    rig.forgetRequests();
    expect((await store(other, { file: file.with(0, ~file[0]) })).newBytes).toBe(KIB);
    expect(sum(rig.providers.map(({ packReads }) => packReads.length))).toBeLessThan(40);
  });
});

describe('compression', () => {
  const TEXT = prose(60_000);

  test('text takes little room, reads by range with two providers gone, and is repaired', async () => {
    const { world, vault, held, fresh } = await start();
    await store(vault, { text: TEXT });
    const before = held('packs');
    expect(before).toBeLessThan(TEXT.length / 4);
    expect((await vault.usage()).transferredBytes / before).toBeCloseTo(1, 1);
    world.objectsAt('c').delete(world.names('c', 'packs')[0]);
    await vault.repair();
    expect(held('packs')).toBe(before);
    world.down = new Set(['a', 'b']);
    const range = { offset: MIB - 5, length: 10 };
    expect(await fetchFile(await fresh(), 'text', { range })).toEqual(
      TEXT.subarray(MIB - 5, MIB + 5),
    );
  });

  test('it can be switched off for every device', async () => {
    const { vault, held, fresh } = await start();
    await vault.compression.set(false);
    await store(await fresh(), { text: TEXT });
    expect(held('packs')).toBeGreaterThan(1.5 * TEXT.length);
  });

  test.each(['caont-rs', 'lamassu'])('%s is never compressed', async (scheme) => {
    const { vault, held } = await start();
    await store(vault, { text: TEXT }, { scheme });
    expect(held('packs')).toBeGreaterThan(1.5 * TEXT.length);
  });
});
