import { StrewError } from '../errors.ts';
import { equalBytes, primitives } from '../util/index.ts';
import { fingerprintAt } from './chunking.ts';
import {
  describePackages,
  Packager,
  packagePieceBytes,
  packageWork,
} from './parts/all-or-nothing.ts';
import { reedSolomonCode } from './parts/codes.ts';
import type { Scheme } from './scheme.ts';

const NO_ENDING = new Uint8Array(0);

/** CDStore's convergent dispersal: a chunk's key is its fingerprint, so equal chunks make equal pieces. */
export const caontRs: Scheme<'caont-rs'> = {
  id: 'caont-rs',
  code: 64,
  title: 'Deduplicating all-or-nothing (CDStore)',
  summary:
    'Cuts files by their content, and sends only the parts that the vault does not hold yet.',
  family: 'encryption',
  leastK: 2,
  keyHolder: 'none',
  deduplication: 'chunks',

  describe: describePackages,
  pieceBytes: packagePieceBytes,
  piecesFor: () => undefined,
  dispersal: reedSolomonCode,
  work: (layout, chunkBytes) => [
    { primitive: 'hmac-sha-256', calls: 1, callBytes: chunkBytes },
    ...packageWork(layout, chunkBytes),
  ],

  async codec(core, layout, { zoneKey, fingerprints }) {
    const packager = new Packager(core, layout);
    const fingerprintOf = await primitives.hmacSha256(zoneKey);
    return {
      async encode(chunk, plain, pieces) {
        const listed = fingerprints && fingerprintAt(fingerprints, chunk);
        const key = listed?.length ? listed : await fingerprintOf(plain);
        await packager.seal(key, plain, NO_ENDING, pieces);
      },

      async decode(chunk, { chunkBytes, from, to }, pieces, target) {
        const { key, padded } = await packager.open(pieces);
        const isPadded = padded.subarray(chunkBytes).every((byte) => byte === 0);
        if (!isPadded || !equalBytes(key, await fingerprintOf(padded.subarray(0, chunkBytes)))) {
          const message = `Chunk ${chunk} does not decrypt: its fingerprint is wrong.`;
          throw new StrewError('damaged', message);
        }
        target.set(padded.subarray(from, to));
      },
    };
  },
};
