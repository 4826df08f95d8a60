import { polynomialCode } from './parts/codes.ts';
import { dataPieceBytes } from './parts/data-pieces.ts';
import { plainCodec, randomWork } from './parts/plain-codec.ts';
import { type Layout, type PieceRole, pieceCount, piecesNeeded, type Scheme } from './scheme.ts';

/** Ramp Shamir: the data are a polynomial's k lowest coefficients, and the z above are random. */
export const shamir: Scheme<'shamir'> = {
  id: 'shamir',
  code: 5,
  title: 'Shamir secret sharing',
  summary: 'Mixes the data with random bytes into every share. There is no cipher and no key.',
  family: 'secret-sharing',
  leastK: 1,
  keyHolder: 'none',

  describe: (layout) => ({
    roles: Array<PieceRole>(pieceCount(layout)).fill('mixed'),
    readers: rampReaders(layout),
    safeFrom: layout.z,
    smallReadPieces: piecesNeeded(layout),
  }),
  pieceBytes: dataPieceBytes,
  piecesFor: () => undefined,
  dispersal: polynomialCode,
  work: randomWork,
  codec: async (core, layout) => plainCodec(polynomialCode(core, layout), layout),
};

export function rampReaders({ k, z }: Layout): string {
  const all = `Any ${k + z} providers together, even without the passphrase.`;
  return k === 1 ? all : `${all} Any ${z + 1} could learn part of it.`;
}
