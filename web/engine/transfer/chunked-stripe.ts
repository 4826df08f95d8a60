import { type ByteRange, packHeadBytes } from '../format/index.ts';
import {
  type Coding,
  FINGERPRINT_BYTES,
  fingerprintAt,
  MAX_LISTED_CHUNKS,
  MAX_STORED_BYTES,
  pieceCount,
  StripeShape,
  schemeById,
} from '../schemes/index.ts';
import { type Bytes, concatBytes, range, sum, toHex } from '../util/index.ts';
import type { TransferContext } from './context.ts';
import { readExtents } from './download-pipeline.ts';
import {
  fileBytesIn,
  LIST_ENTRY_BYTES,
  LISTED_FINGERPRINT_BYTES,
  listBytesOf,
  type Stripe,
} from './stripe.ts';
import type { FilledStripe } from './stripe-plan.ts';

// A stripe of content-defined chunks ends with their list. A convergent scheme codes each chunk by
// itself, so the catalog has their lengths. Any other codes the data as it would any.

/** Bounds the list, and the files that wait for one stripe. */
const MOST_CHUNKS = 8192;

/** A chunk, where it lies in its stripe's data. */
export interface ListedChunk extends ByteRange {
  fingerprint: Bytes;
}

/** What one stripe can still hold, as chunks are added to it. */
export class ChunkRoom {
  /** Of the chunks so far. */
  dataBytes = 0;
  readonly #coding: Coding;
  readonly #mostBytes: number;
  readonly #fullBytes: number;
  #count = 0;
  #spanBytes = 0;

  /** `mostBytes` caps the chunks, without their list. */
  constructor(coding: Coding, mostBytes: number) {
    this.#coding = coding;
    this.#mostBytes = mostBytes;
    this.#fullBytes = StripeShape.full(coding).length;
  }

  hasRoomFor(length: number): boolean {
    const count = this.#count + 1;
    const listBytes = count * entryBytesOf(this.#coding);
    if (this.dataBytes + length > Math.min(this.#mostBytes, this.#fullBytes - listBytes))
      return false;
    if (!isConvergent(this.#coding)) return count <= MOST_CHUNKS;
    const spanBytes = this.#spanBytes + this.#pieceBytes(length) + this.#pieceBytes(listBytes);
    return (
      count < MAX_LISTED_CHUNKS &&
      (packHeadBytes(0, count + 1) + spanBytes) * pieceCount(this.#coding) <= MAX_STORED_BYTES
    );
  }

  /** Gives the chunk's offset. */
  add(length: number): number {
    this.#count += 1;
    this.#spanBytes += this.#pieceBytes(length);
    this.dataBytes += length;
    return this.dataBytes - length;
  }

  #pieceBytes(length: number): number {
    return schemeById(this.#coding.scheme).pieceBytes(this.#coding, length);
  }
}

/** What each chunk adds to the list of a stripe. */
export function entryBytesOf(coding: Coding): number {
  return isConvergent(coding) ? FINGERPRINT_BYTES : LIST_ENTRY_BYTES;
}

/** Writes the list after the first `dataBytes` of `buffer`, if the chunks are all of those. */
export function withChunkList(
  coding: Coding,
  buffer: Bytes,
  dataBytes: number,
  chunks: readonly ListedChunk[],
): FilledStripe {
  if (lengthOf(chunks) !== dataBytes) return { plain: buffer.subarray(0, dataBytes) };
  const list = isConvergent(coding)
    ? concatBytes(...chunks.map(({ fingerprint }) => fingerprint))
    : encodeChunkList(chunks);
  buffer.set(list, dataBytes);
  const plain = buffer.subarray(0, dataBytes + list.length);
  return isConvergent(coding)
    ? { plain, chunks: [...chunks.map(({ length }) => length), list.length] }
    : { plain, listed: chunks.length };
}

/** The chunks of a stripe in their order, or none if it has no list. */
export async function readChunkList(
  context: TransferContext,
  stripe: Stripe,
  signal: AbortSignal,
): Promise<ListedChunk[]> {
  const extent = { stripe: stripe.id, offset: fileBytesIn(stripe), length: listBytesOf(stripe) };
  if (extent.length === 0) return [];
  // A collector may have deleted the stripe, and damage is for a verification to report.
  const list = await readExtents(context, [extent], async () => stripe, { signal, onProblem() {} });
  const chunks = stripe.chunks
    ? endToEnd(stripe.chunks.slice(0, -1), (i) => fingerprintAt(list, i))
    : decodeChunkList(list);
  return lengthOf(chunks) === extent.offset ? chunks : [];
}

/** What tells a chunk from all others. */
export function chunkNameOf(fingerprint: Bytes): string {
  return toHex(fingerprint.subarray(0, LISTED_FINGERPRINT_BYTES));
}

export function encodeChunkList(chunks: readonly ListedChunk[]): Bytes {
  const list = new Uint8Array(chunks.length * LIST_ENTRY_BYTES);
  const numbers = new DataView(list.buffer);
  for (const [i, { length, fingerprint }] of chunks.entries()) {
    numbers.setUint32(i * LIST_ENTRY_BYTES, length);
    list.set(fingerprint.subarray(0, LISTED_FINGERPRINT_BYTES), i * LIST_ENTRY_BYTES + 4);
  }
  return list;
}

export function decodeChunkList(list: Bytes): ListedChunk[] {
  const numbers = new DataView(list.buffer, list.byteOffset);
  const count = Math.floor(list.length / LIST_ENTRY_BYTES);
  return endToEnd(
    range(0, count).map((i) => numbers.getUint32(i * LIST_ENTRY_BYTES)),
    (i) => list.subarray(i * LIST_ENTRY_BYTES + 4, (i + 1) * LIST_ENTRY_BYTES),
  );
}

function endToEnd(lengths: readonly number[], fingerprintOf: (i: number) => Bytes): ListedChunk[] {
  let end = 0;
  return lengths.map((length, i) => {
    end += length;
    return { offset: end - length, length, fingerprint: fingerprintOf(i) };
  });
}

function lengthOf(chunks: readonly ListedChunk[]): number {
  return sum(chunks.map(({ length }) => length));
}

function isConvergent({ scheme }: Coding): boolean {
  return schemeById(scheme).deduplication === 'chunks';
}
