import type { ByteRange } from '../format/index.ts';
import type { Many } from '../util/index.ts';
import { addRange, at, firstIndex, getOrAdd, KIB, MIB } from '../util/index.ts';
import type { Extent } from './stripe.ts';

// A deduplicated file goes back and forth between stripes, and may repeat itself. One extent at a
// time, each of its chunks would cost a round trip.

const BATCH_BYTES = 8 * MIB;
const BATCH_EXTENTS = 256;
/** Fetching a gap this small costs less than a second request. A changed chunk leaves one. */
const MOST_GAP_BYTES = 128 * KIB;

/** One read, and where its parts go in the batch's bytes. */
export interface Gathering {
  extent: Extent;
  copies: { from: ByteRange; to: number }[];
}

/** The extents in order, with neighbours joined. A large one is a batch of its own. */
export async function* batchExtents(extents: Many<Extent>): AsyncGenerator<Extent[]> {
  let batch: Extent[] = [];
  let bytes = 0;
  for await (const extent of joinNeighbours(extents)) {
    const isFull = bytes + extent.length > BATCH_BYTES || batch.length === BATCH_EXTENTS;
    if (isFull && batch.length > 0) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(extent);
    bytes += extent.length;
    if (bytes >= BATCH_BYTES) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
  }
  if (batch.length > 0) yield batch;
}

/** The few reads that give all of a batch. */
export function planGathering(batch: readonly Extent[]): Gathering[] {
  const ranges = new Map<string, ByteRange[]>();
  for (const extent of batch) {
    const ofStripe = getOrAdd(ranges, extent.stripe, () => []);
    addRange(ofStripe, extent, MOST_GAP_BYTES);
  }
  const reads = new Map<ByteRange, Gathering>();
  let to = 0;
  for (const { stripe, offset, length } of batch) {
    const ofStripe = ranges.get(stripe) ?? [];
    const range = at(ofStripe, firstIndex(ofStripe, (it) => it.offset > offset) - 1);
    const read = getOrAdd(reads, range, () => ({ extent: { stripe, ...range }, copies: [] }));
    read.copies.push({ from: { offset: offset - range.offset, length }, to });
    to += length;
  }
  return [...reads.values()];
}

/** Small files that were stored side by side are then read with one request a provider. */
async function* joinNeighbours(extents: Many<Extent>): AsyncGenerator<Extent> {
  let run: Extent | undefined;
  for await (const extent of extents) {
    if (run?.stripe === extent.stripe && run.offset + run.length === extent.offset) {
      run.length += extent.length;
    } else {
      if (run) yield run;
      run = { ...extent };
    }
  }
  if (run) yield run;
}
