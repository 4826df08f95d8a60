import type { Bytes } from '../../util/bytes.ts';
import { range } from '../../util/lists.ts';
import type { ChunkRange, Layout } from '../scheme.ts';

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

/** Copies a range out of the data pieces that it touches. */
export function joinRange(pieces: readonly Bytes[], { from }: ChunkRange, target: Bytes): void {
  let filled = 0;
  for (const piece of pieces) {
    const start = filled === 0 ? from % piece.length : 0;
    const part = piece.subarray(start, start + target.length - filled);
    target.set(part, filled);
    filled += part.length;
  }
}
