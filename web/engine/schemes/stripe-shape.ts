import type { ByteRange } from '../format/index.ts';
import { MAX_OBJECT_BYTES, packHeadBytes, SHARED_BLOCK_BYTES } from '../format/index.ts';
import { at, firstIndex, KIB, range, roundUp, sum } from '../util/index.ts';
import { FINGERPRINT_BYTES } from './chunking.ts';
import { type Coding, schemeById } from './registry.ts';
import { type ChunkRange, pieceCount, piecesNeeded, type Scheme } from './scheme.ts';

export const DATA_PIECE_BYTES = 64 * KIB;
export const STRIPE_KEY_BYTES = 32;
/** Packs of 4 MiB: browsers send much smaller requests at half the speed. */
const MAX_CHUNKS = 64;
/** Of content-defined chunks. A small read fetches heads, which grow with their number. */
export const MAX_LISTED_CHUNKS = 2048;
export const MAX_STORED_BYTES = MAX_OBJECT_BYTES.packs;

/** A coding, and where one stripe is cut. */
export interface Cutting extends Coding {
  /**
   * The lengths of its chunks, if the content decided them. The last chunk then holds no file, but
   * the fingerprints of the others.
   */
  chunks?: number[] | undefined;
}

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
  /** The chunks before the first that holds data. */
  readonly metadataChunks: number;
  readonly headBytes: number;
  readonly packBytes: number;
  /** The bytes of its data that files can lie in. */
  readonly fileBytes: number;
  /** Where each chunk starts in the data, and each span in a pack; and then where the last ends. */
  readonly #chunkStarts = [0];
  readonly #spanStarts: number[];
  readonly #isListed: boolean;

  constructor(cutting: Cutting, length: number) {
    const { scheme, k, r, z, chunks: dataChunks = evenChunks(cutting, length) } = cutting;
    this.coding = { scheme, k, r, z };
    this.scheme = schemeById(scheme);
    this.length = length;
    const { blocks } = this.scheme;
    const chunks = blocks ? [0, ...dataChunks] : dataChunks;
    this.chunkCount = chunks.length;
    this.metadataChunks = chunks.length - dataChunks.length;
    this.#isListed = cutting.chunks !== undefined;
    this.fileBytes = length - (cutting.chunks?.at(-1) ?? 0);
    const keyShareBytes = this.scheme.keyHolder === 'packs' ? STRIPE_KEY_BYTES : 0;
    const headBytes = packHeadBytes(keyShareBytes, this.chunkCount);
    this.headBytes = blocks ? roundUp(headBytes, SHARED_BLOCK_BYTES) : headBytes;
    this.#spanStarts = [this.headBytes];
    for (const [i, chunkBytes] of chunks.entries()) {
      this.#chunkStarts.push(at(this.#chunkStarts, i) + chunkBytes);
      const pieceBytes =
        blocks && i === 0
          ? blocks.metadataPieceBytes(cutting, length)
          : this.scheme.pieceBytes(cutting, chunkBytes);
      this.#spanStarts.push(at(this.#spanStarts, i) + pieceBytes);
    }
    this.packBytes = at(this.#spanStarts, this.chunkCount);
  }

  /** The largest stripe of a coding. */
  static full({ scheme, k, r, z }: Coding): StripeShape {
    const mostThatFit = Math.floor(MAX_STORED_BYTES / pieceCount({ k, r, z }) / DATA_PIECE_BYTES);
    for (let chunks = Math.min(MAX_CHUNKS, mostThatFit); ; chunks--) {
      const shape = new StripeShape({ scheme, k, r, z }, chunks * k * DATA_PIECE_BYTES);
      if (shape.storedBytes <= MAX_STORED_BYTES) return shape;
    }
  }

  get storedBytes(): number {
    return this.packBytes * pieceCount(this.coding);
  }

  /** Where a chunk lies in the stripe's data. */
  chunk(chunk: number): ByteRange {
    return between(this.#chunkStarts, chunk, chunk + 1);
  }

  /** Where the pieces of the chunks from `first` up to `end` lie in a pack. */
  spans(first: number, end = first + 1): ByteRange {
    return between(this.#spanStarts, first, Math.max(first, end));
  }

  /** The chunks that a range of the data touches. */
  chunksIn({ offset, length }: ByteRange): number[] {
    if (length === 0) return [];
    const first = firstIndex(this.#chunkStarts, (start) => start > offset) - 1;
    const end = firstIndex(this.#chunkStarts, (start) => start >= offset + length);
    return range(first, end);
  }

  /** What must be copied for a range, if the copy is to deduplicate as the original does. */
  widen(wanted: ByteRange): ByteRange {
    if (!this.#isListed) {
      const block = blockBytesOf(this.coding);
      const offset = wanted.offset - (wanted.offset % block);
      const end = Math.min(this.length, roundUp(wanted.offset + wanted.length, block));
      return { offset, length: end - offset };
    }
    const chunks = this.chunksIn(wanted);
    return between(this.#chunkStarts, at(chunks, 0), at(chunks, 0) + chunks.length);
  }

  /** In the order of decoding. A part of a metadata chunk has no bytes. */
  partsOf({ offset, length }: ByteRange): ChunkPart[] {
    if (length === 0) return [];
    const keys = range(0, this.metadataChunks).map(
      (chunk): ChunkPart => ({ chunk, chunkBytes: 0, from: 0, to: 0, shortcut: undefined }),
    );
    const data = this.chunksIn({ offset, length }).map((chunk) => {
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
    return [...keys, ...data];
  }

  /** Whether the pieces that `has` admits are enough to decode a part. */
  canDecode({ shortcut }: Pick<ChunkPart, 'shortcut'>, has: (index: number) => boolean): boolean {
    if (shortcut?.every(has)) return true;
    return range(0, pieceCount(this.coding)).filter(has).length >= piecesNeeded(this.coding);
  }
}

/** In a stripe, each file starts at a multiple of this. */
export function blockBytesOf(coding: Coding): number {
  return schemeById(coding.scheme).blocks?.blockBytes(coding) ?? 1;
}

/** Whether the chunks that a stripe lists, if it lists any, can be its own. */
export function isCutSoundly(cutting: Cutting, length: number): boolean {
  const { scheme, chunks } = cutting;
  if (!chunks) return true;
  return (
    schemeById(scheme).deduplication === 'chunks' &&
    sum(chunks) === length &&
    chunks.at(-1) === (chunks.length - 1) * FINGERPRINT_BYTES &&
    new StripeShape(cutting, length).storedBytes <= MAX_STORED_BYTES
  );
}

function evenChunks({ k }: Coding, length: number): number[] {
  const size = k * DATA_PIECE_BYTES;
  return range(0, Math.ceil(length / size)).map((i) => Math.min(size, length - i * size));
}

function between(starts: readonly number[], first: number, end: number): ByteRange {
  const offset = at(starts, first);
  return { offset, length: at(starts, end) - offset };
}
