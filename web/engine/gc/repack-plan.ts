import {
  isMarked,
  KEYS,
  type References,
  type StripeRow,
  statementOf,
  type View,
} from '../catalog/index.ts';
import type { ByteRange } from '../format/index.ts';
import { blockBytesOf, pieceCount, StripeShape } from '../schemes/index.ts';
import {
  ChunkRoom,
  dataBytesOf,
  entryBytesOf,
  fileBytesIn,
  listBytesOf,
  type Stripe,
  stripeBytesOf,
} from '../transfer/index.ts';
import { addRange, at, getOrAdd, roundUp, sum } from '../util/index.ts';

/** A stripe is repacked when less than this share of it is in use. */
export const LEAST_LIVE_SHARE = 0.5;
/** Bounds a move: smaller gaps than a stripe divided by this are copied along. */
const MOST_RANGES = 4096;
/** These bound the record of one new stripe. */
const MOST_RANGES_IN_GROUP = 4 * MOST_RANGES;
const MOST_REMNANTS = 1024;
/** A stripe is tiny if this many would fit a full one. */
const TINY_PER_STRIPE = 32;
/** Fewer tiny stripes are not worth merging. */
const LEAST_MERGED = 16;
/** Merging takes data into a stripe this many times as large, so it copies no byte often. */
const LEAST_GROWTH = 8;

/** What is still in use of one stripe. */
export interface Remnant {
  id: string;
  ranges: ByteRange[];
  /** The room that they take in a new stripe. */
  bytes: number;
  /** The most that their chunks add to its list. */
  listBytes: number;
  /** The lengths of the chunks that they are, if the catalog has those. */
  chunks: number[] | undefined;
  /** It is only thumbnails, so it is no fault if it cannot be read. */
  isDispensable?: boolean;
}

/** Remnants of one coding that fit one new stripe. */
export interface Group {
  remnants: Remnant[];
  /** It joins tiny stripes, and is not there to free space. */
  isMerge: boolean;
}

interface PlanOptions {
  /** Copies nothing that is not in use, and takes any stripe with a version that has left history. */
  erasesAll: boolean;
  /** The vault's cap on a stripe's data. */
  stripeBytes: number;
  /** Takes only stripes of which some part has been copied. */
  onlyCopied?: boolean;
}

interface OfCoding {
  sample: Stripe;
  mostBytes: number;
  sparse: Remnant[];
  tiny: Remnant[];
}

/** For each coding, the groups of stripes that are worth repacking. */
export async function planRepacking(
  view: View,
  found: References,
  { erasesAll, stripeBytes, onlyCopied }: PlanOptions,
): Promise<Group[][]> {
  const { providerSet } = view.data.context;
  const usable = providerSet.ids.filter((id) => providerSet.isUsable(id)).length;
  const codings = new Map<string, OfCoding>();
  for await (const row of view.scan<StripeRow>(KEYS.stripe(), 'once')) {
    const [stripe, live] = [statementOf(row), found.live.get(row.id)];
    const isPartlyCopied = row.moves.length > 0;
    if (!stripe || !live || found.pinned.has(row.id) || (onlyCopied && !isPartlyCopied)) continue;
    // The view may be later than the references, which would have pinned it.
    if (row.isDisputed) continue;
    const { scheme, k, r, z, zoneKey } = stripe;
    const { mostBytes, sparse, tiny } = getOrAdd(
      codings,
      [scheme, k, r, z, zoneKey, listBytesOf(stripe) > 0].join(),
      () => ({
        sample: stripe,
        mostBytes: stripeBytesOf(stripe, stripeBytes),
        sparse: [],
        tiny: [],
      }),
    );
    const shape = new StripeShape(stripe, dataBytesOf(stripe));
    // Only a false record reaches past the end.
    if (live.some(({ offset, length }) => offset + length > shape.length)) continue;
    // A gap may hold a version that is being erased, that an earlier run has forgotten, or that is recoded.
    const mostGap = erasesAll || isPartlyCopied ? 0 : shape.length / MOST_RANGES;
    const remnant = remnantOf(stripe, shape, live, mostGap);
    if (found.dispensable.has(row.id)) remnant.isDispensable = true;
    const leastShare = erasesAll && found.expired.has(row.id) ? 1 : LEAST_LIVE_SHARE;
    // One that was marked and then found needed is moved too, so that its other copies can go. One
    // that is partly recoded would keep that part in its old coding.
    if (isMarked(row) || isPartlyCopied || remnant.bytes < leastShare * fileBytesIn(stripe))
      sparse.push(remnant);
    else if (remnant.bytes * TINY_PER_STRIPE <= mostBytes && pieceCount(stripe) <= usable)
      tiny.push(remnant);
  }
  return [...codings.values()].map((coding) => [
    ...groupsOf(coding.sparse, coding).map((remnants) => ({ remnants, isMerge: false })),
    ...groupsOf(worthMerging(coding.tiny), coding)
      .filter(({ length }) => length >= LEAST_MERGED)
      .map((remnants) => ({ remnants, isMerge: true })),
  ]);
}

