import { isUnreadable } from '../errors.ts';
import { type Extent, readExtents, type Stripe } from '../transfer/index.ts';
import { type Bytes, equalBytes } from '../util/index.ts';
import { bestOf, placesOf, unsweptOf } from './locate.ts';
import { statementOf } from './rows.ts';
import { probeStripe } from './stripe-probe.ts';
import type { View } from './view.ts';

// Any device that has the key can state a move, so the catalog alone does not show two copies to be equal.

/** From just these stripes, whatever their moves and tombstones. Undefined if they cannot be read. */
export function readInPlace(
  view: View,
  extents: Extent[],
  signal: AbortSignal,
): Promise<Bytes | undefined> {
  const findStripe = async (id: string): Promise<Stripe> =>
    statementOf(await view.stripeRow(id)) as Stripe;
  const options = { signal, onProblem() {} };
  return readExtents(view.data.context, extents, findStripe, options).catch((error) => {
    if (isUnreadable(error)) return undefined;
    throw error;
  });
}

/** 'unsure': a copy cannot be read now. 'wrong': the one that is read is not the same as another. */
export type Agreement = 'same' | 'wrong' | 'unsure';

export async function compareCopies(
  view: View,
  extent: Extent,
  signal: AbortSignal,
): Promise<Agreement> {
  const { context } = view.data;
  const places = (await placesOf(view, extent)).filter(({ row }) => statementOf(row));
  if (places.some(({ row }) => row.isDisputed)) return 'wrong';
  const best = bestOf(places) ?? (await unsweptOf(view, places));
  if (!best) return 'same';
  const read = await readInPlace(view, [best.extent], signal);
  const isAnyAway = (): boolean => context.providerSet.providers.some(({ fault }) => fault);
  for (const { extent, row } of places.filter((it) => it !== best)) {
    if ((await probeStripe(context, statementOf(row) as Stripe, { signal })) === 'lost') continue;
    const other = await readInPlace(view, [extent], signal);
    if ((!other || !read) && isAnyAway()) return 'unsure';
    if (other && !(read && equalBytes(read, other))) return 'wrong';
  }
  return 'same';
}
