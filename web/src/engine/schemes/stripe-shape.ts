import { MAX_OBJECT_BYTES } from '../format/names.ts';
import { packHeadBytes } from '../format/pack.ts';
import type { ByteRange } from '../providers/provider.ts';
import { KIB } from '../util/bytes.ts';
import { range } from '../util/lists.ts';
import { type Coding, schemeById } from './registry.ts';
import { type ChunkRange, pieceCount, piecesNeeded, type Scheme } from './scheme.ts';

export const DATA_PIECE_BYTES = 64 * KIB;
export const STRIPE_KEY_BYTES = 32;
/** Packs of 4 MiB: browsers send much smaller requests at half the speed. */
const MAX_CHUNKS = 64;
const MAX_STORED_BYTES = MAX_OBJECT_BYTES.packs;

/** The part of one chunk that a read wants. */
export interface ChunkPart extends ChunkRange {
  chunk: number;
  /** The few pieces that give it; undefined when it takes any n − r. */
  shortcut: number[] | undefined;
}

/** Where everything lies in a stripe of `length` data bytes, and in each of its packs. */
export class StripeShape {
  readonly coding: Coding;
  readonly scheme: Scheme;
  readonly length: number;
  readonly chunkCount: number;
  readonly headBytes: number;
  readonly packBytes: number;

  constructor(coding: Coding, length: number) {
    this.coding = coding;
    this.scheme = schemeById(coding.scheme);
    this.length = length;
    this.chunkCount = Math.ceil(length / this.#fullChunkBytes);
    const keyShareBytes = this.scheme.keyHolder === 'packs' ? STRIPE_KEY_BYTES : 0;
    this.headBytes = packHeadBytes(keyShareBytes, this.chunkCount);
    this.packBytes = this.headBytes + this.spans(0, this.chunkCount).length;
  }

  /** The largest stripe of a coding. */
  static full(coding: Coding): StripeShape {
    for (let chunks = MAX_CHUNKS; ; chunks--) {
      const shape = new StripeShape(coding, chunks * coding.k * DATA_PIECE_BYTES);
      if (shape.storedBytes <= MAX_STORED_BYTES) return shape;
    }
  }

  get storedBytes(): number {
    return this.packBytes * pieceCount(this.coding);
  }

  /** Where a chunk lies in the stripe's data. */
  chunk(chunk: number): ByteRange {
    const offset = chunk * this.#fullChunkBytes;
    return { offset, length: Math.min(this.#fullChunkBytes, this.length - offset) };
  }

  /** Where the pieces of the chunks from `first` up to `end` lie in a pack. */
  spans(first: number, end = first + 1): ByteRange {
    const stride = this.scheme.pieceBytes(this.coding, this.#fullChunkBytes);
    const offset = this.headBytes + first * stride;
    if (end <= first) return { offset, length: 0 };
    const lastBytes = this.scheme.pieceBytes(this.coding, this.chunk(end - 1).length);
    return { offset, length: (end - 1 - first) * stride + lastBytes };
  }

  partsOf({ offset, length }: ByteRange): ChunkPart[] {
    if (length === 0) return [];
    const first = Math.floor(offset / this.#fullChunkBytes);
    const end = Math.ceil((offset + length) / this.#fullChunkBytes);
    return range(first, end).map((chunk) => {
      const whole = this.chunk(chunk);
      const part = {
        chunkBytes: whole.length,
        from: Math.max(0, offset - whole.offset),
        to: Math.min(whole.length, offset + length - whole.offset),
      };
      const pieces = this.scheme.piecesFor(this.coding, part);
      const isShortcut = pieces && pieces.length < piecesNeeded(this.coding);
      return { ...part, chunk, shortcut: isShortcut ? pieces : undefined };
    });
  }

  /** Whether the pieces that `has` admits are enough to decode a part. */
  canDecode({ shortcut }: Pick<ChunkPart, 'shortcut'>, has: (index: number) => boolean): boolean {
    if (shortcut?.every(has)) return true;
    return range(0, pieceCount(this.coding)).filter(has).length >= piecesNeeded(this.coding);
  }

  get #fullChunkBytes(): number {
    return this.coding.k * DATA_PIECE_BYTES;
  }
}
