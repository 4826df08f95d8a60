import { rm, truncate } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import {
  digest,
  fetchFile,
  flipBit,
  seededBytes,
  startNodeRig,
  startRig,
  store,
} from '../../testing/rig.ts';
import { StripeShape } from '../schemes/stripe-shape.ts';
import { KIB, MIB } from '../util/bytes.ts';
import { range, sum } from '../util/lists.ts';
import { LIST_ENTRY_BYTES } from './stripe.ts';

/** With the list of its 16 chunks, it fills a stripe of 2 MiB. */
const BYTES = seededBytes(2 * MIB - 16 * LIST_ENTRY_BYTES);

async function rigWithFile(coding = {}, providers = 6, start = startRig) {
  const rig = await start(providers);
  await store(
    await rig.create({ tuning: { fixedChunkBytes: 128 * KIB } }),
    { file: BYTES },
    coding,
  );
  const vault = await rig.open();
  const packs = await Promise.all(
    rig.nodes.map(async (_, i) => (await rig.objects(i, 'packs'))[0]),
  );
  const shape = new StripeShape(vault.chooseCoding(coding), 2 * MIB);
  const asked = () => range(0, providers).filter((i) => rig.providers[i].packReads.length > 0);
  const fetched = () =>
    sum(rig.providers.flatMap(({ packReads }) => packReads.map((it) => it.bytes)));
  return { ...rig, vault, packs, shape, asked, fetched };
}

async function expectWhole(vault, options) {
  expect(digest(await fetchFile(vault, 'file', options))).toBe(digest(BYTES));
}

describe('read modes', () => {
  test.each([
    ['plain', [0, 1, 2, 3]],
    ['degraded', [2, 3, 4, 5]],
  ])('a %s read fetches exactly n − r packs', async (mode, providers) => {
    const { vault, asked, fetched, shape } = await rigWithFile();
    await expectWhole(vault, { mode });
    expect(asked()).toEqual(providers);
    expect(fetched()).toBe(4 * shape.packBytes);
  });

  test('a greedy read asks all, and cancels the two that are last', async () => {
    const { vault, asked, fetched, shape, providers } = await rigWithFile();
    providers[0].stalls = providers[2].stalls = (verb) => verb === 'get';
    await expectWhole(vault, { mode: 'greedy' });
    expect(asked()).toEqual(range(0, 6));
    expect(fetched()).toBe(4 * shape.packBytes);
  });

  test('a hedged read adds a pack when one lags, and then avoids that provider', async () => {
    const { vault, asked, providers, shape, forgetRequests } = await rigWithFile();
    providers[1].bytesPerSecond = 50 * KIB;
    await expectWhole(vault);
    expect(asked()).toEqual(expect.arrayContaining([0, 1, 2, 3, 4]));
    expect(providers[1].packReads[0].bytes).toBeLessThan(shape.packBytes);
    forgetRequests();
    await expectWhole(vault);
    expect(asked()).not.toContain(1);
  });

  test('a hedged read replaces a dead provider and a stalled one, for a small range too', async () => {
    const { vault, providers, stop } = await rigWithFile();
    providers[0].stalls = (verb) => verb === 'get';
    await stop(1);
    const small = await fetchFile(vault, 'file', { range: { offset: 5, length: 5 } });
    expect([...small]).toEqual([...BYTES.subarray(5, 10)]);
    await expectWhole(vault);
  });

  test('a plain read gives up on a provider only when it makes no progress', async () => {
    const rig = await rigWithFile();
    rig.providers[0].stalls = (verb, name) => verb === 'get' && name.startsWith('packs/');
    rig.providers[1].bytesPerSecond = 256 * KIB;
    await expectWhole(await rig.open({ stallMs: 1000 }), { mode: 'plain' });
    expect(rig.asked()).toEqual([0, 1, 2, 3, 4]);
    expect(rig.providers[1].packReads).toMatchObject([{ bytes: rig.shape.packBytes }]);
  });
});

