import type { Zstd } from '../core/index.ts';
import { StrewError } from '../errors.ts';
import type { ByteRange } from '../format/index.ts';
import { at, type Bytes, KIB, sum } from '../util/index.ts';

// A stripe's data is compressed in frames that stand alone, so that a range can be read by itself.

const FRAME_BYTES = 512 * KIB;
/** A frame that saves less than this share stays raw, since any range of that can be read directly. */
const LEAST_SAVING = 1 / 32;
/** After a frame that did not compress, this many that look random are not tried. */
const FRAMES_UNTRIED = 15;
const SAMPLES_PER_FRAME = 16;
const SAMPLE_BYTES = 512;
/** The equal pairs among a sample's bytes: 511 in random data, and six standard deviations more. */
const MOST_RANDOM_PAIRS = 650;

/** How a stripe's data was compressed. */
export interface Framing {
  /** Of the data. */
  size: number;
  /** The data of each frame but the last. */
  frameSize: number;
  /** Their stored lengths. One that is as long as its data is that data. */
  frames: number[];
}

/** What a range of the data takes of one frame. */
interface FramePart {
  /** Among the stripe's stored bytes. */
  stored: ByteRange;
  /** Within the frame's data. */
  wanted: ByteRange;
  /** Of the frame's data. Undefined for a raw frame. */
  expandsTo: number | undefined;
}

/** Moves the frames to the front of `data`. Undefined, with `data` as it was, if none gains. */
export function compressFrames(zstd: Zstd, data: Bytes, level: number): Framing | undefined {
  const frames: number[] = [];
  let filled = 0;
  let untried = 0;
  for (let start = 0; start < data.length; start += FRAME_BYTES) {
    const plain = data.subarray(start, start + FRAME_BYTES);
    let length: number | undefined;
    if (untried > 0 && looksRandom(plain)) untried -= 1;
    else {
      const room = Math.floor(plain.length * (1 - LEAST_SAVING));
      length = zstd.compress(plain, data.subarray(filled, filled + room), level);
      untried = length === undefined ? FRAMES_UNTRIED : 0;
    }
    if (length === undefined && filled < start)
      data.copyWithin(filled, start, start + plain.length);
    frames.push(length ?? plain.length);
    filled += length ?? plain.length;
  }
  return filled < data.length ? { size: data.length, frameSize: FRAME_BYTES, frames } : undefined;
}

/** The stored bytes that give a range of the data. If `isRaw`, they are that range. */
export function storedRangeOf(framing: Framing, range: ByteRange): ByteRange & { isRaw: boolean } {
  const parts = partsOf(framing, range);
  return {
    offset: at(parts, 0).stored.offset,
    length: sum(parts.map(({ stored }) => stored.length)),
    isRaw: parts.every(({ expandsTo }) => expandsTo === undefined),
  };
}

/** Fills `target` with the data from `offset` on. `stored` is what `storedRangeOf` names for that. */
export function expandFrames(
  zstd: Zstd,
  framing: Framing,
  stored: Bytes,
  offset: number,
  target: Bytes,
): void {
  let [read, filled] = [0, 0];
  for (const part of partsOf(framing, { offset, length: target.length })) {
    const from = stored.subarray(read, read + part.stored.length);
    const to = target.subarray(filled, filled + part.wanted.length);
    if (part.expandsTo === undefined) to.set(from);
    else if (!zstd.expand(from, part.expandsTo, part.wanted.offset, to))
      throw new StrewError('damaged', 'A compressed frame does not expand to its stated size.');
    read += from.length;
    filled += to.length;
  }
}

/** Whether the frames can be those of `storedBytes`. */
export function isFramedSoundly(
  { size, frameSize, frames }: Framing,
  storedBytes: number,
): boolean {
  return (
    frames.length === Math.ceil(size / frameSize) &&
    frames.every((length, i) => length <= Math.min(frameSize, size - i * frameSize)) &&
    sum(frames) === storedBytes
  );
}

function partsOf({ size, frameSize, frames }: Framing, { offset, length }: ByteRange): FramePart[] {
  const parts: FramePart[] = [];
  const first = Math.floor(offset / frameSize);
  let storedStart = sum(frames.slice(0, first));
  for (let i = first; i * frameSize < offset + length; i++) {
    const start = i * frameSize;
    const dataBytes = Math.min(frameSize, size - start);
    const from = Math.max(0, offset - start);
    const wanted = { offset: from, length: Math.min(dataBytes, offset + length - start) - from };
    const whole = { offset: storedStart, length: at(frames, i) };
    parts.push(
      whole.length === dataBytes
        ? { stored: { ...wanted, offset: storedStart + from }, wanted, expandsTo: undefined }
        : { stored: whole, wanted, expandsTo: dataBytes },
    );
    storedStart += whole.length;
  }
  return parts;
}

/** Counting the bytes of a few samples costs a thirtieth of what it takes zstd to give up. */
function looksRandom(data: Bytes): boolean {
  const counts = new Uint16Array(256);
  const step = Math.ceil(data.length / SAMPLES_PER_FRAME);
  for (let start = 0; start < data.length; start += step) {
    const end = Math.min(data.length, start + SAMPLE_BYTES);
    let pairs = 0;
    counts.fill(0);
    for (let i = start; i < end; i++) pairs += (counts[data[i] as number] as number)++;
    if (pairs > MOST_RANDOM_PAIRS) return false;
  }
  return true;
}
