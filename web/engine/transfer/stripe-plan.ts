import { messageOf } from '../errors.ts';
import type { ByteRange } from '../format/index.ts';
import type { Coding } from '../schemes/index.ts';
import { blockBytesOf, StripeShape } from '../schemes/index.ts';
import type { Bytes } from '../util/index.ts';
import { forEachAhead, roundUp, sum } from '../util/index.ts';
import type { SendEvent } from './send-events.ts';
import type { FileSource } from './source.ts';
import type { Stripe } from './stripe.ts';

/** Opening a file costs a round trip to another process, which small files should overlap. */
const FILE_READS_AT_ONCE = 128;

/** `length` bytes of a file, from `fileOffset`, that go to `offset` in a stripe. */
export interface FilePart {
  file: FileSource;
  fileOffset: number;
  offset: number;
  length: number;
  /** How often in a row the file has these same bytes, if more than once. */
  times?: number | undefined;
}

type Repeatable = Omit<FilePart, 'file'>;

/** How much of its file a part covers. */
export function fileBytesOf({ length, times = 1 }: Pick<FilePart, 'length' | 'times'>): number {
  return length * times;
}

/** Lets `last` stand for a part of the same file and stripe too, if that only repeats it. */
export function absorbRepeat(last: Repeatable, part: Repeatable): boolean {
  const isSame = last.offset === part.offset && last.length === part.length;
  if (!isSame || last.fileOffset + fileBytesOf(last) !== part.fileOffset) return false;
  last.times = (last.times ?? 1) + (part.times ?? 1);
  return true;
}

/** The data of a stripe that was gathered from chunks, with what the catalog is to say of those. */
export interface FilledStripe extends Pick<Stripe, 'chunks' | 'listed'> {
  plain: Bytes;
}

export interface StripePlan {
  length: number;
  parts: readonly FilePart[];
  filled?: FilledStripe | undefined;
}

/** The parts of a file that are to be sent, in order. */
export type RangesOf = (file: FileSource) => readonly ByteRange[];

export function stripeBytesOf(coding: Coding, mostBytes = Number.POSITIVE_INFINITY): number {
  return Math.min(roundUp(mostBytes, blockBytesOf(coding)), StripeShape.full(coding).length);
}

/**
 * Lays files end to end, each from a multiple of `blockBytes`, and cuts them into stripes. Files
 * that `isDropped` take no more room.
 */
export function* planStripes(
  files: Iterable<FileSource>,
  { stripeBytes, blockBytes }: { stripeBytes: number; blockBytes: number },
  isDropped: (file: FileSource) => boolean,
  rangesOf: RangesOf = ({ size }) => [{ offset: 0, length: size }],
): Generator<StripePlan> {
  let plan: { length: number; parts: FilePart[] } = { length: 0, parts: [] };
  for (const file of files) {
    for (const range of rangesOf(file)) {
      const end = range.offset + range.length;
      for (let fileOffset = range.offset; fileOffset < end && !isDropped(file); ) {
        const offset = roundUp(plan.length, blockBytes);
        const length = Math.min(end - fileOffset, stripeBytes - offset);
        plan.parts.push({ file, fileOffset, offset, length });
        plan.length = offset + length;
        fileOffset += length;
        if (roundUp(plan.length, blockBytes) === stripeBytes) {
          yield plan;
          plan = { length: 0, parts: [] };
        }
      }
    }
  }
  if (plan.length > 0) yield plan;
}

/** The first stage of an upload: reads planned parts of files, and reports those that fail. */
export class SourceReader {
  readonly #emit: (event: SendEvent) => void;
  readonly #unreadable = new Set<FileSource>();

  constructor(emit: (event: SendEvent) => void) {
    this.#emit = emit;
  }

  isUnreadable(file: FileSource): boolean {
    return this.#unreadable.has(file);
  }

  read(parts: readonly FilePart[], plain: Bytes, signal: AbortSignal): Promise<void> {
    return readParts(parts, plain, signal, ({ file }, error) => {
      this.#unreadable.add(file);
      this.#emit({ type: 'file-unreadable', file, cause: messageOf(error) });
    });
  }
}

/** Gaps and unreadable parts become zeros, since a pooled buffer still holds another stripe's data. */
export function readParts(
  parts: readonly FilePart[],
  plain: Bytes,
  signal: AbortSignal,
  onUnreadable: (part: FilePart, error: unknown) => void,
): Promise<void> {
  if (sum(parts.map(({ length }) => length)) < plain.length) plain.fill(0);
  return forEachAhead(parts, FILE_READS_AT_ONCE, signal, async (part) => {
    const target = plain.subarray(part.offset, part.offset + part.length);
    try {
      await part.file.read(part.fileOffset, target);
    } catch (error) {
      onUnreadable(part, error);
      target.fill(0);
    }
  });
}
