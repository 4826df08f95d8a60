import {
  ChangeLog,
  type Lap,
  type Sighting,
  saveSighting,
  sightingsOf,
  timeBetween,
  type View,
} from '../catalog/index.ts';

/** How long this device has known each change, at least. No one wrong clock makes that longer. */
export class Ages {
  readonly log: ChangeLog;
  readonly now: Lap;
  /** Of the changes in the log, except those that came while a record was missing. */
  readonly firstSeen = new Map<string, Lap>();
  readonly #sightings: readonly Sighting[];

  static async of(view: View): Promise<Ages> {
    const log = await ChangeLog.read(view);
    const read = async (): Promise<Ages> =>
      new Ages(log, await sightingsOf(view), await view.data.stopwatch.read());
    const ages = await read();
    if (view.lineage.parents.every((hash) => ages.firstSeen.has(hash))) return ages;
    await saveSighting(view);
    return read();
  }

  private constructor(log: ChangeLog, sightings: readonly Sighting[], now: Lap) {
    this.log = log;
    this.now = now;
    this.#sightings = sightings;
    const found = new Set<string>();
    for (const sighting of sightings) {
      for (const hash of log.addAncestry(sighting.heads, found)) this.firstSeen.set(hash, sighting);
    }
  }

  since(lap: Lap | undefined): number {
    return lap ? Math.max(0, timeBetween(lap, this.now)) : 0;
  }

  /** Of what `change` did at the stated `time`. That time counts once the change has left the log. */
  of(change: string, time: number): number {
    if (this.log.changes.has(change)) return this.since(this.firstSeen.get(change));
    return this.since(this.#sightings[this.#sightings.findLastIndex((it) => it.time < time) + 1]);
  }
}
