import type { Catalog, Move } from '../catalog/index.ts';
import { confirmedSlots, statementOf } from '../catalog/index.ts';
import { isUnreadable } from '../errors.ts';
import { blockBytesOf, pieceCount } from '../schemes/index.ts';
import type {
  FilledStripe,
  ListedChunk,
  Stripe,
  TransferContext,
  Zoning,
} from '../transfer/index.ts';
import { readChunkList, readExtents, storeBytes, withChunkList } from '../transfer/index.ts';
import { compressionFor } from '../upload/index.ts';
import { at, type Bytes, firstIndex, mapAhead, roundUp, sum } from '../util/index.ts';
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
  data: FilledStripe;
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
  const bytes = new Uint8Array(sum(group.map((it) => it.bytes + it.listBytes)));
  const remnants: Remnant[] = [];
  const moves: Gathered['moves'] = [];
  const chunks: ListedChunk[] = [];
  let filled = 0;
  let first: Stripe | undefined;
  const reads = mapAhead(group, isMerge ? TINY_READS_AT_ONCE : 1, signal, (remnant, signal) =>
    readRemnant(catalog, context, remnant, signal).catch((error) => {
      if (!isUnreadable(error)) throw error;
      if (!remnant.isDispensable) onUnreadable(error);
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
    for (const chunk of movedChunks(read.chunks, ranges)) chunks.push(chunk);
  }
  return first && { remnants, first, moves, data: withChunkList(first, bytes, filled, chunks) };
}

/**
 * Stores what was gathered as a new stripe, on all n providers, and commits the moves. It needs no
 * reread: a move only adds a copy, and the old one is swept only if the new one is still unmarked.
 * Gives the new stripe, and those moves.
 */
export async function repack(
  catalog: Catalog,
  context: TransferContext,
  { first, moves: planned, data }: Gathered,
  signal: AbortSignal,
): Promise<{ copy: Stripe; moves: Move[] }> {
  const { scheme, k, r, z } = first;
  const coding = { scheme, k, r, z };
  const stripes = await storeBytes(context, data, {
    coding,
    threshold: pieceCount(coding),
    zoning: await zoningOf(catalog, first, signal),
    compression: await compressionFor(catalog, coding),
    signal,
  });
  const copy = at(stripes, 0);
  const moves = planned.map((move) => ({ ...move, to: copy.id }));
  await catalog.commit({ stripes, moves }, { signal });
  return { copy, moves };
}

/**
 * The bytes of each of its ranges, and all the chunks that its stripe lists.
 * Undefined if another collector has dropped its stripe, or a statement of it may be false.
 */
async function readRemnant(
  catalog: Catalog,
  context: TransferContext,
  remnant: Remnant,
  signal: AbortSignal,
): Promise<
  { remnant: Remnant; stripe: Stripe; parts: Bytes[]; chunks: ListedChunk[] } | undefined
> {
  const { id, ranges } = remnant;
  const row = await catalog.read((view) => view.stripeRow(id));
  const stripe = statementOf(row);
  if (!stripe || row.isDisputed) return undefined;
  const { offset: start } = at(ranges, 0);
  const last = at(ranges, ranges.length - 1);
  const span = { stripe: stripe.id, offset: start, length: last.offset + last.length - start };
  // Another collector may have got there first, and damage is for a verification to report.
  const old = await readExtents(context, [span], async () => stripe, { signal, onProblem() {} });
  return {
    remnant,
    stripe,
    parts: ranges.map(({ offset, length }) =>
      old.subarray(offset - start, offset - start + length),
    ),
    chunks: await readChunkList(context, stripe, signal),
  };
}

/** The chunks that a move takes along, at their new offsets, so that the copy deduplicates too. */
function movedChunks(chunks: readonly ListedChunk[], ranges: Move['ranges']): ListedChunk[] {
  return chunks.flatMap((chunk) => {
    const range = ranges[firstIndex(ranges, ([offset]) => offset > chunk.offset) - 1];
    if (!range || chunk.length === 0) return [];
    const [from, length, to] = range;
    const isKept = chunk.offset + chunk.length <= from + length;
    return isKept ? { ...chunk, offset: to + chunk.offset - from } : [];
  });
}

/** A zone's chunks go under the same key to the same providers, so that the nodes share them. */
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
