import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { fewer } from '../../testing/soak.ts';
import {
  anyLength,
  anySmallCoding,
  codingOf,
  isSame,
  noise,
  SEED,
  TestStripe,
} from '../../testing/stripes.ts';
import { at, range, subsets } from '../util/lists.ts';
import { describeCoding } from './describe.ts';
import { encodeStripe, rebuildPacks } from './packs.ts';
import { type Coding, SCHEMES, type SchemeId } from './registry.ts';
import { type Layout, pieceCount, piecesNeeded } from './scheme.ts';
import { DATA_PIECE_BYTES, StripeShape } from './stripe-shape.ts';

const core = await testCore();

const SMALL_READ_PIECES: Record<SchemeId, (layout: Layout) => number> = {
  'aes-rs': () => 1,
  'chacha-rs': () => 1,
  ssms: () => 1,
  'aont-rs': ({ k }) => k,
  'caont-rs': ({ k }) => k,
  lamassu: ({ k }) => k,
  shamir: ({ k, z }) => k + z,
  'secure-raid': ({ z }) => z + 1,
  rs: () => 1,
  ida: ({ k }) => k,
};

async function expectSurvivesFirstLosses(coding: Coding, length: number): Promise<void> {
  const encoded = await TestStripe.encode(core, coding, length);
  const label = `${JSON.stringify(coding)}, ${length} bytes`;
  expect(await encoded.decodesFrom(encoded.indexes.slice(coding.r)), label).toBe(true);
}

