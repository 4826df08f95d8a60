import { StrewError } from '../errors.ts';
import type { Extent, Stripe, TransferContext } from '../transfer/index.ts';
import { type DownloadOptions, downloadExtents } from '../transfer/index.ts';
import type { Bytes, Many } from '../util/index.ts';
import { getOrAdd } from '../util/index.ts';
import type { StoredData } from './changes.ts';
import { decodeExtentList, type ExtentRun, foldExtents } from './extent-list.ts';
import { copiesOf, cutByStoredMoves } from './moves.ts';
import { isMarked, isSwept, type StripeRow, statementOf } from './rows.ts';
import { type Availability, probeStripe } from './stripe-probe.ts';
import type { View } from './view.ts';

// From a file's version to the stripes that hold its bytes now: through its list of extents, if
// that is stored as data, and through the moves that repacking has made.

const PROBES = new WeakMap<View, Map<string, Promise<Availability>>>();

/** One copy of an extent's bytes. */
export interface Place<Row = StripeRow> {
  extent: Extent;
  row: Row;
}

/** The parts of an extent that each have their own places. */
export function partsOf(view: View, extent: Extent): Promise<Extent[]> {
  return cutByStoredMoves(extent, async (id) => (await view.stripeRow(id)).moves);
}

/** Of one of `partsOf`: every copy that moves lead to, and last the part itself. */
export async function placesOf(
  view: View,
  extent: Extent,
  via: readonly string[] = [],
): Promise<Place[]> {
  const row = await view.stripeRow(extent.stripe);
  const places: Place[] = [];
  for (const copy of copiesOf(extent, row.moves, via))
    places.push(...(await placesOf(view, copy, [...via, extent.stripe])));
  return [...places, { extent, row }];
}

/** The copy to read: the first that is not marked or, failing that, the first that is not swept. */
export function bestOf<Row extends Pick<StripeRow, 'fate'> & { stripe?: unknown }>(
  places: readonly Place<Row>[],
): Place<Row> | undefined {
  const stored = places.filter(({ row }) => row.stripe);
  return stored.find(({ row }) => !isMarked(row)) ?? stored[0];
}

/** A copy that is said to be swept, and that the providers are not known to lack. */
export async function unsweptOf(view: View, places: readonly Place[]): Promise<Place | undefined> {
  const { context, signal } = view.data;
  for (const place of places) {
    const { former } = place.row;
    if (!former) continue;
    const probes = getOrAdd(PROBES, view, () => new Map());
    const probe = () => probeStripe(context, former, { signal });
    if ((await getOrAdd(probes, former.id, probe)) !== 'lost') return place;
  }
  return undefined;
}

export function areAllSwept(places: readonly Place<Pick<StripeRow, 'fate'>>[]): boolean {
  return places.every(({ row }) => isSwept(row));
}

/** The bytes of extents, from wherever they are now. */
export function downloadLocated(
  view: View,
  context: TransferContext,
  extents: Many<Extent>,
  options: DownloadOptions,
): AsyncGenerator<Bytes> {
  async function* located(): AsyncGenerator<Extent> {
    for await (const extent of extents)
      for (const place of await locate(view, extent)) yield place.extent;
  }
  const findStripe = async (id: string): Promise<Stripe> =>
    statementOf(await view.stripeRow(id)) as Stripe;
  return downloadExtents(context, located(), findStripe, options);
}

/** The extents that a version was stored as. */
export async function* extentsOf(view: View, version: StoredData): AsyncGenerator<Extent> {
  if (!version.indirect) return yield* version.extents;
  for await (const { times, ...extent } of extentRunsOf(view, version)) {
    for (let i = 0; i < times; i++) yield extent;
  }
}

/** As `extentsOf`, but an extent that repeats in a row comes once. */
export async function* extentRunsOf(view: View, version: StoredData): AsyncGenerator<ExtentRun> {
  if (!version.indirect) return yield* foldExtents(version.extents);
  const { context, signal } = view.data;
  const list = downloadLocated(view, context, version.extents, { signal });
  let size = 0;
  for await (const run of decodeExtentList(list)) {
    size += run.length * run.times;
    if (size > version.size) break;
    yield run;
  }
  if (size === version.size) return;
  throw new StrewError('damaged', 'The list of this file’s parts does not add up to its size.');
}

export async function* stripesOf(view: View, version: StoredData): AsyncGenerator<Stripe> {
  const lists = version.indirect
    ? [version.extents, extentRunsOf(view, version)]
    : [version.extents];
  for (const list of lists) {
    for await (const extent of list)
      for (const { row } of await locate(view, extent)) yield statementOf(row) as Stripe;
  }
}

/** The copy that is read of each part of an extent, in order. */
export async function locate(view: View, extent: Extent): Promise<Place[]> {
  const row = await view.stripeRow(extent.stripe);
  if (row.stripe && row.moves.length === 0) return [{ extent, row }];
  const located: Place[] = [];
  for (const part of await partsOf(view, extent)) located.push(await locatePart(view, part));
  return located;
}

async function locatePart(view: View, part: Extent): Promise<Place> {
  const places = await placesOf(view, part);
  const best = bestOf(places) ?? (await unsweptOf(view, places));
  if (best) return best;
  throw new StrewError(
    'damaged',
    areAllSwept(places)
      ? 'This file’s data has been freed: the file was removed, or its upload never finished.'
      : 'The catalog record that places this file’s data is lost.',
  );
}
