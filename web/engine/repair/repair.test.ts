import { readFile, rm, stat, truncate } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startDrive } from '../../testing/drive.ts';
import {
  digest,
  fetchFile,
  flipBit,
  seededBytes,
  startNodeRig,
  startRig,
  store,
} from '../../testing/rig.ts';
import { ProviderError } from '../errors.ts';
import { decodePackHead } from '../format/pack.ts';
import { range, sum } from '../util/lists.ts';

/** Three chunks. */
const BYTES = seededBytes(700_000);

async function rigWithFile(count = 6, options = {}, start = startRig) {
  const rig = await start(count);
  const cache = new Map();
  const vault = await rig.create({ cache });
  await store(vault, { file: BYTES }, options);
  const packs = await Promise.all(
    range(0, count).map(async (i) => (await rig.objects(i, 'packs'))[0]),
  );
  const packBytes = (await stat(packs.find(Boolean))).size;
  return { rig, vault, cache, packs, packBytes };
}

async function wipe(rig, index) {
  await rig.stop(index);
  await rm(rig.nodes[index].data, { recursive: true });
  await rig.start(index);
}

/** Counted where they leave the providers. */
async function packBytesDuring(rig, task) {
  rig.forgetRequests();
  const result = await task();
  return {
    result,
    bytes: sum(rig.providers.flatMap((it) => it.packReads.map(({ bytes }) => bytes))),
  };
}

const verdicts = (report) => report.providers.map(({ verdict }) => verdict);
const names = async (rig, index, kind) =>
  (await rig.objects(index, kind)).map((it) => basename(it)).sort();

describe('verify', () => {
  test('reads every pack or a sample, writes only a record, reports progress and can be cancelled', async () => {
    const { rig, vault, packBytes } = await rigWithFile();
    const steps = [];
    const full = await packBytesDuring(rig, () =>
      vault.verify({ onProgress: (it) => steps.push(it) }),
    );
    expect(full.result).toMatchObject({ verdict: 'sound', stripes: 1, keySurvives: 2 });
    expect(full.result.files).toMatchObject({
      bySurvival: [{ survives: 2, files: 1 }],
      weakest: [],
    });
    expect([full.bytes, full.result.downloadedBytes]).toEqual([6 * packBytes, 6 * packBytes]);
    const { doneBytes, totalBytes } = steps.findLast(({ stage }) => stage === 'checking');
    expect([doneBytes, Math.floor(totalBytes / 1000)]).toEqual([totalBytes, 700]);
    for (const { requests } of rig.providers) {
      const changes = requests.filter(({ verb }) => verb !== 'get' && verb !== 'list');
      expect(changes).toMatchObject([{ verb: 'put', name: expect.stringMatching(/^records/) }]);
    }

    const quick = await packBytesDuring(rig, () => vault.verify({ depth: 'quick' }));
    expect(quick.bytes).toBeLessThan(6 * 66_000);

    const controller = new AbortController();
    rig.providers[2].stalls = (_, name) => name.startsWith('packs/') && !void controller.abort();
    await expect(vault.verify({ signal: controller.signal })).rejects.toMatchObject({
      name: 'AbortError',
    });
  });

  test('a lost provider is unknown, and with no spare the vault stays degraded', async () => {
    const { rig } = await rigWithFile();
    await rig.stop(1);
    const vault = await rig.open();
    const { repaired, remaining } = await vault.repair();
    expect(repaired).toEqual({ roots: 0, records: 0, packs: 0 });
    expect(remaining).toEqual([expect.stringMatching(/^Node 2 .*not reachable.*replace/)]);
    await expect(vault.changeProviders({ retire: 'Node 2' })).rejects.toThrow(
      /takes 6 providers, and 5/,
    );
    const report = await vault.verify();
    expect(report.verdict).toBe('unknown');
    expect(report.providers[1]).toMatchObject({
      cause: 'not reachable',
      packs: { missing: 0, unknown: 1 },
    });
    expect(report.files.weakest).toEqual([{ path: 'file', survives: 1, r: 2 }]);
    for (const index of range(0, 6)) expect(await rig.objects(index, 'packs')).toHaveLength(1);
  });
});

