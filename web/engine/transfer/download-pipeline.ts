import { StrewError } from '../errors.ts';
import type { ByteRange } from '../format/index.ts';
import { viewOf } from '../schemes/index.ts';
import {
  at,
  type Bytes,
  concatBytes,
  forEachAhead,
  type Many,
  mapAhead,
  sum,
} from '../util/index.ts';
import { moveExpandJob } from './coder.ts';
import type { Problem, TransferContext } from './context.ts';
import { batchExtents, planGathering } from './extent-batches.ts';
import { storedRangeOf } from './frames.ts';
import type { OnReceived } from './pack-fetch.ts';
import type { ReadMode } from './read-plan.ts';
import { StageClock } from './stage-clock.ts';
import { dataBytesOf, type Extent, type Stripe } from './stripe.ts';
import { StripeReader, type StripeReadOptions } from './stripe-reader.ts';

/** One stripe is consumed while one is decoded and one arrives. */
export const STRIPES_AHEAD = 3;
/** For one batch of small extents. A browser has six connections to a host. */
const READS_AT_ONCE = 3;

export interface DownloadOptions {
  mode?: ReadMode | undefined;
  signal?: AbortSignal | undefined;
  /** Bytes of packs as they arrive, with the provider's label. */
  onReceived?: OnReceived | undefined;
  /** Is told of bad packs, instead of the context's `report`. */
  onProblem?: ((problem: Problem) => void) | undefined;
  /** Its `limit` tells, at any time, what holds the download back. */
  clock?: StageClock | undefined;
  /** Faster and leaner, for a consumer that is done with each buffer when it asks for the next. */
  reuseBuffers?: boolean | undefined;
}

/** The bytes of the extents, in order. */
export async function* downloadExtents(
  context: TransferContext,
  extents: Many<Extent>,
  findStripe: (id: string) => Promise<Stripe>,
  options: DownloadOptions,
): AsyncGenerator<Bytes> {
  const { mode = 'hedged', signal, onReceived, onProblem, reuseBuffers } = options;
  const { clock = new StageClock() } = options;
  const read = async (extent: Extent, signal: AbortSignal): Promise<Bytes> => {
    const stripe = await findStripe(extent.stripe);
    if (extent.offset + extent.length > dataBytesOf(stripe)) {
      throw new StrewError('damaged', 'The catalog points past the end of a stripe.');
    }
    const ticket = clock.ticket();
    const reading = { mode, signal, onReceived, onProblem, ticket, reuseBuffers };
    return readData(context, stripe, extent, reading).finally(ticket.leave);
  };
  const gather = async (batch: Extent[], signal: AbortSignal): Promise<Bytes> => {
    if (batch.length === 1) return read(at(batch, 0), signal);
    const length = sum(batch.map((it) => it.length));
    const whole = reuseBuffers ? context.buffers.take(length) : new Uint8Array(length);
    await forEachAhead(planGathering(batch), READS_AT_ONCE, signal, async (gathering, signal) => {
      const bytes = await read(gathering.extent, signal);
      for (const { from, to } of gathering.copies) whole.set(viewOf(bytes, from), to);
      if (reuseBuffers) context.buffers.give(bytes);
    });
    return whole;
  };
  // While the consumer is busy, every stripe that was read ahead waits for it.
  const consumer = clock.ticket(STRIPES_AHEAD);
  try {
    for await (const bytes of mapAhead(batchExtents(extents), STRIPES_AHEAD, signal, gather)) {
      consumer.move('files');
      yield bytes;
      consumer.leave();
      if (reuseBuffers) context.buffers.give(bytes);
    }
  } finally {
    consumer.leave();
    context.trim();
  }
}

/** A range of one stripe's data, expanded where it is compressed. */
async function readData(
  context: TransferContext,
  stripe: Stripe,
  range: ByteRange,
  options: StripeReadOptions,
): Promise<Bytes> {
  const { buffers, coders } = context;
  const { zstd: framing } = stripe;
  const read = (coded: ByteRange, reuseBuffers = options.reuseBuffers): Promise<Bytes> =>
    new StripeReader(context, stripe, coded, { ...options, reuseBuffers }).read();
  if (!framing || range.length === 0) return read(range);
  const { isRaw, ...coded } = storedRangeOf(framing, range);
  if (isRaw) return read(coded);
  const stored = await read(coded, true);
  const target = options.reuseBuffers ? buffers.take(range.length) : new Uint8Array(range.length);
  const result = await coders.run(options.signal, (coder) =>
    coder.expand(moveExpandJob({ framing, stored, offset: range.offset, target })),
  );
  buffers.give(result.stored);
  return result.target;
}

/** As `downloadExtents`, but into one buffer. */
export async function readExtents(...args: Parameters<typeof downloadExtents>): Promise<Bytes> {
  const parts: Bytes[] = [];
  for await (const part of downloadExtents(...args)) parts.push(part);
  return parts.length === 1 ? at(parts, 0) : concatBytes(...parts);
}

export function wholeOf(stripes: readonly Stripe[]): Extent[] {
  return stripes.map((it) => ({ stripe: it.id, offset: 0, length: dataBytesOf(it) }));
}

/** Throws unless the range lies within the file. Without a range, gives all of the `size` bytes. */
export function checkRange(range: ByteRange | undefined, size: number): ByteRange {
  const { offset, length } = range ?? { offset: 0, length: size };
  const isSound = [offset, length].every((value) => Number.isSafeInteger(value) && value >= 0);
  if (isSound && offset + length <= size) return { offset, length };
  throw new StrewError(
    'invalid',
    `${length} bytes from offset ${offset} are not within the file’s ${size} bytes.`,
  );
}

/** The extents that hold a range of the bytes that `extents` hold, each `times` in a row. */
export async function* sliceExtents(
  extents: Many<Extent & { times?: number }>,
  range: ByteRange,
): AsyncGenerator<Extent> {
  const rangeEnd = range.offset + range.length;
  let start = 0;
  for await (const { stripe, offset, length, times = 1 } of extents) {
    const end = start + length * times;
    const last = Math.min(end, rangeEnd);
    for (let position = Math.max(start, range.offset); position < last; ) {
      const skipped = (position - start) % length;
      const taken = Math.min(length - skipped, last - position);
      yield { stripe, offset: offset + skipped, length: taken };
      position += taken;
    }
    if (end > rangeEnd) return;
    start = end;
  }
}
