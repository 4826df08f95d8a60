import { StrewError } from '../errors.ts';
import type { ByteRange } from '../providers/provider.ts';
import { mapAhead } from '../util/async.ts';
import type { Bytes } from '../util/bytes.ts';
import type { TransferContext } from './context.ts';
import type { OnReceived } from './pack-fetch.ts';
import type { ReadMode } from './read-plan.ts';
import { StageClock } from './stage-clock.ts';
import type { Extent, Stripe } from './stripe.ts';
import { StripeReader } from './stripe-reader.ts';

/** One stripe is consumed while one is decoded and one arrives. */
export const STRIPES_AHEAD = 3;

export interface DownloadOptions {
  mode?: ReadMode | undefined;
  signal?: AbortSignal | undefined;
  /** Bytes of packs as they arrive, with the provider's label. */
  onReceived?: OnReceived | undefined;
  /** Its `limit` tells, at any time, what holds the download back. */
  clock?: StageClock | undefined;
  /** Faster and leaner, for a consumer that is done with each buffer when it asks for the next. */
  reuseBuffers?: boolean | undefined;
}

/** The bytes of the extents, in order. */
export async function* downloadExtents(
  context: TransferContext,
  extents: Iterable<Extent>,
  findStripe: (id: string) => Promise<Stripe>,
  { mode = 'hedged', signal, onReceived, clock = new StageClock(), reuseBuffers }: DownloadOptions,
): AsyncGenerator<Bytes> {
  const read = async (extent: Extent, signal: AbortSignal): Promise<Bytes> => {
    const stripe = await findStripe(extent.stripe);
    if (extent.offset + extent.length > stripe.length) {
      throw new StrewError('damaged', 'The catalog points past the end of a stripe.');
    }
    const ticket = clock.ticket();
    const reader = new StripeReader(context, stripe, extent, {
      mode,
      signal,
      onReceived,
      ticket,
      reuseBuffers,
    });
    return reader.read().finally(ticket.leave);
  };
  // While the consumer is busy, every stripe that was read ahead waits for it.
  const consumer = clock.ticket(STRIPES_AHEAD);
  try {
    for await (const bytes of mapAhead(joinNeighbours(extents), STRIPES_AHEAD, signal, read)) {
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

/** The extents that hold a range of the bytes that `extents` hold. */
export function* sliceExtents(extents: Iterable<Extent>, range: ByteRange): Generator<Extent> {
  let start = 0;
  for (const extent of extents) {
    const from = Math.max(0, range.offset - start);
    const to = Math.min(extent.length, range.offset + range.length - start);
    if (from < to) yield { stripe: extent.stripe, offset: extent.offset + from, length: to - from };
    start += extent.length;
  }
}

/** Small files that were stored side by side are then read with one request a provider. */
function* joinNeighbours(extents: Iterable<Extent>): Generator<Extent> {
  let run: Extent | undefined;
  for (const extent of extents) {
    if (run?.stripe === extent.stripe && run.offset + run.length === extent.offset) {
      run.length += extent.length;
    } else {
      if (run) yield run;
      run = { ...extent };
    }
  }
  if (run) yield run;
}
