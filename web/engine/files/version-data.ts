import type { FileVersion, StoredData, View } from '../catalog/index.ts';
import {
  areAllSwept,
  extentRunsOf,
  isMarked,
  partsOf,
  placesOf,
  stripesOf,
  THUMBNAIL,
  TOMBSTONE,
} from '../catalog/index.ts';

import { isUnreadable } from '../errors.ts';
import type { Extent, Stripe } from '../transfer/index.ts';

/** 'swept': some of a version's data is gone. 'marked': a collector may yet take some. */
export type DataState = 'live' | 'marked' | 'swept';

/** How far the collector has got with a version's data, by the catalog. */
export async function dataStateOf(view: View, version: FileVersion): Promise<DataState> {
  let state: DataState = 'live';
  const isLeft = async (extent: Extent): Promise<boolean> => {
    for (const part of await partsOf(view, extent)) {
      const places = await placesOf(view, part);
      if (places.some(({ row }) => isMarked(row))) state = 'marked';
      if (areAllSwept(places)) return false;
    }
    return true;
  };
  for (const extent of version.extents) if (!(await isLeft(extent))) return 'swept';
  if (!version.indirect) return state;
  for await (const extent of extentRunsOf(view, version)) {
    if (!(await isLeft(extent))) return 'swept';
  }
  return state;
}

/**
 * As `dataStateOf`, for a version that comes back from history. Its data may have been repacked long
 * ago, or be called swept by a writer that could not delete it, so the copy that is read decides.
 */
export async function pastDataStateOf(view: View, version: FileVersion): Promise<DataState> {
  let state: DataState = 'live';
  try {
    const { [THUMBNAIL]: _, ...vital } = version.attachments ?? {};
    for (const data of [version, ...Object.values(vital)]) {
      for await (const { id } of stripesOf(view, data))
        if (isMarked(await view.stripeRow(id))) state = 'marked';
      if (await leadsThroughUnlinked(view, data)) state = 'marked';
    }
    return state;
  } catch (error) {
    if (!isUnreadable(error)) throw error;
    return (await dataStateOf(view, version)) === 'swept' ? 'swept' : 'marked';
  }
}

/** A collector that has not seen this version may be dropping such a stripe's moves. */
async function leadsThroughUnlinked(view: View, data: StoredData): Promise<boolean> {
  for (const extents of data.indirect ? [data.extents, extentRunsOf(view, data)] : [data.extents]) {
    for await (const extent of extents) {
      for (const part of await partsOf(view, extent)) {
        const places = await placesOf(view, part);
        if (places.some(({ row }) => row.fate === TOMBSTONE.unlinked && row.moves.length > 0))
          return true;
      }
    }
  }
  return false;
}

/**
 * Whether every stripe of a version is unmarked and readable. Even a current version may come from
 * an upload or a restore that lost its data to a collector, or the providers may have lost that.
 */
export async function isSafelyStored(
  view: View,
  version: FileVersion,
  isReadable: (stripe: Stripe) => Promise<boolean>,
): Promise<boolean> {
  try {
    for await (const stripe of stripesOf(view, version)) {
      if (isMarked(await view.stripeRow(stripe.id)) || !(await isReadable(stripe))) return false;
    }
    return true;
  } catch (error) {
    if (isUnreadable(error)) return false;
    throw error;
  }
}
