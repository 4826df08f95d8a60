import { readFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import {
  digest,
  fetchFile,
  namesIn,
  seededBytes,
  sourcesOf,
  startNodeRig,
  startRig,
  store,
} from '../../testing/rig.ts';
import { IS_SOAK } from '../../testing/soak.ts';
import { eventually } from '../../testing/virtual-time.ts';
import { ProviderError } from '../errors.ts';
import { decodePackHead } from '../format/pack.ts';
import { KIB, MIB } from '../util/bytes.ts';
import { range } from '../util/lists.ts';
import { placeStripe } from './placement.ts';

const BYTES = seededBytes(MIB);
const packPuts = (verb, name) => verb === 'put' && name.startsWith('packs/');

async function expectStored(rig, bytes = BYTES) {
  expect(digest(await fetchFile(await rig.open(), 'file'))).toBe(digest(bytes));
}

async function packCounts(rig) {
  return Promise.all(rig.nodes.map(async (_, i) => (await rig.objects(i, 'packs')).length));
}

describe('the write threshold', () => {
  test('with one node off the file is stored, and shows as weaker', async () => {
    const rig = await startNodeRig();
    const vault = await rig.create();
    await rig.stop(2);
    expect((await store(vault, { file: BYTES })).survives).toBe(1);
    await rig.start(2);
    await vault.refresh();
    expect(await vault.health(await vault.get('file'))).toMatchObject({
      survivesNow: 1,
      survivesAtBest: 1,
    });
    await expectStored(rig);
  });

  test('with two off nothing is sent, and the providers are named', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    await rig.stop(0, 5);
    await expect(store(vault, { file: BYTES })).rejects.toThrow(
      /Storing needs 5 .*Node 1 .*Node 6/,
    );
    expect(await packCounts(rig)).toEqual([0, 0, 0, 0, 0, 0]);
  });

  test('a full provider is called full, though it has answered other requests since', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    const [first, second] = rig.providers;
    first.fails = packPuts;
    first.failure = new ProviderError('permanent', 'its disk is full');
    second.put = async () => {
      await eventually(() => first.requests.some((it) => packPuts(it.verb, it.name))).toBe(true);
      await vault.refresh();
      throw first.failure;
    };
    await expect(store(vault, { file: 'text' })).rejects.toThrow(
      /Node 1 [^;]*disk is full; Node 2/,
    );
  });

  test('a file that is stored without a full provider names that cause', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    rig.providers[0].fails = packPuts;
    rig.providers[0].failure = new ProviderError('permanent', 'its disk is full');
    const upload = vault.upload(sourcesOf({ file: 'text' }));
    expect(await upload.settled).toBe(1);
    expect(upload.progress().lacking).toMatchObject([{ cause: 'its disk is full' }]);
  });

  test('a paused upload goes on when the threshold is lowered', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    rig.providers[0].fails = rig.providers[1].fails = packPuts;
    rig.providers[0].failure = new ProviderError('permanent', 'its disk is full');
    const upload = vault.upload(sourcesOf({ file: BYTES }), { pauseWhenShort: true });
    await eventually(() => upload.progress().paused?.message).toMatch(
      /Node 1 .*disk is full; Node 2/,
    );
    expect(await namesIn(vault)).toEqual([]);
    upload.setThreshold(4);
    expect(await upload.done).toMatchObject({ storedFiles: 1, paused: undefined });
    expect(await upload.settled).toBe(0);
    await expectStored(rig);
  });

  test('an upload outlasts the loss of the whole network, at full strength', async () => {
    const rig = await startRig();
    const vault = await rig.create({ tuning: { stripeBytes: MIB } });
    const bytes = seededBytes(5 * MIB);
    for (const provider of rig.providers) provider.bytesPerSecond = MIB;
    const upload = vault.upload(sourcesOf({ file: bytes }), { pauseWhenShort: true });
    await eventually(() => upload.progress().sentBytes).toBeGreaterThan(MIB);
    await rig.stop(...range(0, 6));
    await eventually(() => upload.progress().paused).toBeDefined();
    await rig.start(...range(0, 6));
    await eventually(() => upload.progress().paused).toBeUndefined();
    expect(await upload.done).toMatchObject({ sentBytes: bytes.length, storedFiles: 1 });
    expect(await upload.settled).toBe(2);
    await expectStored(rig, bytes);
  });

  test('a file is stored before its slowest pack, which is recorded when it lands', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    rig.providers[3].bytesPerSecond = 100 * KIB;
    const upload = vault.upload(sourcesOf({ file: BYTES }));
    await upload.done;
    expect((await vault.health(await vault.get('file'))).survivesAtBest).toBe(1);
    expect(await upload.settled).toBe(2);
    const other = await rig.open();
    expect((await other.health(await other.get('file'))).survivesAtBest).toBe(2);
  });

  test('a slow provider gets every pack, though they outgrow their budget', async () => {
    const rig = await startRig(3);
    const vault = await rig.create({ passphrase: 'secret', k: 1, r: 2 });
    const slow = rig.providers[2];
    const put = slow.put.bind(slow);
    // It takes nothing until the others have had more than the 48 MiB that stragglers may hold.
    const isFarBehind = () =>
      rig.providers[0].requests.filter((it) => packPuts(it.verb, it.name)).length > 15;
    slow.put = async (name, ...rest) => {
      if (packPuts('put', name)) await eventually(isFarBehind).toBe(true);
      return put(name, ...rest);
    };
    expect((await store(vault, { file: seededBytes(69 * MIB) })).survives).toBe(2);
    expect(await packCounts(rig)).toEqual([18, 18, 18]);
  });

  test('slow providers are waited for until they are skipped, at the stated cost', async () => {
    const rig = await startRig();
    const vault = await rig.create({ stallMs: 3_600_000 });
    rig.providers[1].stalls = rig.providers[4].stalls = packPuts;
    const upload = vault.upload(sourcesOf({ file: BYTES }));
    const offers = () => upload.progress().waitingFor;
    await eventually(offers).toMatchObject([{ survives: 1 }, { survives: 1 }]);
    upload.skipProvider(offers()[0].id);
    await eventually(offers).toMatchObject([{ survives: 0 }]);
    upload.skipProvider(offers()[0].id);
    expect(await upload.settled).toBe(0);
    expect(upload.progress().lacking).toEqual(
      ['Node 2', 'Node 5'].map((name) => ({
        provider: expect.stringContaining(name),
        cause: 'it was skipped',
      })),
    );
    expect(() => upload.skipProvider(vault.providers[0].id)).toThrow('could not be read without');
    await expectStored(rig);
  });

  test('a silent put is given time while its provider answers, and given up when it does not', async () => {
    const rig = await startRig();
    const vault = await rig.create({ stallMs: 1000 });
    rig.providers[0].putDelayMs = 2500;
    rig.providers[1].stalls = () =>
      rig.providers[1].requests.some((it) => packPuts(it.verb, it.name));
    expect((await store(vault, { file: BYTES })).survives).toBe(1);
    expect(await packCounts(rig)).toEqual([1, 0, 1, 1, 1, 1]);
    expect(vault.providers[1].fault).toBe('it stopped answering');
  });

  test('the progress names a slow provider as the limit', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    rig.providers[4].bytesPerSecond = 10 * KIB;
    const upload = vault.upload(sourcesOf({ file: BYTES }), { threshold: 6 });
    await eventually(() => upload.progress().limit).toEqual({
      stage: 'network',
      provider: expect.stringMatching(/^Node 5/),
    });
    upload.cancel();
  });

  test('a passing fault is retried', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    for (const provider of rig.providers) {
      let failures = 2;
      provider.fails = (verb, name) => packPuts(verb, name) && failures-- > 0;
    }
    expect((await store(vault, { file: BYTES })).survives).toBe(2);
  });
});

