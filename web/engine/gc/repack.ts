import type { Catalog, Move, References } from '../catalog/index.ts';
import { confirmedSlots, isMarked, statementOf } from '../catalog/index.ts';
import { isUnreadable } from '../errors.ts';
import type { ByteRange } from '../format/index.ts';
import {
  blockBytesOf,
  FINGERPRINT_BYTES,
  fingerprintAt,
  pieceCount,
  StripeShape,
} from '../schemes/index.ts';
import type { Stripe, TransferContext, Zoning } from '../transfer/index.ts';
import {
  ChunkList,
  readExtents,
  readFingerprints,
  storeBytes,
  stripeBytesOf,
} from '../transfer/index.ts';
import { addRange, at, type Bytes, concatBytes, getOrAdd, roundUp, sum } from '../util/index.ts';

/** A stripe is repacked when less than this share of it is in use. */
export const LEAST_LIVE_SHARE = 0.5;
/** Bounds a move: smaller gaps than a stripe divided by this are copied along. */
const MOST_RANGES = 4096;
/** Bounds the record of one new stripe. */
const MOST_RANGES_IN_GROUP = 4 * MOST_RANGES;

/** What is still in use of one stripe. */
export interface Remnant {
  stripe: Stripe;
  ranges: ByteRange[];
  /** The room that they take in a new stripe. */
  bytes: number;
}

/**
 * The stripes that are worth repacking: for each coding, groups that each fit one new stripe. With
 * `erasesAll`, so is any that still holds some of a version which has left history.
 */
export async function planRepacking(
  catalog: Catalog,
  found: References,
  erasesAll: boolean,
): Promise<Remnant[][][]> {
  const byCoding = new Map<string, Remnant[][]>();
  for (const [id, live] of found.live) {
    const row = await catalog.read((view) => view.stripeRow(id));
    const stripe = statementOf(row);
    if (!stripe || found.pinned.has(id)) continue;
    const shape = new StripeShape(stripe, stripe.length);
    const ranges: ByteRange[] = [];
    for (const range of live) addRange(ranges, shape.widen(range), stripe.length / MOST_RANGES);
    const bytes = roundUp(sum(ranges.map(({ length }) => length)), blockBytesOf(stripe));
    // One that was marked and then found needed is moved too, so that its other copies can go.
    const leastShare = erasesAll && found.expired.has(id) ? 1 : LEAST_LIVE_SHARE;
    if (!isMarked(row) && bytes >= leastShare * shape.fileBytes) continue;
    const { scheme, k, r, z, zoneKey, chunks } = stripe;
    const groups = getOrAdd(byCoding, [scheme, k, r, z, zoneKey, !chunks].join(), () => []);
    const grown = [...(groups.at(-1) ?? []), { stripe, ranges, bytes }];
    const fits = fitsOneStripe(grown, stripeBytesOf(stripe, catalog.tuning.stripeBytes));
    if (fits) groups.pop();
    groups.push(fits ? grown : grown.slice(-1));
  }
  return [...byCoding.values()];
}

/** A group's live data, laid out as its new stripe. */
export interface Gathered {
  /** The remnants that could be read. */
  remnants: Remnant[];
  moves: Omit<Move, 'to'>[];
  bytes: Bytes;
}

/** Reads a group. A stripe that cannot be read goes to `onUnreadable`, and is left out. */
export async function gatherGroup(
  context: TransferContext,
  group: readonly Remnant[],
  signal: AbortSignal,
  onUnreadable: (error: unknown) => void,
): Promise<Gathered> {
  const listBytes = at(group, 0).stripe.chunks ? fingerprintBytesOf(group) : 0;
  const bytes = new Uint8Array(sum(group.map((it) => it.bytes)) + listBytes);
  const remnants: Remnant[] = [];
  const moves: Gathered['moves'] = [];
  const fingerprints: Bytes[] = [];
  let filled = 0;
  for (const remnant of group) {
    const read = await readRemnant(context, remnant, signal).catch((error) => {
      if (!isUnreadable(error)) throw error;
      onUnreadable(error);
    });
    if (!read) continue;
    const ranges: Move['ranges'] = [];
    for (const [i, { offset, length }] of remnant.ranges.entries()) {
      bytes.set(at(read.parts, i), filled);
      ranges.push([offset, length, filled]);
      filled += length;
    }
    filled = roundUp(filled, blockBytesOf(remnant.stripe));
    remnants.push(remnant);
    moves.push({ from: remnant.stripe.id, ranges });
    fingerprints.push(read.fingerprints);
  }
  const list = concatBytes(...fingerprints);
  bytes.set(list, filled);
  return { remnants, moves, bytes: bytes.subarray(0, filled + list.length) };
}

