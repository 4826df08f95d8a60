import type { ChangeRow } from '../catalog/index.ts';
import { at, firstIndex } from '../util/index.ts';

/** Clocks that differ by less agree. Records so close together count as one reading of a clock. */
export const SLACK_MS = 10 * 60_000;

/** A record, at the time that history takes it to have been made. */
export interface Moment {
  row: ChangeRow;
  /** Never before that of a record which it builds on. */
  time: number;
  /** Its own time is not believed. */
  isMisdated: boolean;
}

/**
 * The records, oldest first, each after all that it builds on. A time in the future, or out of order
 * with most others, is not believed. That record then counts from the next time that is, so a wrong
 * clock neither brings other records forward nor holds them back.
 */
export function timelineOf(rows: ReadonlyMap<string, ChangeRow>, now: number): Moment[] {
  const ordered = inOrder(rows);
  const runs: ChangeRow[][] = [];
  for (const row of ordered.filter(({ time }) => time <= now + SLACK_MS)) {
    const run = runs.at(-1);
    if (run && Math.abs(row.time - at(run, 0).time) <= SLACK_MS) run.push(row);
    else runs.push([row]);
  }
  const believed = new Set(longestAscent(runs, (run) => at(run, 0).time).flat());
  const moments = ordered.map((row) => ({ row, time: now, isMisdated: !believed.has(row) }));
  let next = now;
  for (const moment of moments.toReversed()) {
    if (!moment.isMisdated) next = Math.min(now, moment.row.time);
    moment.time = next;
  }
  let latest = Number.NEGATIVE_INFINITY;
  for (const moment of moments) {
    latest = Math.max(latest, moment.time);
    moment.time = latest;
  }
  return moments;
}

/** By depth, which a writer may understate, and so is raised above that of its parents. */
function inOrder(rows: ReadonlyMap<string, ChangeRow>): ChangeRow[] {
  const depths = new Map<string, number>();
  const entered = new Set<ChangeRow>();
  const waiting = [...rows.values()].reverse();
  for (let row = waiting.pop(); row; row = waiting.pop()) {
    if (depths.has(row.hash)) continue;
    const parents = row.parents.flatMap((hash) => rows.get(hash) ?? []);
    const unplaced = parents.filter((it) => !entered.has(it));
    // Only a forged snapshot can hold a circle, and each record is entered once.
    if (unplaced.length > 0 && !entered.has(row)) {
      waiting.push(row);
      for (const parent of unplaced) waiting.push(parent);
    } else {
      const above = parents.map(({ hash }) => (depths.get(hash) ?? 0) + 1);
      depths.set(
        row.hash,
        above.reduce((a, b) => Math.max(a, b), row.depth),
      );
    }
    entered.add(row);
  }
  const depthOf = ({ hash }: ChangeRow): number => depths.get(hash) ?? 0;
  return [...rows.values()].sort(
    (a, b) => depthOf(a) - depthOf(b) || a.time - b.time || (a.hash < b.hash ? -1 : 1),
  );
}

/** The most items whose times ascend. Of equal choices it takes the earliest, which came first. */
function longestAscent<Item>(items: readonly Item[], timeOf: (item: Item) => number): Item[] {
  /** For each length, the latest time at which so long an ascent starts. */
  const starts: number[] = [];
  const lengths = items.toReversed().map((item) => {
    const index = firstIndex(starts, (start) => start < timeOf(item));
    starts[index] = timeOf(item);
    return index + 1;
  });
  lengths.reverse();
  const chosen: Item[] = [];
  let last = Number.NEGATIVE_INFINITY;
  for (const [i, item] of items.entries()) {
    if (lengths[i] !== starts.length - chosen.length || timeOf(item) < last) continue;
    chosen.push(item);
    last = timeOf(item);
  }
  return chosen;
}
