import type { Bytes } from '../../util/index.ts';
import { range } from '../../util/index.ts';
import type { ChunkRange, Layout } from '../scheme.ts';
import type { LinearCode, Pieces } from './linear-code.ts';

// A chunk is cut into k equal data pieces, and zeros fill whatever it leaves over.

export function dataPieceBytes({ k }: Layout, chunkBytes: number): number {
  return Math.ceil(chunkBytes / k);
}

export function cut(bytes: Bytes, count: number): Bytes[] {
  const length = bytes.length / count;
  return range(0, count).map((i) => bytes.subarray(i * length, (i + 1) * length));
}

export function splitChunk(layout: Layout, plain: Bytes): Bytes[] {
  const paddedBytes = dataPieceBytes(layout, plain.length) * layout.k;
  if (paddedBytes === plain.length) return cut(plain, layout.k);
  const padded = new Uint8Array(paddedBytes);
  padded.set(plain);
  return cut(padded, layout.k);
}

/** The data pieces that a range touches, in order. */
export function dataPiecesIn(layout: Layout, { chunkBytes, from, to }: ChunkRange): number[] {
  const length = dataPieceBytes(layout, chunkBytes);
  return range(Math.floor(from / length), Math.ceil(to / length));
}

/** Copies a range out of the data pieces that it touches, but for those already in `destinations`. */
export function joinRange(
  pieces: readonly Bytes[],
  { from }: ChunkRange,
  target: Bytes,
  destinations: Pieces = [],
): void {
  let filled = 0;
  for (const [i, piece] of pieces.entries()) {
    const start = i === 0 ? from % piece.length : 0;
    const part = piece.subarray(start, start + target.length - filled);
    if (piece !== destinations[i]) target.set(part, filled);
    filled += part.length;
  }
}

/** Decodes a range of a code's first k inputs. Whole pieces need no scratch space and no copy. */
export function recoverRange(
  code: LinearCode,
  layout: Layout,
  chunkRange: ChunkRange,
  pieces: Pieces,
  target: Bytes,
): void {
  const length = dataPieceBytes(layout, chunkRange.chunkBytes);
  const wanted = dataPiecesIn(layout, chunkRange);
  const destinations = wanted.map((index) => {
    const start = index * length - chunkRange.from;
    const isWhole = start >= 0 && start + length <= target.length;
    return isWhole ? target.subarray(start, start + length) : undefined;
  });
  joinRange(code.recover(pieces, wanted, destinations), chunkRange, target, destinations);
}
