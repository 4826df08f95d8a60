import { expect, test } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { gcAfterWindow } from '../../testing/drive.ts';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { BLOCK, distinctBlocks, redundantBytes } from '../../testing/mirrors.ts';
import { digest, fetchFile, seededBytes, sourcesOf, startRig, store } from '../../testing/rig.ts';
import { TestStripe } from '../../testing/stripes.ts';
import { packBytesMoved } from '../../testing/traffic.ts';
import { eventually } from '../../testing/virtual-time.ts';
import { decodePackHead } from '../format/pack.ts';
import { decodeStripe } from '../schemes/packs.ts';
import { KIB } from '../util/bytes.ts';

const NAMES = [...'ABC'];
const FILE = { providers: NAMES.map(configOf) };
const LAYOUT = { k: 2, r: 1 };
const UNIT = LAYOUT.k * BLOCK;
const LAMASSU = { scheme: 'lamassu' };

function packsAt(world: MemoryWorld, provider: string): Uint8Array[] {
  const packs = world.names(provider, 'packs').map((name) => world.objectsAt(provider).get(name));
  return packs.filter((pack) => decodePackHead(pack).schemeCode === 96);
}

/** Found by position alone: each pack of a small stripe starts with its head and its metadata. */
function dataBlocksAt(world: MemoryWorld, provider: string): Set<string> {
  return distinctBlocks(...packsAt(world, provider).map((pack) => pack.subarray(2 * BLOCK)));
}

async function expectFiles(world: MemoryWorld, files: Record<string, Uint8Array>): Promise<void> {
  const vault = await world.open(FILE);
  for (const [path, bytes] of Object.entries(files)) {
    expect(digest(await fetchFile(vault, path)), path).toBe(digest(bytes));
  }
}

test('a file makes the same blocks beside any neighbours, in any stripe, and after repacking', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(FILE, { ...LAYOUT, tuning: { stripeBytes: 20 * UNIT } });
  const kept = { a: seededBytes(2.5 * UNIT), b: seededBytes(1), c: seededBytes(UNIT + 1) };
  const junk = { x: seededBytes(777), y: seededBytes(15.5 * UNIT) };
  await store(vault, kept, LAMASSU);
  const own = NAMES.map((name) => dataBlocksAt(world, name));
  expect(own.map(({ size }) => size)).toEqual([6, 6, 6]);

  const again = { a2: kept.a, c2: kept.c, b2: kept.b };
  await store(vault, { x: junk.x, a2: kept.a, y: junk.y, c2: kept.c, b2: kept.b }, LAMASSU);
  expect(NAMES.map((name) => dataBlocksAt(world, name).size)).toEqual([23, 23, 23]);

  for (const path of Object.keys({ ...kept, ...junk })) await vault.remove(await vault.get(path));
  expect((await gcAfterWindow(vault)).repackedStripes).toBeGreaterThan(0);
  await vault.gc();
  expect(NAMES.map((name) => dataBlocksAt(world, name))).toEqual(own);
  // The zeros between small files do not count as waste, or this would go on for ever.
  expect((await vault.gc()).repackedStripes).toBe(0);
  world.down.add('A');
  await expectFiles(world, again);
});

test.each([0.1, 0.5])(
  'at redundancy %d it deduplicates to within 2 percent of plain data',
  async (it) => {
    const world = new MemoryWorld();
    const data = redundantBytes(250, UNIT, it);
    await store(await world.create(FILE, LAYOUT), { data }, LAMASSU);
    for (const name of NAMES) {
      const ratio =
        (LAYOUT.k * distinctBlocks(...packsAt(world, name)).size) / distinctBlocks(data).size;
      expect(ratio).toBeGreaterThan(1);
      expect(ratio).toBeLessThan(1.02);
    }
  },
);

test('damage to a metadata span is read around, found and repaired', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(FILE, LAYOUT);
  const files = { file: seededBytes(20 * UNIT) };
  await store(vault, files, LAMASSU);
  const sound = digest(packsAt(world, 'A')[0]);
  packsAt(world, 'A')[0][BLOCK + 50] ^= 1;
  await expectFiles(world, files);
  expect((await vault.verify()).verdict).toBe('damaged');
  await vault.repair();
  expect(digest(packsAt(world, 'A')[0])).toBe(sound);
});

test('a resumed upload compares stripes with gaps in them, and fetches none', async () => {
  const rig = await startRig(3);
  const tuning = { stripeBytes: 4 * UNIT };
  const vault = await rig.create({ ...LAYOUT, tuning });
  const files = { small: seededBytes(100), big: seededBytes(8.5 * UNIT) };
  const [small, big] = sourcesOf(files);
  const read = (offset, target) => (offset < 7 * UNIT ? big.read(offset, target) : stuck);
  let release: () => void;
  const stuck = new Promise<void>((resolve) => {
    release = resolve;
  });
  vault.upload([small, { ...big, read }], LAMASSU).done.catch(() => {});
  const finished = 100 + 7 * UNIT;
  await eventually(async () => (await vault.pendingUploads())[0]?.doneBytes).toBe(finished);
  const closing = vault.close();
  release();
  await closing;

  const other = await rig.open({ tuning });
  rig.forgetRequests();
  expect(await store(other, files, LAMASSU)).toMatchObject({ reusedBytes: finished });
  // One byte of each pack shows that it is still there.
  expect(packBytesMoved(rig, 'get')).toBe(6);
  expect(digest(await fetchFile(other, 'big'))).toBe(digest(files.big));
});

test('once their heads are known, a small read fetches the metadata and one span of k packs', async () => {
  const rig = await startRig(3);
  const vault = await rig.create(LAYOUT);
  const bytes = seededBytes(70 * UNIT);
  await store(vault, { bytes }, LAMASSU);
  const range = { offset: 40 * UNIT - 2, length: 4 };
  const read = () => fetchFile(vault, 'bytes', { range, mode: 'plain' });
  expect([...(await read())]).toEqual([...bytes.subarray(range.offset, range.offset + 4)]);
  rig.forgetRequests();
  await read();
  expect(packBytesMoved(rig, 'get')).toBe(LAYOUT.k * (BLOCK + 64 * KIB));
});

test('its metadata opens only under the outer key, and in its own stripe', async () => {
  const core = await testCore();
  const encoded = await TestStripe.encode(core, { scheme: 'lamassu', ...LAYOUT, z: 0 }, 300);
  for (const change of [{ key: '00'.repeat(32) }, { id: '00'.repeat(16) }]) {
    const stripe = { ...encoded.stripe, ...change };
    const decoding = decodeStripe(core, stripe, encoded.parts([0, 1]), 0, new Uint8Array(300));
    await expect(decoding).rejects.toThrow('Metadata block 0 does not decrypt');
  }
});