/**
 * Stores what was gathered as a new stripe, on all n providers, and commits the moves. It needs no
 * reread: a move only adds a copy, and the old one is swept only if the new one is still unmarked.
 * Gives the new stripe.
 */
export async function repack(
  catalog: Catalog,
  context: TransferContext,
  { remnants, moves, bytes }: Gathered,
  signal: AbortSignal,
): Promise<Stripe> {
  const { stripe: first } = at(remnants, 0);
  const { scheme, k, r, z } = first;
  const coding = { scheme, k, r, z };
  // Storing listed chunks transfers the buffer to a worker, and `bytes.length` is 0 afterwards.
  const { length } = bytes;
  const stripes = await storeBytes(context, bytes, {
    coding,
    threshold: pieceCount(coding),
    zoning: await zoningOf(catalog, first, signal),
    chunks: first.chunks && [...chunkLengthsOf(remnants), fingerprintBytesOf(remnants)],
    signal,
  });
  const copy = at(stripes, 0);
  // The moves would lead past its end, and the old stripes then be deleted.
  if (copy.length !== length) throw new RangeError('A repacked group must fill one stripe.');
  await catalog.commit(
    { stripes, moves: moves.map((move) => ({ ...move, to: copy.id })) },
    { signal },
  );
  return copy;
}

/** The bytes of each of its ranges, and the fingerprints of its kept chunks if it lists any. */
async function readRemnant(
  context: TransferContext,
  remnant: Remnant,
  signal: AbortSignal,
): Promise<{ parts: Bytes[]; fingerprints: Bytes }> {
  const { stripe, ranges } = remnant;
  const { offset: start } = at(ranges, 0);
  const last = at(ranges, ranges.length - 1);
  const span = { stripe: stripe.id, offset: start, length: last.offset + last.length - start };
  // Another collector may have got there first, and damage is for a verification to report.
  const old = await readExtents(context, [span], async () => stripe, { signal, onProblem() {} });
  const list = stripe.chunks && (await readFingerprints(context, stripe, signal));
  const kept = list ? keptChunksOf(remnant).map((chunk) => fingerprintAt(list, chunk)) : [];
  return {
    parts: ranges.map(({ offset, length }) =>
      old.subarray(offset - start, offset - start + length),
    ),
    fingerprints: concatBytes(...kept),
  };
}

function fitsOneStripe(group: readonly Remnant[], mostBytes: number): boolean {
  const { stripe } = at(group, 0);
  if (!stripe.chunks) {
    return (
      sum(group.map((it) => it.bytes)) <= mostBytes &&
      sum(group.map((it) => it.ranges.length)) <= MOST_RANGES_IN_GROUP
    );
  }
  const list = new ChunkList(stripe, mostBytes);
  for (const length of chunkLengthsOf(group)) {
    if (!list.hasRoomFor(length)) return false;
    list.add(length);
  }
  return true;
}

// Listed chunks are copied whole, with their fingerprints, under the same key and to the same
// providers. So the copies deduplicate as the originals did, here and on the nodes.

function keptChunksOf({ stripe, ranges }: Remnant): number[] {
  const shape = new StripeShape(stripe, stripe.length);
  return ranges.flatMap((range) => shape.chunksIn(range));
}

function chunkLengthsOf(group: readonly Remnant[]): number[] {
  return group.flatMap((it) => keptChunksOf(it).map((chunk) => at(it.stripe.chunks ?? [], chunk)));
}

function fingerprintBytesOf(group: readonly Remnant[]): number {
  return chunkLengthsOf(group).length * FINGERPRINT_BYTES;
}

async function zoningOf(
  catalog: Catalog,
  { zoneKey, key, packs }: Stripe,
  signal: AbortSignal,
): Promise<Zoning | undefined> {
  if (!zoneKey) return undefined;
  const slots = (await confirmedSlots(catalog, signal)).get(zoneKey);
  const members = slots ?? packs.map(({ holders, tried }) => holders[0] ?? tried[0] ?? '');
  return { zoneKey, key, members };
}