describe('repair', () => {
  test('one flipped bit and a pack cut in half are named, and repaired from n − r packs', async () => {
    const { rig, vault, packs, packBytes } = await rigWithFile();
    const before = await Promise.all(packs.map((path) => readFile(path).then(digest)));
    await flipBit(packs[0], 100_000);
    await truncate(packs[4], packBytes >> 1);
    const report = await vault.verify();
    expect(verdicts(report)).toEqual(['damaged', 'sound', 'sound', 'sound', 'damaged', 'sound']);
    expect(report.files.weakest).toEqual([{ path: 'file', survives: 0, r: 2 }]);
    expect(await vault.health(await vault.get('file'))).toMatchObject({ survivesNow: 0 });

    // Another device, which reads the two packs before it believes those findings.
    const other = await rig.open();
    const { result, bytes } = await packBytesDuring(rig, () => other.repair());
    expect(result).toMatchObject({ repaired: { packs: 2 }, remaining: [] });
    expect(bytes).toBe(4 * packBytes + packBytes + (packBytes >> 1));
    expect(await Promise.all(packs.map((path) => readFile(path).then(digest)))).toEqual(before);
    expect((await packBytesDuring(rig, () => other.repair())).bytes).toBe(0);
    expect((await vault.verify({ depth: 'quick' })).verdict).toBe('sound');
    expect(await vault.health(await vault.get('file'))).toMatchObject({ survivesNow: 2 });
  });

  test('where providers cannot check their packs, it reads them, and a quick one says that it did not', async () => {
    const { rig, vault, cache, packs, packBytes } = await rigWithFile();
    for (const provider of rig.providers) provider.checks = false;
    await flipBit(packs[5], -9);
    expect(await vault.repair()).toMatchObject({
      repaired: { packs: 1 },
      remaining: [],
      notes: [],
    });
    expect((await vault.verify()).verdict).toBe('sound');

    await flipBit(packs[5], -9);
    expect(await packBytesDuring(rig, () => vault.repair({ quick: true }))).toMatchObject({
      bytes: 6,
      result: { repaired: { packs: 0 }, notes: [expect.stringContaining('not checked')] },
    });
    expect((await vault.verify()).verdict).toBe('damaged');
    const later = await rig.open({ cache });
    const { result, bytes } = await packBytesDuring(rig, () => later.repair({ quick: true }));
    expect(result.repaired.packs).toBe(1);
    expect(bytes).toBe(4 * packBytes + 5);

    // A source that turns out to be bad is replaced piece by piece, and repaired too.
    await rm(packs[5]);
    await flipBit(packs[0], 100_000);
    const surprised = await packBytesDuring(rig, () => later.repair({ quick: true }));
    expect(surprised.result.repaired.packs).toBe(2);
    expect(surprised.bytes).toBeLessThan(4 * packBytes + 66_000);
    expect((await later.verify()).verdict).toBe('sound');
  });

  test('more than r damaged packs are repaired while each chunk has n − r pieces', async () => {
    const { vault, packs } = await rigWithFile();
    for (const [i, path] of packs.entries()) await flipBit(path, 1000 + 66_000 * (i % 3));
    expect(await vault.repair()).toMatchObject({ repaired: { packs: 6 }, remaining: [] });
    for (const path of packs.slice(0, 3)) await flipBit(path, 1000);
    expect((await vault.repair()).remaining).toEqual([
      expect.stringMatching(/Too few sound packs/),
    ]);
    expect((await vault.verify()).files.bySurvival).toEqual([{ survives: -1, files: 1 }]);
  });

  test('two wiped nodes each get back their own root, records and packs', async () => {
    const { rig, packBytes } = await rigWithFile(6, { scheme: 'ssms' }, startNodeRig);
    const contents = () =>
      Promise.all(
        [1, 3].flatMap((i) => ['roots', 'records', 'packs'].map((it) => names(rig, i, it))),
      );
    const before = await contents();
    for (const index of [1, 3]) await wipe(rig, index);
    const providersFile = { providers: rig.file.providers.toReversed() };
    const vault = await rig.open({ providersFile });
    const report = await vault.verify();
    expect(report.providers[3]).toMatchObject({ root: 'missing', packs: { missing: 1 } });
    expect(report.keySurvives).toBe(0);
    const { result, bytes } = await packBytesDuring(rig, () => vault.repair({ refill: true }));
    expect(result).toMatchObject({ repaired: { roots: 2, packs: 2 }, remaining: [] });
    expect(bytes).toBe(4 * packBytes);
    // The verify and the repair have added records, which every node holds.
    const records = await names(rig, 0, 'records');
    expect(records).toEqual(expect.arrayContaining(before[1]));
    expect(await contents()).toEqual(before.with(1, records).with(4, records));
    expect(vault.problems).toEqual([]);
    await rig.stop(0, 2);
    expect(digest(await fetchFile(await rig.open(), 'file'))).toBe(digest(BYTES));
  });

  test('damaged roots and records are repaired, also at an address that has changed', async () => {
    const { rig } = await rigWithFile(6, {}, startNodeRig);
    await flipBit((await rig.objects(0, 'roots'))[0], 40);
    await flipBit((await rig.objects(2, 'records'))[0], 40);
    await rm(join(rig.nodes[3].data, 'records'), { recursive: true });
    const [first, ...others] = rig.file.providers;
    const moved = { ...first, url: first.url.replace('127.0.0.1', '127.1') };
    const vault = await rig.open({ providersFile: { providers: [moved, ...others] } });
    expect(verdicts(await vault.verify())).toEqual([
      'damaged',
      'sound',
      'damaged',
      'damaged',
      'sound',
      'sound',
    ]);
    expect((await vault.repair()).remaining).toEqual([]);
    expect((await vault.verify()).verdict).toBe('sound');
  });

  test('packs that an upload could not store are filled in', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    await rig.stop(2, 5);
    await store(vault, { file: BYTES }, { threshold: 4 });
    await rig.start(2, 5);
    const other = await rig.open();
    expect((await other.verify()).faults).toEqual([expect.stringContaining('2 packs')]);
    expect(await other.repair()).toMatchObject({ repaired: { packs: 2 }, remaining: [] });
    await rig.stop(0, 1);
    expect(digest(await fetchFile(await rig.open(), 'file'))).toBe(digest(BYTES));
  });

  test('a pack that its full provider refuses goes to a spare, and only one does', async () => {
    const { rig, vault, packs } = await rigWithFile(7);
    const holders = range(0, 7).filter((i) => packs[i]);
    for (const index of holders.slice(0, 2)) {
      await rm(packs[index]);
      rig.providers[index].failure = new ProviderError('permanent', 'its disk is full');
      rig.providers[index].fails = (verb, name) => verb === 'put' && name.startsWith('packs/');
    }
    const { repaired, remaining } = await vault.repair();
    expect(repaired.packs).toBe(1);
    expect(remaining).toEqual([expect.stringMatching(/its disk is full.*\(1 pack\)/)]);
    expect(await rig.objects(packs.indexOf(undefined), 'packs')).toHaveLength(1);
    expect((await vault.verify()).files.bySurvival).toEqual([{ survives: 1, files: 1 }]);
  });
});

