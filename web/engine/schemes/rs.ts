import { reedSolomonCode } from './parts/codes.ts';
import { dataPieceBytes, dataPiecesIn } from './parts/data-pieces.ts';
import { systematicRoles } from './parts/encrypt-then-code.ts';
import { plainCodec } from './parts/plain-codec.ts';
import type { Scheme } from './scheme.ts';

export const rs: Scheme<'rs'> = {
  id: 'rs',
  code: 128,
  title: 'Reed-Solomon alone',
  summary: 'Stores the data as it is, with parity. It hides nothing.',
  family: 'baseline',
  leastK: 1,
  keyHolder: 'none',

  describe: (layout) => ({
    roles: systematicRoles(layout, 'plain'),
    readers: 'Any provider can read its part.',
    safeFrom: 0,
    smallReadPieces: 1,
  }),
  pieceBytes: dataPieceBytes,
  piecesFor: dataPiecesIn,
  dispersal: reedSolomonCode,
  work: () => [],
  codec: async (core, layout) => plainCodec(reedSolomonCode(core, layout), layout),
};