test('a cancelled upload stores nothing and frees its memory, and the next try works', async () => {
  const rig = await startRig();
  const vault = await rig.create();
  const bytes = seededBytes(33 * MIB);
  for (const provider of rig.providers) provider.stalls = packPuts;
  for (const _ of range(0, 3)) {
    rig.forgetRequests();
    const upload = vault.upload(sourcesOf({ file: bytes }), { pauseWhenShort: true });
    await eventually(() => rig.providers[0].requests.some(({ verb }) => verb === 'put')).toBe(true);
    upload.cancel();
    await expect(upload.done).rejects.toMatchObject({ name: 'AbortError' });
    await upload.settled;
  }
  expect(await namesIn(vault)).toEqual([]);
  for (const provider of rig.providers) provider.stalls = () => false;
  await store(vault, { file: bytes });
  await expectStored(rig, bytes);
});

describe('more providers than n', () => {
  test('stripes rotate over a few fixed groups that cover every provider', () => {
    const ids = range(0, 13).map(String);
    const groups = range(0, 30).map((turn) => placeStripe(ids, 6, turn));
    expect(new Set(groups.map(({ members }) => members.join())).size).toBe(3);
    expect(new Set(groups.flatMap(({ members }) => members)).size).toBe(13);
    for (const { members, spares } of groups)
      expect([...members, ...spares].sort()).toEqual(ids.toSorted());
  });

  test('spares stand in, and no provider gets two packs of a stripe', async () => {
    const rig = await startRig(7);
    const vault = await rig.create({ k: 2, r: 2, tuning: { stripeBytes: 8 * KIB } });
    rig.providers[0].fails = rig.providers[5].fails = packPuts;
    await rig.stop(1);
    const bytes = seededBytes(25 * KIB);
    expect((await store(vault, { file: bytes })).survives).toBe(2);
    for (const index of [2, 3, 4, 6]) {
      const packs = await Promise.all(
        (await rig.objects(index, 'packs')).map((it) => readFile(it)),
      );
      expect(new Set(packs.map((pack) => decodePackHead(pack).stripeId)).size).toBe(4);
      expect(packs).toHaveLength(4);
    }
    await rig.stop(2, 3);
    await expectStored(rig, bytes);
  });

  test('every layout of the papers works on 37 providers, with r of its own lost', async () => {
    // In memory, as each of its records and listings would otherwise be 37 requests.
    const world = new MemoryWorld();
    const names = range(0, 37).map(String);
    const vault = await world.create({ providers: names.map(configOf) }, { k: 10, r: 6 });
    // The schemes take turns here. Their own tests run each of them in every layout.
    const ciphers = ['aes-rs', 'chacha-rs', 'ssms', 'aont-rs'];
    const sharings = ['shamir', 'secure-raid'];
    const codings = [
      ...[2, 4, 8, 16, 32].flatMap((k, turn) =>
        [1, 2].flatMap((r) => [
          { scheme: ciphers[(2 * turn + r) % 4], k, r },
          ...[1, 2].map((z) => ({ scheme: sharings[(turn + r + z) % 2], k, r, z })),
        ]),
      ),
      { scheme: 'aont-rs', k: 10, r: 6 },
      { scheme: 'aont-rs', k: 5, r: 3 },
      { scheme: 'shamir', k: 1, r: 6, z: 9 },
      { scheme: 'shamir', k: 1, r: 3, z: 4 },
    ];
    const bytes = seededBytes(70_001);
    for (const coding of codings) {
      const used = new Set<string>();
      world.beforeChange = async (provider, verb, name) => {
        if (packPuts(verb, name)) used.add(provider);
      };
      await store(vault, { file: bytes }, coding);
      expect(used.size).toBe(coding.k + coding.r + (coding.z ?? 0));
      world.down = new Set([...used].slice(0, coding.r));
      expect(digest(await fetchFile(vault, 'file')), JSON.stringify(coding)).toBe(digest(bytes));
      world.down.clear();
    }
  });

  test('the widest of them works on 36 nodes, with two stopped', async () => {
    const rig = await (IS_SOAK ? startNodeRig : startRig)(36);
    await store(await rig.create(), { file: BYTES }, { scheme: 'secure-raid', k: 32, r: 2, z: 2 });
    await rig.stop(3, 20);
    await expectStored(rig);
  });
});