test('a file whose list of extents is lost is named, and keeps no other from being repaired', async () => {
  const tuning = { stripeBytes: 100, inlineExtents: 1 };
  const { world, vault } = await startDrive({ other: 'other' }, { tuning });
  const [pack] = world.names('a', 'packs');
  await store(vault, { long: seededBytes(250) });
  const [{ stripe }] = (await vault.get('long')).extents;
  for (const provider of 'abc') {
    const objects = world.objectsAt(provider);
    for (const name of world.names(provider, 'packs'))
      if (decodePackHead(objects.get(name)).stripeId === stripe) objects.delete(name);
  }
  world.objectsAt('a').delete(pack);
  expect(await vault.repair()).toMatchObject({
    repaired: { packs: 1 },
    remaining: [expect.stringMatching(/^Too few sound packs/)],
  });
  expect(await vault.verify()).toMatchObject({
    verdict: 'damaged',
    files: { total: 2, weakest: [{ path: 'long', survives: -2 }] },
  });
});

test('verify names a file whose stripe no record places, and counts the others', async () => {
  const { world, vault, open } = await startDrive({ other: 'other' });
  const records = [];
  world.beforeChange = async (provider, _verb, name) => {
    if (provider === 'a' && name.startsWith('records/')) records.push(name);
  };
  await store(vault, { adrift: 'adrift' });
  for (const provider of 'abc') world.objectsAt(provider).delete(records[0]);
  const { faults, files } = await (await open()).verify();
  expect(faults).toContainEqual(expect.stringMatching(/^"adrift" cannot be read.*is lost/));
  expect(files).toMatchObject({ total: 2, weakest: [{ path: 'adrift', survives: -1 }] });
});
