import { type Core, GEAR_BYTES } from '../core/index.ts';
import { StrewError } from '../errors.ts';
import { at, type Bytes, chunksOf, deriveBytes, KIB, primitives, range } from '../util/index.ts';

// Cutting files into chunks, and naming each by a keyed hash of its content.

export interface Chunking {
  /** One of `CHUNK_SIZES`. Content-defined chunks have from a quarter of it to twice as much. */
  averageBytes: number;
  /** Every chunk then has that size: quicker, but one inserted byte changes all that follow. */
  fixed: boolean;
}

export const CHUNK_SIZES: readonly number[] = [4, 8, 16, 32, 64, 128, 256].map((it) => it * KIB);
export const DEFAULT_CHUNKING: Chunking = { averageBytes: 64 * KIB, fixed: false };
export const FINGERPRINT_BYTES = 32;
/** WebCrypto copies what it is given, so a few chunks at a time keep those copies in the cache. */
const CHUNKS_AT_ONCE = 8;

export function checkChunking({ averageBytes, fixed }: Chunking): Chunking {
  if (CHUNK_SIZES.includes(averageBytes)) return { averageBytes, fixed: Boolean(fixed) };
  const sizes = CHUNK_SIZES.map((size) => size / KIB).join(', ');
  throw new StrewError(
    'invalid',
    `The chunk size must be one of ${sizes} KiB, not ${averageBytes / KIB} KiB.`,
  );
}

export function longestChunkOf({ averageBytes, fixed }: Chunking): number {
  return fixed ? averageBytes : 2 * averageBytes;
}

export function describeChunking({ averageBytes, fixed }: Chunking): string {
  const size = averageBytes / KIB;
  return fixed
    ? `fixed, ${size} KiB`
    : `content-defined, about ${size} KiB (${size / 4} to ${size * 2} KiB)`;
}

export function fingerprintAt(list: Bytes, chunk: number): Bytes {
  return list.subarray(chunk * FINGERPRINT_BYTES, (chunk + 1) * FINGERPRINT_BYTES);
}

/** Bytes of one file, from the start of a chunk. */
export interface Segment {
  length: number;
  /** More of the file follows, so what is too short to be cut for certain is left over. */
  isOpen: boolean;
}

export interface Scan {
  /** For each segment, the lengths of its chunks. */
  lengths: number[][];
  /** Those of all chunks, end to end. */
  fingerprints: Bytes;
}

/** Cuts and fingerprints the segments, which lie end to end in `data`. */
export async function scanChunks(
  core: Core,
  zoneKey: Bytes,
  chunking: Chunking,
  data: Bytes,
  segments: readonly Segment[] = [{ length: data.length, isOpen: false }],
): Promise<Scan> {
  const gear = !chunking.fixed && (await deriveBytes(zoneKey, 'strew chunker', GEAR_BYTES));
  const chunks: Bytes[] = [];
  let start = 0;
  const lengths = segments.map(({ length, isOpen }) => {
    const segment = data.subarray(start, start + length);
    start += length;
    const cuts = gear
      ? core.cutChunks(gear, chunking.averageBytes, segment, isOpen)
      : cutEvenly(length, chunking.averageBytes, isOpen);
    let offset = 0;
    for (const cut of cuts) {
      chunks.push(segment.subarray(offset, offset + cut));
      offset += cut;
    }
    return cuts;
  });
  const fingerprintOf = await primitives.hmacSha256(zoneKey);
  const fingerprints = new Uint8Array(chunks.length * FINGERPRINT_BYTES);
  const take = async (i: number): Promise<void> =>
    fingerprints.set(await fingerprintOf(at(chunks, i)), i * FINGERPRINT_BYTES);
  for (const some of chunksOf(range(0, chunks.length), CHUNKS_AT_ONCE)) {
    await Promise.all(some.map(take));
  }
  return { lengths, fingerprints };
}

function cutEvenly(length: number, size: number, isOpen: boolean): number[] {
  const count = (isOpen ? Math.floor : Math.ceil)(length / size);
  return range(0, count).map((i) => Math.min(size, length - i * size));
}
