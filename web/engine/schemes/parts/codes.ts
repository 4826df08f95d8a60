import type { Core } from '../../core/index.ts';
import { type Layout, pieceCount, piecesNeeded } from '../scheme.ts';
import { LinearCode } from './linear-code.ts';
import { cellOf, matrixOf } from './matrix.ts';

/** The k inputs as they are, then r parities by Jerasure's matrix. */
export function reedSolomonCode(core: Core, { k, r }: Layout): LinearCode {
  const parity = core.reedSolomonParity(k, r);
  return new LinearCode(
    core,
    matrixOf(k + r, k, (row, column) =>
      row < k ? Number(row === column) : cellOf(parity, row - k, column),
    ),
  );
}

/** The k + z inputs are a polynomial's coefficients, lowest first; piece i is its value at i + 1. */
export function polynomialCode(core: Core, layout: Layout): LinearCode {
  return new LinearCode(core, core.vandermonde(pieceCount(layout), piecesNeeded(layout)));
}
