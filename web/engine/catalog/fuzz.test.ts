import { constants, deflateRawSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { MemoryCache } from '../../../server/platform/memory-cache.ts';
import { testCore } from '../../testing/core.ts';
import { FUZZ_CONFIG, fuzz, throwWorst } from '../../testing/fuzz.ts';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { collect, seededBytes, store } from '../../testing/rig.ts';
import { fewer } from '../../testing/soak.ts';
import { stopVirtualTime } from '../../testing/virtual-time.ts';
import { thumbnailOf } from '../files/index.ts';
import { parseJson } from '../format/fields.ts';
import { hashOf } from '../format/names.ts';
import { secretOf, sharesIn } from '../membership/generation.ts';
import { deriveKeys, seal, unseal } from '../membership/keys.ts';
import { decodeRoot, encodeRoot } from '../membership/root.ts';
import { SCHEMES } from '../schemes/registry.ts';
import { concatBytes, fromHex, MIB, utf8 } from '../util/bytes.ts';
import { isSegment, openRecord, packJson, sealRecord, unpackJson } from './record.ts';
import { pageSchema } from './schemas.ts';

vi.setConfig(FUZZ_CONFIG);
const NAMES = [...'ABCD'];
const FILE = { providers: NAMES.map(configOf) };
const core = await testCore();

/** A vault with every kind of record, and a snapshot of several levels. */
async function richVault() {
  const world = new MemoryWorld();
  const tuning = { stripeBytes: 300, inlineExtents: 2, pageCharacters: 300, tailRecords: 1000 };
  let vault = await world.create(FILE, { k: 2, r: 1, tuning });
  const fill = async (folder: string) => {
    await store(vault, { [`${folder}/kept`]: 'kept', [`${folder}/gone`]: seededBytes(280) });
    await store(vault, { [`${folder}/long`]: seededBytes(700) }, { scheme: 'ssms' });
    await vault.remove(await vault.get(`${folder}/gone`));
  };
  await fill('a');
  await vault.gc({ now: true });
  await (await world.open(FILE, { tuning: { ...tuning, tailRecords: 1 } })).setCoding({ k: 2 });
  vault = await world.open(FILE, { tuning });
  await fill('b');
  await vault.gc();
  await vault.setCoding({ scheme: 'shamir', k: 1, z: 1 });
  await vault.settled();
  return { world, ...(await keysIn(world)) };
}

async function keysIn(world) {
  const roots = NAMES.map((it) => decodeRoot(world.objectsAt(it).get(world.names(it, 'roots')[0])));
  const secret = secretOf(core, { config: roots[0], shares: sharesIn(roots) });
  return { roots, keys: await deriveKeys(secret.slice(0, 32)) };
}

function recordsIn(world): string[] {
  return world.names('A', 'records').filter((name) => !isSegment(world.objectsAt('A').get(name)));
}

async function replaceObject(world, provider: string, old: string, bytes: Uint8Array) {
  world.objectsAt(provider).delete(old);
  world.objectsAt(provider).set(`${old.split('/')[0]}/${await hashOf(bytes)}`, bytes);
}

/** Opens the vault and goes through all of it. One failure does not keep it from the next part. */
async function useVault(world, options = {}) {
  const vault = await world.open(FILE, options);
  const readAll = async () => {
    const reads = [];
    for await (const entry of vault.walk(await vault.get(''))) {
      if (entry.type === 'file') reads.push(async () => collect(vault.read(entry)));
    }
    await throwWorst(reads);
  };
  await throwWorst([
    readAll,
    () => vault.verify({ depth: 'quick' }),
    () => vault.pendingUploads(),
  ]).finally(() => vault.close());
}

test('a root, as bytes, and as a vault config that every provider has with a valid MAC', async () => {
  const { world, roots, keys } = await richVault();
  const text = (value) => utf8(JSON.stringify(value));
  const stored = parseJson(world.objectsAt('A').get(world.names('A', 'roots')[0]));
  const either = (mutator) => ({ ...stored, version: 1 + mutator.below(2) });
  await fuzz('root bytes', 1500, (it) =>
    decodeRoot(it.below(2) ? it.bytes(text(either(it))) : text(it.json(either(it)))),
  );
  await fuzz('root', 30, async (mutator) => {
    const config = decodeRoot(text(mutator.json(either(mutator))));
    const altered = world.copy();
    for (const [i, name] of NAMES.entries()) {
      const { provider, share } = i === 0 ? config : roots[i];
      const { bytes } = await encodeRoot(keys, config, provider, fromHex(share));
      await replaceObject(altered, name, world.names(name, 'roots')[0], bytes);
    }
    await useVault(altered);
  });
});

test('a record, under a valid seal', async () => {
  let { world, keys } = await richVault();
  const names = recordsIn(world);
  const opened = await Promise.all(
    names.map((it) => openRecord(keys, world.objectsAt('A').get(it))),
  );
  // Names are random, and the cases must not be.
  const records = opened
    .map((record, i) => ({ record, name: names[i] }))
    .sort((a, b) => a.record.depth - b.record.depth);
  expect(opened.some(({ snapshot }) => snapshot)).toBe(true);
  const header = world.objectsAt('A').get(names[0]).slice(0, 6);
  const sealed = async (body) =>
    concatBytes(header, await seal(keys.record, concatBytes(header, fromHex(keys.id)), body));

  await fuzz('record', fewer(60), async (mutator) => {
    const { record, name } = mutator.pick(records);
    const bytes = await sealRecord(keys, mutator.json(record) ?? 0);
    await openRecord(keys, bytes);
    const altered = world.copy();
    for (const provider of NAMES) await replaceObject(altered, provider, name, bytes);
    await useVault(altered);
  });

  // Broken bytes must meet the real WebCrypto and the real inflater.
  stopVirtualTime();
  ({ keys } = await keysIn(world));
  await fuzz('record bytes', fewer(150), async (mutator) => {
    const body = await packJson(mutator.pick(records).record);
    const bytes = mutator.below(2)
      ? mutator.bytes(await sealed(body))
      : await sealed(mutator.below(9) ? mutator.bytes(body) : body);
    await openRecord(keys, bytes);
  });

  const zeros = deflateRawSync(Buffer.alloc(MIB), { finishFlush: constants.Z_FULL_FLUSH });
  const eightGiB = concatBytes(Uint8Array.of(0x78, 0x9c), Buffer.concat(Array(8192).fill(zeros)));
  const nested = concatBytes(Uint8Array.of(0x78, 0x9c), deflateRawSync('['.repeat(MIB)));
  for (const bomb of [eightGiB, nested]) {
    await expect(openRecord(keys, await sealed(bomb))).rejects.toMatchObject({ code: 'damaged' });
  }
});

test('a snapshot’s page, under a valid seal', async () => {
  const { world, keys } = await richVault();
  const warm = new MemoryCache();
  await (await world.open(FILE, { cache: warm, fromCopies: true })).verify();
  const offsetIn = ([key]) => Number(key.split('/')[2]);
  const cached = (await warm.scan('page/')).sort((a, b) => offsetIn(a) - offsetIn(b));
  const pages = await Promise.all(
    cached.map(async ([key, bytes]) => [
      key,
      await unpackJson(pageSchema, await unseal(keys.cache, utf8(key), bytes)),
    ]),
  );
  expect(pages.some(([, page]) => page.pages.length > 0)).toBe(true);
  // The cache is the way in: a page in a pack would take new packs, names and records.
  const cacheWith = async (key, page) => {
    const cache = new MemoryCache();
    await cache.write([...cached, [key, await seal(keys.cache, utf8(key), await packJson(page))]]);
    return cache;
  };
  await fuzz('page', fewer(30), async (mutator) => {
    const [key, page] = mutator.pick(pages);
    await useVault(world, { cache: await cacheWith(key, mutator.json(page)) });
  });

  const [key] = pages.find(([, page]) => page.rows.some(({ path }) => path === 'a/kept'));
  const loop = { rows: [], pages: [['', offsetIn([key]), 1]] };
  // A malformed snapshot is set aside. What it held must then count as missing, and not as garbage.
  const vault = await world.open(FILE, { cache: await cacheWith(key, loop) });
  await expect(vault.get('a/kept')).rejects.toThrow('damaged or missing');
  expect(await vault.verify()).toMatchObject({ verdict: 'damaged', limitedBy: 'catalog' });
  await expect(vault.gc({ now: true })).rejects.toMatchObject({ code: 'damaged' });
  await useVault(world);
});

test('a stripe that is stated with another scheme, layout or key than it has', async () => {
  const world = new MemoryWorld();
  await store(await world.create(FILE, { k: 2, r: 1 }), { file: seededBytes(90) });
  const { keys } = await keysIn(world);
  const layouts = [{}, { k: 1, z: 1 }];
  const lies = SCHEMES.flatMap(({ id: scheme }) =>
    layouts.flatMap((layout) => [
      { scheme, ...layout },
      { scheme, ...layout, key: undefined },
    ]),
  );
  let turn = 0;
  await fuzz('stripe', lies.length, async () => {
    const lie = lies[turn++ % lies.length];
    const altered = world.copy();
    for (const name of world.names('A', 'records')) {
      const record = await openRecord(keys, world.objectsAt('A').get(name));
      const stripes = record.stripes.map((it) => ({ ...it, ...lie }));
      const bytes = await sealRecord(keys, { ...record, stripes });
      for (const provider of NAMES) await replaceObject(altered, provider, name, bytes);
    }
    await useVault(altered);
  });
});

test('moves that go round in a circle', async () => {
  const { world, keys } = await richVault();
  const vault = await world.open(FILE);
  const [{ stripe }] = (await vault.get('b/kept')).extents;
  const [name] = recordsIn(world);
  const record = await openRecord(keys, world.objectsAt('A').get(name));
  const moves = [{ from: stripe, to: stripe, ranges: [[0, 300, 0]] }];
  const bytes = await sealRecord(keys, { ...record, snapshot: undefined, depth: 1000, moves });
  for (const provider of NAMES) await replaceObject(world, provider, 'records/none', bytes);
  await expect(useVault(world)).rejects.toMatchObject({ code: 'damaged' });
});

test('a zone file, and a stripe that lists other chunks than it has', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(FILE, { k: 2, r: 1 });
  const file = JSON.parse(await vault.zones.export());
  const files = { one: seededBytes(90), two: seededBytes(50) };
  await store(vault, files, { scheme: 'caont-rs' });
  await fuzz('zone file', fewer(60), async (mutator) => {
    const other = await world.copy().open(FILE);
    await other.zones.import(JSON.stringify(mutator.json(file)));
  });
  const { keys } = await keysIn(world);
  const cuts = [[90, 50, 64], [50, 90, 64], [140, 32, 32], [172, 32], [90, 50], [], undefined];
  let turn = 0;
  await fuzz('chunks', cuts.length, async () => {
    const chunks = cuts[turn++ % cuts.length];
    const altered = world.copy();
    for (const name of world.names('A', 'records')) {
      const record = await openRecord(keys, world.objectsAt('A').get(name));
      const stripes = record.stripes.map((stripe) => ({ ...stripe, chunks }));
      const bytes = await sealRecord(keys, { ...record, stripes });
      for (const provider of NAMES) await replaceObject(altered, provider, name, bytes);
    }
    const opened = await altered.open(FILE);
    expect(await collect(opened.read(await opened.get('one')))).toEqual(Buffer.from(files.one));
  });
});

