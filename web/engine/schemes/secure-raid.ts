import type { Core, Matrix } from '../core/index.ts';
import { at, type Bytes, fillRandom, range } from '../util/index.ts';
import { dataPieceBytes, dataPiecesIn, recoverRange, splitChunk } from './parts/data-pieces.ts';
import { LinearCode } from './parts/linear-code.ts';
import { cellOf, inverse, matrixOf, product, submatrix } from './parts/matrix.ts';
import { randomWork } from './parts/plain-codec.ts';
import {
  type ChunkRange,
  type Layout,
  type PieceRole,
  pieceCount,
  piecesNeeded,
  type Scheme,
} from './scheme.ts';
import { rampReaders } from './shamir.ts';

/** Huang and Bruck's secure RAID: z random pieces, k masked data pieces, r parities. */
export const secureRaid: Scheme<'secure-raid'> = {
  id: 'secure-raid',
  code: 6,
  title: 'Secure RAID',
  summary: 'Masks the data with random shares, then adds parity. There is no cipher and no key.',
  family: 'secret-sharing',
  leastK: 1,
  keyHolder: 'none',

  describe: (layout) => ({
    roles: [
      ...Array<PieceRole>(layout.z).fill('random'),
      ...Array<PieceRole>(layout.k).fill('masked'),
      ...Array<PieceRole>(layout.r).fill('parity'),
    ],
    readers: rampReaders(layout),
    safeFrom: layout.z,
    smallReadPieces: layout.z + 1,
  }),
  pieceBytes: dataPieceBytes,
  piecesFor,
  dispersal: (core, layout) => codesOf(core, layout).both,
  work: randomWork,

  async codec(core, layout) {
    const { masking, outer, both } = codesOf(core, layout);
    return {
      async encode(_chunk, plain, pieces) {
        const random = pieces.slice(0, layout.z).map(fillRandom);
        both.encode([...splitChunk(layout, plain), ...random], pieces);
      },

      // Two steps, because one inverse of `both` turns dense as soon as a random piece is lost.
      async decode(_chunk, range, pieces, target) {
        const wanted = piecesFor(layout, range);
        const repaired: Bytes[] = [];
        outer.recover(pieces, wanted).forEach((piece, i) => {
          repaired[at(wanted, i)] = piece;
        });
        recoverRange(masking, layout, range, repaired, target);
      },
    };
  },
};

function piecesFor(layout: Layout, chunkRange: ChunkRange): number[] {
  return [...range(0, layout.z), ...dataPiecesIn(layout, chunkRange).map((i) => layout.z + i)];
}

/**
 * The masks and the parity must be values of polynomials at the same points. Then the random part
 * of all n pieces is one polynomial of degree below z, and any z of them are uniformly random.
 * With Jerasure's matrix in either place they are not, and pairs of pieces can XOR to plaintext.
 */
function codesOf(core: Core, layout: Layout): Record<'masking' | 'outer' | 'both', LinearCode> {
  const { k, z } = layout;
  const needed = piecesNeeded(layout);
  const masks = systematicPolynomial(core, needed, z);
  // As in `shamir`, the inputs are the k data pieces and then the z random ones.
  const masking = matrixOf(needed, needed, (row, column) =>
    column < k ? Number(row === z + column) : cellOf(masks, row, column - k),
  );
  const outer = systematicPolynomial(core, pieceCount(layout), needed);
  return {
    masking: new LinearCode(core, masking),
    outer: new LinearCode(core, outer),
    both: new LinearCode(core, product(core, outer, masking)),
  };
}

/** From a polynomial's values at the points 1…`known` to its values at 1…`points`. */
function systematicPolynomial(core: Core, points: number, known: number): Matrix {
  const powers = core.vandermonde(points, known);
  return product(core, powers, inverse(core, submatrix(powers, range(0, known))));
}
