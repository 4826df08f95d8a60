import * as v from 'valibot';
import { latestNow } from './clock.ts';
import type { View } from './view.ts';

// A change's age counts from when this device first saw it, since a writer can state any time.

const PREFIX = 'sighting/';
const HOUR_MS = 3_600_000;

const sightingSchema = v.object({ time: v.number(), heads: v.array(v.string()) });
/** By `time`, this device had seen the records `heads`, and all that they build on. */
export type Sighting = v.InferOutput<typeof sightingSchema>;

/** Only each hour's last is kept, which can only make a change younger. */
export async function saveSighting({ data, gaps, lineage }: View): Promise<void> {
  // A parent that turned up later would count as seen now.
  if (gaps.length > 0) return;
  const time = latestNow(data.context.providerSet);
  await data.store.setValue(`${PREFIX}${Math.floor(time / HOUR_MS)}/`, {
    time,
    heads: lineage.parents,
  });
}

/** Oldest first. */
export async function sightingsOf({ data }: View): Promise<Sighting[]> {
  const sightings = await data.store.values(PREFIX, sightingSchema);
  return [...sightings.values()].sort((a, b) => a.time - b.time);
}

export async function forgetSightingsBefore({ data }: View, time: number): Promise<void> {
  const sightings = await data.store.values(PREFIX, sightingSchema);
  await data.store.removeValues([...sightings].flatMap(([key, it]) => (it.time < time ? key : [])));
}