test('a stripe’s frames and list of chunks, and a thumbnail, stated falsely', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(FILE, { k: 2, r: 1 });
  const text = 'It compresses. '.repeat(400);
  await store(vault, { text });
  const facts = { taken: '2024-05-01T12:30:00', seconds: 2, failedIn: ['Firefox'] };
  await vault.thumbnails.save([[await vault.get('text'), { bytes: seededBytes(90), ...facts }]]);
  await vault.settled();
  const { keys } = await keysIn(world);
  const records = [];
  for (const name of recordsIn(world))
    records.push({ name, record: await openRecord(keys, world.objectsAt('A').get(name)) });
  const framed = records.find(({ record }) => record.stripes[0]?.zstd);
  const attaching = records.find(({ record }) => record.attached);

  await fuzz('new fields', 30, async (mutator) => {
    const { name, record } = structuredClone(mutator.pick([framed, attaching]));
    const [stripe] = record.stripes;
    const { zstd, listed } = stripe;
    if (record.attached) record.attached = mutator.json(record.attached);
    else Object.assign(stripe, mutator.json({ zstd, listed }));
    const bytes = await sealRecord(keys, record);
    await openRecord(keys, bytes);
    const altered = world.copy();
    for (const provider of NAMES) await replaceObject(altered, provider, name, bytes);
    const other = await altered.open(FILE);
    const file = await other.get('text');
    await throwWorst([
      async () => expect(`${await collect(other.read(file))}`).toBe(text),
      () => thumbnailOf(file),
      () => other.thumbnails.read([file]),
      () => store(other, { again: text }),
    ]).finally(() => other.close());
  });
});