describe('a small range', () => {
  const offset = MIB + 200 * KIB;
  const read = async (vault, from = offset) => {
    const bytes = await fetchFile(vault, 'file', { range: { offset: from, length: 100 } });
    expect([...bytes]).toEqual([...BYTES.subarray(from, from + 100)]);
  };

  test.each([
    [{ scheme: 'aes-rs', k: 4 }, 1],
    [{ scheme: 'chacha-rs', k: 4 }, 1],
    [{ scheme: 'secure-raid', k: 4, z: 2 }, 3],
    [{ scheme: 'secure-raid', k: 4, z: 1 }, 2],
    [{ scheme: 'aont-rs', k: 4 }, 4],
    [{ scheme: 'shamir', k: 4, z: 2 }, 6],
    [{ scheme: 'rs', k: 4, allowBaseline: true }, 1],
    [{ scheme: 'ida', k: 4, allowBaseline: true }, 4],
  ])('of %o fetches %i pieces', async (coding, pieces) => {
    const { vault, asked, fetched, shape, forgetRequests } = await rigWithFile(coding, 8);
    await read(vault);
    expect(asked()).toHaveLength(pieces);
    expect(fetched()).toBe(pieces * (shape.headBytes + shape.spans(0).length));
    forgetRequests();
    await read(vault);
    expect(fetched()).toBe(pieces * shape.spans(0).length);
  });

  test('of ssms fetches one piece, and k key shares once', async () => {
    const { vault, fetched, shape, forgetRequests } = await rigWithFile({ scheme: 'ssms' });
    await read(vault);
    expect(fetched()).toBe(shape.spans(0).length + 4 * shape.headBytes);
    forgetRequests();
    await read(vault, 70 * KIB);
    expect(fetched()).toBe(shape.spans(0).length);
  });

  test('whose piece is lost comes from k other pieces', async () => {
    const { vault, fetched, shape, stop } = await rigWithFile();
    await stop(3);
    await read(vault);
    expect(fetched()).toBe(4 * (shape.headBytes + shape.spans(0).length));
  });
});

describe('damage', () => {
  test.each([
    ['a flipped bit in a span', (path) => flipBit(path, -1), 'damaged'],
    ['a flipped bit in the table', (path) => flipBit(path, 50), 'damaged'],
    ['a pack cut in half', (path) => truncate(path, 250_000), 'damaged'],
    ['an empty pack', (path) => truncate(path, 0), 'damaged'],
    ['a deleted pack', (path) => rm(path), 'missing'],
  ])('%s gives the right bytes, and names the provider', async (_, harm, word) => {
    const { vault, packs } = await rigWithFile();
    await harm(packs[1]);
    await expectWhole(vault);
    expect(vault.problems).toMatchObject([
      { kind: 'pack', message: expect.stringMatching(`^Node 2 .*its pack is ${word}`) },
    ]);
  });

  test('a bad span in every pack is no loss while they lie in different chunks', async () => {
    const { vault, packs, shape } = await rigWithFile();
    for (const [i, path] of packs.entries()) await flipBit(path, shape.spans(i).offset);
    await expectWhole(vault, { mode: 'plain' });
    expect(vault.problems).toHaveLength(4);
  });

  test('three bad spans in one chunk are an error that names them, and spare the rest', async () => {
    const { vault, packs } = await rigWithFile();
    for (const index of [0, 2, 5]) await flipBit(packs[index], -1);
    await expect(fetchFile(vault, 'file')).rejects.toThrow(
      /Reading needs 4 providers, but only 3.*Node 1 .*damaged; Node 3 .*damaged; Node 6 .*damaged/,
    );
    const start = await fetchFile(vault, 'file', { range: { offset: 0, length: MIB } });
    expect(digest(start)).toBe(digest(BYTES.subarray(0, MIB)));
  });

  test('with three off it names them, and works again when one returns', async () => {
    const rig = await rigWithFile({}, 6, startNodeRig);
    await rig.stop(0, 1);
    const vault = await rig.open();
    await rig.stop(4);
    const error = await fetchFile(vault, 'file').catch((it) => it);
    expect(error).toMatchObject({ needed: 4, available: 3 });
    expect(error.missing.map(({ provider }) => provider.slice(0, 6))).toEqual([
      'Node 1',
      'Node 2',
      'Node 5',
    ]);
    await rig.start(0);
    await expectWhole(vault);
  });
});

test('cancelled reads give back their share of the memory budget', async () => {
  const rig = await startRig();
  const vault = await rig.create();
  const bytes = seededBytes(16 * MIB);
  await store(vault, { file: bytes });
  for (const provider of rig.providers) provider.stalls = (verb) => verb === 'get';
  for (const _ of range(0, 6)) {
    const cancelling = new AbortController();
    setTimeout(() => cancelling.abort(), 20);
    const read = fetchFile(vault, 'file', { signal: cancelling.signal });
    await expect(read).rejects.toMatchObject({ name: 'AbortError' });
  }
  for (const provider of rig.providers) provider.stalls = () => false;
  expect(digest(await fetchFile(vault, 'file'))).toBe(digest(bytes));
});
