import { afterEach, describe, expect, test, vi } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { rowsOf } from '../../testing/kernel/reference.ts';
import { combine, type Rows, rank, unitRow } from '../../testing/linear-algebra.ts';
import { codingOf, noise } from '../../testing/stripes.ts';
import { STRIPE_ID_BYTES } from '../format/pack.ts';
import { at, range, subsets } from '../util/lists.ts';
import { KeySharing } from './key-shares.ts';
import { type Coding, SECRET_SCHEMES } from './registry.ts';
import { type Layout, pieceCount } from './scheme.ts';
import { encodePieces } from './stripe-codec.ts';
import { DATA_PIECE_BYTES, StripeShape } from './stripe-shape.ts';

// Pieces are (data columns) × data + (key columns) × random pieces. When z rows of the key columns
// have rank z, those z pieces are uniformly random, whatever the data.

const core = await testCore();

const LAYOUTS: Layout[] = [
  ...[1, 2, 3, 4, 5, 8, 10, 16, 32].flatMap((k) =>
    [0, 1, 2, 3].flatMap((r) => [1, 2, 3].map((z) => ({ k, r, z }))),
  ),
  { k: 3, r: 4, z: 2 },
  { k: 1, r: 6, z: 9 },
  { k: 6, r: 6, z: 4 },
  { k: 1, r: 3, z: 4 },
  { k: 251, r: 2, z: 2 },
  { k: 1, r: 252, z: 2 },
];

afterEach(() => vi.restoreAllMocks());

/** Makes the random generator yield `skippedBytes` zeros, then z unit vectors of length z. */
function drawUnitVectors(z: number, skippedBytes = 0): void {
  const supply = [...Array(skippedBytes).fill(0), ...range(0, z).flatMap((i) => unitRow(z, i))];
  vi.spyOn(crypto, 'getRandomValues').mockImplementation((target) => {
    (target as Uint8Array).set(supply.splice(0, target.byteLength));
    return target;
  });
}

/** Read off real encoding: zeros for data and unit vectors for randomness leave these columns. */
async function keyColumnsOf(coding: Coding): Promise<Rows> {
  const plain = new Uint8Array(coding.k * coding.z);
  const shape = new StripeShape(coding, plain.length);
  const packs = range(0, pieceCount(coding)).map(() => new Uint8Array(shape.packBytes));
  drawUnitVectors(coding.z, STRIPE_ID_BYTES);
  await encodePieces(core, coding, plain, packs);
  return packs.map((pack) => [...pack.subarray(shape.headBytes)]);
}

function findLeak(keyColumns: Rows, z: number): number[] | undefined {
  for (const rows of subsets(keyColumns.length, z)) {
    if (rank(rows.map((row) => at(keyColumns, row))) < z) return rows;
  }
  return undefined;
}

test.each(['shamir', 'secure-raid'] as const)('%s: any z pieces are random', async (scheme) => {
  for (const layout of LAYOUTS) {
    const keyColumns = await keyColumnsOf({ scheme, ...layout });
    expect(findLeak(keyColumns, layout.z), JSON.stringify(layout)).toBeUndefined();
  }
});

test('key shares: one fewer than the threshold are random', () => {
  for (const count of [2, 3, 6, 8, 12]) {
    for (const threshold of range(2, count + 1)) {
      drawUnitVectors(threshold - 1);
      const shares = new KeySharing(core, threshold, count).share(new Uint8Array(threshold - 1));
      const keyColumns = shares.map((share) => [...share]);
      expect(findLeak(keyColumns, threshold - 1), `${threshold} of ${count}`).toBeUndefined();
    }
  }
});

describe('secure RAID built on Jerasure’s matrix', () => {
  const systematic = (k: number, r: number): Rows => [
    ...range(0, k).map((i) => unitRow(k, i)),
    ...rowsOf(core.reedSolomonParity(k, r)).map((row) => [...row]),
  ];
  const keyColumns = ({ k, r, z }: Layout): Rows =>
    systematic(k + z, r).map((row) => combine(row, systematic(z, k)));

  test.each([
    { k: 2, r: 2, z: 2 },
    { k: 8, r: 2, z: 2 },
    { k: 3, r: 1, z: 1 },
  ])('fails the same test at k = $k, r = $r, z = $z', (layout) => {
    expect(findLeak(keyColumns(layout), layout.z)).toBeDefined();
  });
});

const RANDOMISED = SECRET_SCHEMES.filter(({ deduplication }) => !deduplication);

test.each(RANDOMISED)('$id: equal data never make equal pieces', async (scheme) => {
  const coding = codingOf(scheme, 2, 1, 1);
  const plain = new Uint8Array(3 * coding.k * DATA_PIECE_BYTES);
  const shape = new StripeShape(coding, plain.length);
  const packs = range(0, pieceCount(coding)).map(() => noise(shape.packBytes));
  await encodePieces(core, coding, plain, packs);
  // With z = 1 the pieces of one chunk of zeros may be equal, so this compares along each pack.
  const groups = scheme.family === 'secret-sharing' ? packs.map((pack) => [pack]) : [packs];
  for (const group of groups) {
    const starts = group.flatMap((pack) =>
      range(0, shape.chunkCount).map((chunk) => {
        const { offset } = shape.spans(chunk);
        return String(pack.subarray(offset, offset + 16));
      }),
    );
    expect(new Set(starts).size).toBe(starts.length);
  }
});
