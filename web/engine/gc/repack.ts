import type { Catalog, Move } from '../catalog/index.ts';
import { confirmedSlots, statementOf } from '../catalog/index.ts';
import { isUnreadable } from '../errors.ts';
import {
  blockBytesOf,
  FINGERPRINT_BYTES,
  fingerprintAt,
  pieceCount,
  StripeShape,
} from '../schemes/index.ts';
import type { Stripe, TransferContext, Zoning } from '../transfer/index.ts';
import { readExtents, readFingerprints, storeBytes } from '../transfer/index.ts';
import { at, type Bytes, concatBytes, mapAhead, roundUp, sum } from '../util/index.ts';
import type { Group, Remnant } from './repack-plan.ts';

/** Reading a tiny stripe is mostly waiting. */
const TINY_READS_AT_ONCE = 4;

/** A group's live data, laid out as its new stripe. */
export interface Gathered {
  /** The remnants that could be read. */
  remnants: Remnant[];
  /** The stripe of the first of them. */
  first: Stripe;
  moves: Omit<Move, 'to'>[];
  bytes: Bytes;
}

/**
 * Reads a group. A stripe that cannot be read goes to `onUnreadable`, and is left out. Undefined if
 * all are.
 */
export async function gatherGroup(
  catalog: Catalog,
  context: TransferContext,
  { remnants: group, isMerge }: Group,
  signal: AbortSignal,
  onUnreadable: (error: unknown) => void,
): Promise<Gathered | undefined> {
  const bytes = new Uint8Array(sum(group.map((it) => it.bytes)) + fingerprintBytesOf(group));
  const remnants: Remnant[] = [];
  const moves: Gathered['moves'] = [];
  const fingerprints: Bytes[] = [];
  let filled = 0;
  let first: Stripe | undefined;
  const reads = mapAhead(group, isMerge ? TINY_READS_AT_ONCE : 1, signal, (remnant, signal) =>
    readRemnant(catalog, context, remnant, signal).catch((error) => {
      if (!isUnreadable(error)) throw error;
      onUnreadable(error);
    }),
  );
  for await (const read of reads) {
    if (!read) continue;
    const { remnant, stripe } = read;
    first ??= stripe;
    const ranges: Move['ranges'] = [];
    for (const [i, { offset, length }] of remnant.ranges.entries()) {
      bytes.set(at(read.parts, i), filled);
      ranges.push([offset, length, filled]);
      filled += length;
    }
    filled = roundUp(filled, blockBytesOf(stripe));
    remnants.push(remnant);
    moves.push({ from: remnant.id, ranges });
    fingerprints.push(read.fingerprints);
  }
  const list = concatBytes(...fingerprints);
  bytes.set(list, filled);
  return first && { remnants, first, moves, bytes: bytes.subarray(0, filled + list.length) };
}

/**
 * Stores what was gathered as a new stripe, on all n providers, and commits the moves. It needs no
 * reread: a move only adds a copy, and the old one is swept only if the new one is still unmarked.
 * Gives the new stripe.
 */
export async function repack(
  catalog: Catalog,
  context: TransferContext,
  { remnants, first, moves, bytes }: Gathered,
  signal: AbortSignal,
): Promise<Stripe> {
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

/**
 * The bytes of each of its ranges, and the fingerprints of its kept chunks if it lists any.
 * Undefined if another collector has dropped its stripe.
 */
async function readRemnant(
  catalog: Catalog,
  context: TransferContext,
  remnant: Remnant,
  signal: AbortSignal,
): Promise<{ remnant: Remnant; stripe: Stripe; parts: Bytes[]; fingerprints: Bytes } | undefined> {
  const { id, ranges } = remnant;
  const stripe = statementOf(await catalog.read((view) => view.stripeRow(id)));
  if (!stripe) return undefined;
  const { offset: start } = at(ranges, 0);
  const last = at(ranges, ranges.length - 1);
  const span = { stripe: stripe.id, offset: start, length: last.offset + last.length - start };
  // Another collector may have got there first, and damage is for a verification to report.
  const old = await readExtents(context, [span], async () => stripe, { signal, onProblem() {} });
  const list = stripe.chunks && (await readFingerprints(context, stripe, signal));
  const kept = list ? keptChunksOf(stripe, remnant).map((chunk) => fingerprintAt(list, chunk)) : [];
  return {
    remnant,
    stripe,
    parts: ranges.map(({ offset, length }) =>
      old.subarray(offset - start, offset - start + length),
    ),
    fingerprints: concatBytes(...kept),
  };
}

// Listed chunks are copied whole, with their fingerprints, under the same key and to the same
// providers. So the copies deduplicate as the originals did, here and on the nodes.

function keptChunksOf(stripe: Stripe, { ranges }: Remnant): number[] {
  const shape = new StripeShape(stripe, stripe.length);
  return ranges.flatMap((range) => shape.chunksIn(range));
}

function chunkLengthsOf(group: readonly Remnant[]): number[] {
  return group.flatMap(({ chunks }) => chunks ?? []);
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