function remnantOf(
  stripe: Stripe,
  shape: StripeShape,
  live: readonly ByteRange[],
  mostGap: number,
): Remnant {
  const ranges: ByteRange[] = [];
  for (const range of live) addRange(ranges, shape.widen(range), mostGap);
  const { id, chunks } = stripe;
  const bytes = roundUp(sum(ranges.map(({ length }) => length)), blockBytesOf(stripe));
  const kept = chunks && ranges.flatMap((it) => shape.chunksIn(it)).map((i) => at(chunks, i));
  return {
    id,
    // A copy has no spare room.
    ranges: ranges.slice(),
    bytes,
    listBytes: Math.min(listBytesOf(stripe), (kept?.length ?? bytes) * entryBytesOf(stripe)),
    chunks: kept,
  };
}

/** It leaves out the largest for as long as the others add too little to it. */
function worthMerging(tiny: readonly Remnant[]): Remnant[] {
  let total = sum(tiny.map(({ bytes }) => bytes));
  for (const largest of tiny.map(({ bytes }) => bytes).sort((a, b) => b - a)) {
    if (largest * LEAST_GROWTH <= total) return tiny.filter(({ bytes }) => bytes <= largest);
    total -= largest;
  }
  return [];
}

function groupsOf(remnants: readonly Remnant[], { sample, mostBytes }: OfCoding): Remnant[][] {
  const groups: Remnant[][] = [];
  let room: Room | undefined;
  for (const remnant of remnants) {
    if (!room?.takes(remnant)) {
      room = new Room(sample, mostBytes);
      room.takes(remnant);
      groups.push([]);
    }
    groups.at(-1)?.push(remnant);
  }
  return groups;
}

/** What is left of a new stripe. */
class Room {
  readonly #list: ChunkRoom;
  #bytes: number;
  #bytesWithList: number;
  #ranges = MOST_RANGES_IN_GROUP;
  #remnants = MOST_REMNANTS;

  constructor(sample: Stripe, mostBytes: number) {
    this.#list = new ChunkRoom(sample, mostBytes);
    this.#bytes = mostBytes;
    this.#bytesWithList = stripeBytesOf(sample);
  }

  /** False if it does not fit, and from then on. */
  takes({ bytes, listBytes, ranges, chunks = [] }: Remnant): boolean {
    this.#bytes -= bytes;
    this.#bytesWithList -= bytes + listBytes;
    this.#ranges -= ranges.length;
    this.#remnants -= 1;
    for (const length of chunks) {
      if (!this.#list.hasRoomFor(length)) this.#bytes = -1;
      this.#list.add(length);
    }
    return Math.min(this.#bytes, this.#bytesWithList, this.#ranges, this.#remnants) >= 0;
  }
}