describe.each(SCHEMES)('$id', (scheme) => {
  const anyStripe = anySmallCoding(scheme).chain((coding) =>
    fc.record({
      coding: fc.constant(coding),
      length: anyLength(coding),
      survivors: fc.shuffledSubarray(range(0, pieceCount(coding)), {
        minLength: piecesNeeded(coding),
        maxLength: piecesNeeded(coding),
      }),
    }),
  );
  const runs = { seed: SEED, numRuns: fewer(30) };

  test.each([
    [2, 2, 2],
    [3, 3, 1],
    [4, 2, 2],
  ])('every n − r packs decode, and no fewer, at k = %i, r = %i', async (k, r, z) => {
    const coding = codingOf(scheme, k, r, z);
    const encoded = await TestStripe.encode(core, coding, 1001);
    for (const indexes of subsets(pieceCount(coding), piecesNeeded(coding))) {
      expect(await encoded.decodesFrom(indexes), `packs ${indexes}`).toBe(true);
      expect(await encoded.read(encoded.parts(indexes.slice(1)))).toBeUndefined();
    }
  });

  test('any range, from any n − r packs, equals the slice', async () => {
    await fc.assert(
      fc.asyncProperty(anyStripe, fc.nat(), fc.nat(), async (request, a, b) => {
        const encoded = await TestStripe.encode(core, request.coding, request.length);
        const offset = a % request.length;
        const length = b % (request.length - offset + 1);
        const bytes = await encoded.read(encoded.parts(request.survivors), offset, length);
        expect(isSame(bytes, encoded.plain.subarray(offset, offset + length))).toBe(true);
        expect(await encoded.decodesFrom(request.survivors)).toBe(true);
      }),
      runs,
    );
  });

  test('any range decodes from only the pieces that it names', async () => {
    await fc.assert(
      fc.asyncProperty(anyStripe, fc.nat(), fc.nat(), async (request, a, b) => {
        const encoded = await TestStripe.encode(core, request.coding, request.length);
        const offset = a % request.length;
        const length = 1 + (b % Math.min(request.length - offset, 3 * DATA_PIECE_BYTES));
        const pieces = encoded.shape
          .partsOf({ offset, length })
          .flatMap(({ chunk, shortcut = request.survivors }) =>
            shortcut.map((index) => encoded.part(index, chunk, chunk + 1)),
          );
        const keyShares = scheme.keyHolder === 'packs' ? request.survivors : [];
        const parts = [...pieces, ...keyShares.map((index) => encoded.part(index, 0, 0))];
        const bytes = await encoded.read(parts, offset, length);
        expect(isSame(bytes, encoded.plain.subarray(offset, offset + length))).toBe(true);
      }),
      runs,
    );
  });

  test('one byte takes the documented number of pieces', () => {
    fc.assert(
      fc.property(anyStripe, fc.nat(), ({ coding, length }, position) => {
        const parts = new StripeShape(coding, length).partsOf({
          offset: position % length,
          length: 1,
        });
        const documented = SMALL_READ_PIECES[scheme.id](coding);
        const counts = parts.map(({ shortcut }) => shortcut?.length ?? piecesNeeded(coding));
        expect(counts).toEqual(scheme.blocks ? [documented, documented] : [documented]);
        expect(describeCoding(coding).smallReadPieces).toBe(documented);
      }),
      runs,
    );
  });

  test('a range of no bytes needs no pieces', async () => {
    const encoded = await TestStripe.encode(core, codingOf(scheme, 2, 1, 1), 100);
    const heads = encoded.indexes.map((index) => encoded.part(index, 0, 0));
    for (const offset of [0, 7, 50, 100]) {
      expect(await encoded.read(heads, offset, 0)).toHaveLength(0);
    }
  });

  test('a rebuilt pack is the lost one, without the key', async () => {
    await fc.assert(
      fc.asyncProperty(anyStripe, async ({ coding, length, survivors }) => {
        const encoded = await TestStripe.encode(core, coding, length);
        const keyless = { ...encoded.stripe, key: undefined };
        for (const lost of encoded.indexes.filter((index) => !survivors.includes(index))) {
          const [pack] = await rebuildPacks(core, keyless, encoded.parts(survivors), [lost]);
          expect(isSame(pack, at(encoded.packs, lost))).toBe(true);
        }
      }),
      { ...runs, numRuns: fewer(15) },
    );
  });

  test('sizes around a piece and a chunk, and a full stripe', async () => {
    const small = codingOf(scheme, 3, 1, 1);
    const narrowest = codingOf(scheme, scheme.leastK, 1, 1);
    for (const step of [-1, 0, 1]) {
      for (const edge of [1, 3, DATA_PIECE_BYTES, 3 * DATA_PIECE_BYTES, 6 * DATA_PIECE_BYTES]) {
        await expectSurvivesFirstLosses(small, edge + step);
      }
    }
    await expectSurvivesFirstLosses(narrowest, StripeShape.full(narrowest).length);
  });

  test('the layouts of the papers', async () => {
    for (const k of [2, 4, 8, 16, 32]) {
      for (const r of [1, 2]) {
        for (const z of scheme.family === 'secret-sharing' ? [1, 2] : [0])
          await expectSurvivesFirstLosses(codingOf(scheme, k, r, z), 5003);
      }
    }
    await expectSurvivesFirstLosses(codingOf(scheme, 32, 2, 2), 32 * DATA_PIECE_BYTES + 1);
    // 10-of-16 and 5-of-8, of which secret sharing spends two pieces on z.
    const z = scheme.family === 'secret-sharing' ? 2 : 0;
    await expectSurvivesFirstLosses(codingOf(scheme, 10 - z, 6, z), 4096);
    await expectSurvivesFirstLosses(codingOf(scheme, 5 - z, 3, z), 4096);
  });

  test('the extreme layouts', async () => {
    const { leastK } = scheme;
    const z = scheme.family === 'secret-sharing' ? 1 : 0;
    const codings = [
      codingOf(scheme, leastK, 0, z),
      codingOf(scheme, leastK, 255 - leastK - z, z),
      codingOf(scheme, 255 - z, 0, z),
      codingOf(scheme, 128 - z, 127, z),
      ...(z ? [codingOf(scheme, 1, 1, 253)] : []),
    ];
    for (const coding of codings) await expectSurvivesFirstLosses(coding, 777);
  });

  test('nothing of a reused buffer is left in a pack', async () => {
    const coding = codingOf(scheme, 3, 2, 1);
    const plain = noise(3 * DATA_PIECE_BYTES + 200);
    const { packBytes } = new StripeShape(coding, plain.length);
    const encodeOver = async (filling: number) => {
      const packs = range(0, pieceCount(coding)).map(() => new Uint8Array(packBytes).fill(filling));
      await withFixedRandomness(() => encodeStripe(core, coding, plain, packs));
      return Buffer.concat(packs);
    };
    expect(isSame(await encodeOver(0xff), await encodeOver(0))).toBe(true);
    expect(isSame(plain, noise(plain.length))).toBe(true);
  });

  test('two encodings share no id, key or pack', async () => {
    const coding = codingOf(scheme, 2, 1, 1);
    const all = await Promise.all(range(0, 20).map(() => TestStripe.encode(core, coding, 64)));
    const distinct = (values: unknown[]) => new Set(values.filter(Boolean)).size;
    expect(distinct(all.map(({ stripe }) => stripe.id))).toBe(20);
    expect(distinct(all.map(({ stripe }) => stripe.key))).toBe(
      scheme.keyHolder === 'catalog' ? 20 : 0,
    );
    const names = all.flatMap(({ stripe }) => stripe.packs.map(({ hash }) => hash));
    expect(distinct(names)).toBe(names.length);
    // Less the tag, which the stripe's id alone would change.
    const pieces = all.map((encoded) =>
      String(encoded.part(1, encoded.shape.metadataChunks).spans.subarray(0, 32)),
    );
    expect(distinct(pieces)).toBe(scheme.family === 'baseline' ? 1 : 20);
  });
});

async function withFixedRandomness(task: () => Promise<unknown>): Promise<void> {
  let draws = 0;
  const spy = vi.spyOn(crypto, 'getRandomValues').mockImplementation((target) => {
    (target as Uint8Array).set(noise(target.byteLength, draws++));
    return target;
  });
  await task().finally(() => spy.mockRestore());
}
