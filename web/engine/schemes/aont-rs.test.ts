import { expect, test } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { flipBit, TestStripe } from '../../testing/stripes.ts';
import { at, range } from '../util/lists.ts';
import { decodePieces } from './stripe-codec.ts';

const core = await testCore();

test.each([
  { from: 'the data pieces', indexes: [0, 1, 2] },
  { from: 'parity', indexes: [2, 3, 4] },
])('any changed bit fails the canary, in a package from $from', async ({ indexes }) => {
  const encoded = await TestStripe.encode(core, { scheme: 'aont-rs', k: 3, r: 2, z: 0 }, 50);
  const pieces = encoded.indexes.map((i) =>
    indexes.includes(i) ? encoded.part(i).spans : undefined,
  );
  const target = new Uint8Array(1);
  const decode = (given: typeof pieces) =>
    decodePieces(core, encoded.stripe, { extras: [], piecesOf: () => given }, 0, target);
  for (const index of indexes) {
    const piece = at(pieces, index);
    for (const bit of range(0, 8 * piece.length)) {
      await expect(decode(pieces.with(index, flipBit(piece, bit)))).rejects.toThrow('canary');
    }
  }
  expect(target[0]).toBe(0);
  await decode(pieces);
  expect(target[0]).toBe(encoded.plain[0]);
});

test.each([2, 3, 10, 64])('a short package fills %i pieces, none of them guessable', async (k) => {
  for (const length of [1, 17, 32 * k - 48, 32 * k - 47]) {
    const coding = { scheme: 'aont-rs', k, r: 1, z: 0 } as const;
    const [one, other] = [
      await TestStripe.encode(core, coding, length),
      await TestStripe.encode(core, coding, length),
    ];
    for (const index of one.indexes) {
      const { spans } = one.part(index);
      expect(spans.length).toBeGreaterThanOrEqual(32);
      // Padding added after encryption would be the same in both. By chance, 1 byte in 256 is.
      const same = spans.filter((byte, i) => byte === other.part(index).spans[i]);
      expect(same.length).toBeLessThan(8);
    }
    expect(await one.decodesFrom(one.indexes.slice(1))).toBe(true);
  }
});
