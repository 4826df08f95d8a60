import * as v from 'valibot';
import { DAY_MS } from './clock.ts';
import { countOf, lapSchema } from './stopwatch.ts';
import type { View } from './view.ts';

// A change's age counts from when this device first saw it, since a writer can state any time.

const PREFIX = 'sighted/';
const HOUR_MS = 3_600_000;

const sightingSchema = v.object({ ...lapSchema.entries, heads: v.array(v.string()) });
/** By this lap, this device had seen the records `heads`, and all that they build on. */
export type Sighting = v.InferOutput<typeof sightingSchema>;

/** Only each hour's last is kept, which can only make a change younger. */
export async function saveSighting({ data, gaps, lineage }: View): Promise<void> {
  // A parent that turned up later would count as seen now.
  if (gaps.length > 0) return;
  const lap = await data.stopwatch.read();
  await data.store.setValue(`${PREFIX}${Math.floor(countOf(lap) / HOUR_MS)}/`, {
    ...lap,
    heads: lineage.parents,
  });
}

/** Oldest first. */
export async function sightingsOf({ data }: View): Promise<Sighting[]> {
  const sightings = await data.store.values(PREFIX, sightingSchema);
  return [...sightings.values()].sort((a, b) => countOf(a) - countOf(b));
}

/** Of those before `count`, each day's last stays, for a retention that outlasts history. */
export async function thinSightingsBefore({ data }: View, count: number): Promise<void> {
  const old = [...(await data.store.values(PREFIX, sightingSchema))]
    .filter(([, it]) => countOf(it) < count)
    .sort(([, a], [, b]) => countOf(a) - countOf(b));
  const days = old.map(([, it]) => Math.floor(countOf(it) / DAY_MS));
  await data.store.removeValues(old.flatMap(([key], i) => (days[i] === days[i + 1] ? key : [])));
}
