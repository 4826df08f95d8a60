import type { Core } from '../../core/index.ts';
import { StrewError } from '../../errors.ts';
import type { Bytes, Cipher } from '../../util/index.ts';
import { at, discard } from '../../util/index.ts';
import type { Layout, PieceRole, Primitive, Scheme, SchemeDescription } from '../scheme.ts';
import { reedSolomonCode } from './codes.ts';
import { dataPieceBytes, dataPiecesIn, joinRange, splitChunk } from './data-pieces.ts';

export const TAG_BYTES = 16;
const NONCE_BYTES = 12;

/** Seals each data piece on its own, so that one piece serves a small read, then adds parity. */
export function encryptThenCode(
  primitive: Primitive,
  cipherFor: (core: Core, key: Bytes) => Promise<Cipher>,
): Pick<Scheme, 'describe' | 'pieceBytes' | 'piecesFor' | 'dispersal' | 'work' | 'codec'> {
  return {
    describe: (layout): SchemeDescription => ({
      roles: systematicRoles(layout, 'encrypted'),
      readers: 'Only someone who unlocks the vault.',
      safeFrom: layout.k + layout.r,
      smallReadPieces: 1,
    }),
    pieceBytes: (layout, chunkBytes) => dataPieceBytes(layout, chunkBytes) + TAG_BYTES,
    piecesFor: dataPiecesIn,
    dispersal: reedSolomonCode,
    work: (layout, chunkBytes) => [
      { primitive, calls: layout.k, callBytes: dataPieceBytes(layout, chunkBytes) },
    ],

    async codec(core, layout, { key, associatedData }) {
      const cipher = await cipherFor(core, key);
      const code = reedSolomonCode(core, layout);
      return {
        async encode(chunk, plain, pieces) {
          await Promise.all(
            splitChunk(layout, plain).map((data, i) =>
              cipher.seal(nonceOf(layout, chunk, i), associatedData, data, at(pieces, i)),
            ),
          );
          code.encode(pieces, pieces);
        },

        async decode(chunk, range, pieces, target) {
          const wanted = dataPiecesIn(layout, range);
          const opened = await Promise.all(
            code
              .recover(pieces, wanted)
              .map((sealed, i) =>
                cipher.open(nonceOf(layout, chunk, at(wanted, i)), associatedData, sealed),
              ),
          );
          if (!opened.every((data) => data !== undefined)) {
            throw new StrewError('damaged', `Chunk ${chunk} does not decrypt: its tag is wrong.`);
          }
          joinRange(opened, range, target);
          discard(...opened);
        },
      };
    },
  };
}

export function systematicRoles({ k, r }: Layout, data: PieceRole): PieceRole[] {
  return [...Array<PieceRole>(k).fill(data), ...Array<PieceRole>(r).fill('parity')];
}

/** Counts the data pieces of the stripe. The key is the stripe's alone, so none repeats. */
function nonceOf({ k }: Layout, chunk: number, piece: number): Bytes {
  const nonce = new Uint8Array(NONCE_BYTES);
  new DataView(nonce.buffer).setUint32(NONCE_BYTES - 4, chunk * k + piece);
  return nonce;
}
