import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { anyLength, anySmallCoding, codingOf, SEED } from '../../testing/stripes.ts';
import { MIB } from '../util/bytes.ts';
import { range, sum } from '../util/lists.ts';
import { describeCoding } from './describe.ts';
import { SCHEMES } from './registry.ts';
import { pieceCount } from './scheme.ts';
import { DATA_PIECE_BYTES, StripeShape } from './stripe-shape.ts';

describe.each(SCHEMES)('$id', (scheme) => {
  const z = scheme.family === 'secret-sharing' ? 1 : 0;
  const everyWidth = range(scheme.leastK + z, 256).flatMap((n) => [
    codingOf(scheme, n - z, 0, z),
    codingOf(scheme, scheme.leastK, n - z - scheme.leastK, z),
  ]);

  test('a full stripe has 64 chunks, or as many as 48 MiB hold', () => {
    for (const coding of everyWidth) {
      const full = StripeShape.full(coding);
      const longer = new StripeShape(coding, full.length + coding.k * DATA_PIECE_BYTES);
      expect(full.storedBytes).toBeLessThanOrEqual(48 * MIB);
      const chunks = full.chunkCount - full.metadataChunks;
      expect(chunks).toBeLessThanOrEqual(64);
      expect(chunks === 64 || longer.storedBytes > 48 * MIB).toBe(true);
    }
  });

  test('a full stripe takes the described storage, to within 0.15% and its keys', () => {
    for (const coding of everyWidth) {
      const full = StripeShape.full(coding);
      const { storageFactor, roles } = describeCoding(coding);
      expect(full.storedBytes / full.length / storageFactor).toBeGreaterThan(1);
      // An aligned head takes a block, and the keys one for each 127 k blocks of data or part thereof.
      const blocks = full.length / coding.k / 4096;
      const aligning = scheme.blocks ? (1 + Math.ceil(blocks / 127 / coding.k)) / blocks : 0;
      expect(full.storedBytes / full.length / storageFactor).toBeLessThan(1.0015 + aligning);
      expect(roles).toHaveLength(pieceCount(coding));
    }
  });

  test('chunks tile the data, and spans tile the pack after its head', () => {
    const anyShape = anySmallCoding(scheme).chain((coding) =>
      anyLength(coding).map((length) => new StripeShape(coding, length)),
    );
    fc.assert(
      fc.property(anyShape, (shape) => {
        const chunks = range(0, shape.chunkCount);
        expect(sum(chunks.map((chunk) => shape.chunk(chunk).length))).toBe(shape.length);
        let end = shape.headBytes;
        for (const span of chunks.map((chunk) => shape.spans(chunk))) {
          expect(span.offset).toBe(end);
          end += span.length;
        }
        expect(end).toBe(shape.packBytes);
      }),
      { seed: SEED },
    );
  });
});
