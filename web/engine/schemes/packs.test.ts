import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { fewer } from '../../testing/soak.ts';
import { codingOf, flipBit, isSame, SEED, TestStripe } from '../../testing/stripes.ts';
import { at, range } from '../util/lists.ts';
import { decodeStripe, type PackPart, rebuildPacks } from './packs.ts';
import { SCHEMES } from './registry.ts';
import { DATA_PIECE_BYTES } from './stripe-shape.ts';

const core = await testCore();
const DATA_CHUNKS = 3;
const LENGTH = (DATA_CHUNKS - 1) * 2 * DATA_PIECE_BYTES + 99;
const runs = { seed: SEED, numRuns: fewer(12) };

describe.each(SCHEMES)('$id', async (scheme) => {
  const coding = codingOf(scheme, 2, 1, 1);
  const encoded = await TestStripe.encode(core, coding, LENGTH);
  const { stripe, shape, indexes } = encoded;
  const { chunkCount } = shape;
  const anyIndex = fc.constantFrom(...indexes);
  const anyChunk = fc.nat(chunkCount - 1);
  const startOf = (chunk: number) => shape.spans(chunk).offset - shape.headBytes;

  /** With a spare pack the data come back; without one, nothing is written. */
  async function expectNamed(damaged: PackPart, badChunks: number[]): Promise<void> {
    const others = encoded.parts(indexes.filter((index) => index !== damaged.index));
    const badSpans = badChunks.map((chunk) => ({ part: 0, chunk }));
    const target = new Uint8Array(LENGTH);
    const decode = async (parts: PackPart[]) => {
      const outcome = await decodeStripe(core, stripe, [damaged, ...parts], 0, target);
      return { ...outcome, badSpans: outcome.badSpans.toSorted((a, b) => a.chunk - b.chunk) };
    };
    expect(await decode(others.slice(1))).toEqual({ decoded: false, badSpans });
    expect(isSame(target, new Uint8Array(LENGTH))).toBe(true);
    expect(await decode(others)).toEqual({ decoded: true, badSpans });
    expect(isSame(target, encoded.plain)).toBe(true);
  }

  test('a flipped bit spoils its span alone', async () => {
    await fc.assert(
      fc.asyncProperty(anyIndex, anyChunk, fc.nat(), async (index, chunk, position) => {
        const part = encoded.part(index);
        const bit = 8 * startOf(chunk) + (position % (8 * shape.spans(chunk).length));
        await expectNamed({ ...part, spans: flipBit(part.spans, bit) }, [chunk]);
      }),
      runs,
    );
  });

  test('a flipped bit in a head spoils every span', async () => {
    await fc.assert(
      fc.asyncProperty(anyIndex, fc.nat(8 * shape.headBytes - 1), async (index, bit) => {
        const part = encoded.part(index);
        await expectNamed({ ...part, head: flipBit(part.head, bit) }, range(0, chunkCount));
      }),
      runs,
    );
  });

  test('a cut pack loses the spans from the cut on', async () => {
    await fc.assert(
      fc.asyncProperty(anyIndex, anyChunk, fc.nat(), async (index, chunk, position) => {
        const part = encoded.part(index);
        const end = startOf(chunk) + (position % shape.spans(chunk).length);
        await expectNamed(
          { ...part, spans: part.spans.subarray(0, end) },
          range(chunk, chunkCount),
        );
      }),
      runs,
    );
  });

  test('a sound pack of another place or stripe is refused', async () => {
    const other = await TestStripe.encode(core, coding, LENGTH);
    await expectNamed({ ...encoded.part(1), index: 0 }, range(0, chunkCount));
    await expectNamed(other.part(0), range(0, chunkCount));
  });

  test('damage to more than r packs is survived when it is in different chunks', async () => {
    const parts = encoded
      .parts(indexes)
      .map((part, i) =>
        i < chunkCount ? { ...part, spans: flipBit(part.spans, 8 * startOf(i)) } : part,
      );
    expect(isSame(await encoded.read(parts), encoded.plain)).toBe(true);
    expect(isSame(at(await rebuildPacks(core, stripe, parts, [0]), 0), at(encoded.packs, 0))).toBe(
      true,
    );
  });

  test('no pack is rebuilt from too few, or under a name that it does not have', async () => {
    await expect(rebuildPacks(core, stripe, encoded.parts(indexes.slice(2)), [0])).rejects.toThrow(
      'Too few sound packs',
    );
    const renamed = { ...stripe, packs: stripe.packs.with(0, { hash: '0'.repeat(64) }) };
    await expect(rebuildPacks(core, renamed, encoded.parts(indexes.slice(1)), [0])).rejects.toThrow(
      'does not match its name',
    );
  });
});

test('ssms needs k key shares, even for one piece', async () => {
  const encoded = await TestStripe.encode(core, { scheme: 'ssms', k: 3, r: 2, z: 0 }, 300);
  const twoShares = [encoded.part(0), encoded.part(4, 0, 0)];
  expect(await encoded.read(twoShares, 0, 1)).toBeUndefined();
  expect(await encoded.read([...twoShares, encoded.part(2, 0, 0)], 0, 1)).toEqual(
    encoded.plain.subarray(0, 1),
  );
});

test.each(['aes-rs', 'chacha-rs'] as const)('%s opens only under its key and id', async (id) => {
  const encoded = await TestStripe.encode(core, { scheme: id, k: 2, r: 1, z: 0 }, 300);
  for (const change of [{ key: '00'.repeat(32) }, { id: '00'.repeat(16) }]) {
    const stripe = { ...encoded.stripe, ...change };
    await expect(
      decodeStripe(core, stripe, encoded.parts([0, 1]), 0, new Uint8Array(300)),
    ).rejects.toMatchObject({ code: 'damaged', message: expect.stringContaining('tag') });
  }
});
