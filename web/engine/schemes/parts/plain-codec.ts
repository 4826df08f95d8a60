import { type Bytes, fillRandom } from '../../util/index.ts';
import type { ChunkCodec, Layout, PrimitiveCalls } from '../scheme.ts';
import { cut, dataPieceBytes, recoverRange, splitChunk } from './data-pieces.ts';
import type { LinearCode } from './linear-code.ts';

/** Disperses the k data pieces, followed by z random ones, with no cipher. */
export function plainCodec(code: LinearCode, layout: Layout): ChunkCodec {
  let random: Bytes = new Uint8Array(0);
  return {
    async encode(_chunk, plain, pieces) {
      const randomBytes = layout.z * dataPieceBytes(layout, plain.length);
      if (random.length !== randomBytes) random = new Uint8Array(randomBytes);
      code.encode([...splitChunk(layout, plain), ...cut(fillRandom(random), layout.z)], pieces);
    },

    async decode(_chunk, range, pieces, target) {
      recoverRange(code, layout, range, pieces, target);
    },
  };
}

/** Drawing the z random pieces of a chunk. */
export function randomWork(layout: Layout, chunkBytes: number): PrimitiveCalls[] {
  if (layout.z === 0) return [];
  return [{ primitive: 'random', calls: layout.z, callBytes: dataPieceBytes(layout, chunkBytes) }];
}
