import type { ByteRange } from '../../providers/provider.ts';
import { pieceCount } from '../../schemes/scheme.ts';
import { StripeShape } from '../../schemes/stripe-shape.ts';
import type { TransferContext } from '../../transfer/context.ts';
import { readExtents } from '../../transfer/download-pipeline.ts';
import { storeBytes } from '../../transfer/store-bytes.ts';
import type { Stripe } from '../../transfer/stripe.ts';
import { stripeBytesOf } from '../../transfer/upload-pipeline.ts';
import { at, getOrAdd, sum } from '../../util/lists.ts';
import type { Catalog } from '../catalog/catalog.ts';
import type { Move } from '../catalog/changes.ts';
import type { References } from '../catalog/references.ts';

/** A stripe is repacked when less than this share of it is in use. */
const LEAST_LIVE_SHARE = 0.5;
/** Bounds a move: smaller gaps than a stripe divided by this are copied along. */
const MOST_RANGES = 4096;
/** Bounds the record of one new stripe. */
const MOST_RANGES_IN_GROUP = 4 * MOST_RANGES;

/** What is still in use of one stripe. */
export interface Remnant {
  stripe: Stripe;
  ranges: ByteRange[];
  bytes: number;
}

/** The stripes that are worth repacking, in groups that each fit one new stripe of their coding. */
export async function planRepacking(catalog: Catalog, found: References): Promise<Remnant[][]> {
  const byCoding = new Map<string, Remnant[][]>();
  for (const [id, live] of found.live) {
    const { stripe, fate } = await catalog.read((view) => view.stripeRow(id));
    if (!stripe || found.pinned.has(id)) continue;
    const ranges = joined(live, stripe.length / MOST_RANGES);
    const bytes = sum(ranges.map(({ length }) => length));
    // One that was condemned and then found needed is moved too, so that its other copies can go.
    if (!fate && bytes >= LEAST_LIVE_SHARE * stripe.length) continue;
    const { scheme, k, r, z } = stripe;
    const groups = getOrAdd(byCoding, `${scheme} ${k} ${r} ${z}`, () => []);
    const grown = [...(groups.at(-1) ?? []), { stripe, ranges, bytes }];
    const fits =
      sum(grown.map((it) => it.bytes)) <= stripeBytesOf(stripe, catalog.tuning.stripeBytes) &&
      sum(grown.map((it) => it.ranges.length)) <= MOST_RANGES_IN_GROUP;
    if (fits) groups.pop();
    groups.push(fits ? grown : grown.slice(-1));
  }
  return [...byCoding.values()].flat();
}

/**
 * Copies a group into a new stripe, on all n providers, and commits the moves. It needs no reread:
 * a move only adds a copy, and the old one is swept only if the new one is then uncondemned.
 * Gives the bytes of the new packs.
 */
export async function repack(
  catalog: Catalog,
  context: TransferContext,
  group: readonly Remnant[],
  signal: AbortSignal,
): Promise<number> {
  const bytes = new Uint8Array(sum(group.map((it) => it.bytes)));
  const copied: Omit<Move, 'to'>[] = [];
  let filled = 0;
  for (const { stripe, ranges } of group) {
    const { offset: start } = at(ranges, 0);
    const last = at(ranges, ranges.length - 1);
    const span = { stripe: stripe.id, offset: start, length: last.offset + last.length - start };
    // Another collector may have got there first, and damage is for a verification to report.
    const old = await readExtents(context, [span], async () => stripe, { signal, onProblem() {} });
    const moved: Move['ranges'] = [];
    for (const { offset, length } of ranges) {
      bytes.set(old.subarray(offset - start, offset - start + length), filled);
      moved.push([offset, length, filled]);
      filled += length;
    }
    copied.push({ from: stripe.id, ranges: moved });
  }
  const { scheme, k, r, z } = at(group, 0).stripe;
  const coding = { scheme, k, r, z };
  const stripes = await storeBytes(context, bytes, {
    coding,
    threshold: pieceCount(coding),
    signal,
  });
  const moves = copied.map((move) => ({ ...move, to: at(stripes, 0).id }));
  await catalog.commit({ stripes, moves }, { signal });
  return new StripeShape(coding, bytes.length).storedBytes;
}

function joined(ranges: readonly ByteRange[], mostGap: number): ByteRange[] {
  const result: ByteRange[] = [];
  for (const { offset, length } of ranges.toSorted((a, b) => a.offset - b.offset)) {
    const last = result.at(-1);
    if (last && offset <= last.offset + last.length + mostGap) {
      last.length = Math.max(last.length, offset + length - last.offset);
    } else {
      result.push({ offset, length });
    }
  }
  return result;
}
