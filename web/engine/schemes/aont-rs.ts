import { StrewError } from '../errors.ts';
import { equalBytes, randomBytes, utf8 } from '../util/index.ts';
import {
  describePackages,
  PACKAGE_KEY_BYTES,
  Packager,
  packagePieceBytes,
  packageWork,
} from './parts/all-or-nothing.ts';
import { reedSolomonCode } from './parts/codes.ts';
import type { Scheme } from './scheme.ts';

const CANARY = utf8('strew aont-rs v1');

/** Resch and Plank's all-or-nothing transform: each chunk becomes one package of k pieces. */
export const aontRs: Scheme<'aont-rs'> = {
  id: 'aont-rs',
  code: 4,
  title: 'All-or-nothing (AONT-RS)',
  summary: 'Encrypts, and hides the key in the result, so that it opens only as a whole.',
  family: 'encryption',
  leastK: 2,
  keyHolder: 'none',

  describe: describePackages,
  pieceBytes: (layout, chunkBytes) => packagePieceBytes(layout, chunkBytes + CANARY.length),
  piecesFor: () => undefined,
  dispersal: reedSolomonCode,
  work: (layout, chunkBytes) => packageWork(layout, chunkBytes + CANARY.length),

  async codec(core, layout) {
    const packager = new Packager(core, layout);
    return {
      encode: (_chunk, plain, pieces) =>
        packager.seal(randomBytes(PACKAGE_KEY_BYTES), plain, CANARY, pieces),

      async decode(chunk, { from, to }, pieces, target) {
        const { padded } = await packager.open(pieces);
        if (!equalBytes(padded.subarray(-CANARY.length), CANARY)) {
          throw new StrewError('damaged', `Chunk ${chunk} does not decrypt: its canary is wrong.`);
        }
        target.set(padded.subarray(from, to));
      },
    };
  },
};
