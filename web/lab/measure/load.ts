import { median, quantile } from './statistics.ts';

// Whether the machine is the lab's alone, and keeps its speed.

/** Longer than two steps of the coarsest browser clock. The thread did not run meanwhile. */
const GAP_MS = 2.1;
const FILLS_BETWEEN_LOOKS = 32;
const scratch = new Uint8Array(32 * 1024);
const BUSY_SHARE = 0.2;
const THROTTLED_PACE = 0.6;
/** A phone's page may get a slow core and its workers quick ones, but they differ by less. */
const THROTTLED_PAGE_PACE = 0.35;

export interface Spin {
  /** Of the time, what went to other programs. */
  lostShare: number;
  /** Fixed work in a millisecond, while the thread ran. */
  pace: number;
}

export interface LoadCheck {
  workers: Spin[];
  page: Spin;
}

export type Disturbance = 'busy' | 'throttled';

/** Keeps this thread busy for `ms`. */
export function spin(ms: number): Spin {
  const start = performance.now();
  let [last, lostMs, looks] = [start, 0, 0];
  while (last - start < ms) {
    // Native work: a loop in JavaScript loses two thirds of its speed when its compiled code is dropped.
    for (let fill = 0; fill < FILLS_BETWEEN_LOOKS; fill++) scratch.fill(fill);
    const now = performance.now();
    if (now - last > GAP_MS) lostMs += now - last;
    else looks += 1;
    last = now;
  }
  const elapsed = last - start;
  return { lostShare: lostMs / elapsed, pace: looks / Math.max(GAP_MS, elapsed - lostMs) };
}

/** From checks all through a run, in order. One bad moment is not enough. */
export function disturbanceIn(checks: readonly LoadCheck[]): Disturbance | undefined {
  if (checks.length < 3) return undefined;
  const lost = checks.map(({ workers }) => median(workers.map((it) => it.lostShare)));
  if (quantile(lost, 0.6) > BUSY_SHARE) return 'busy';
  const paces = checks.map(({ workers }) => median(workers.map((it) => it.pace)));
  const half = Math.floor(paces.length / 2);
  const hasSlowed = median(paces.slice(-half)) < THROTTLED_PACE * median(paces.slice(0, half));
  const pagePace = median(checks.map(({ page }) => page.pace));
  return hasSlowed || pagePace < THROTTLED_PAGE_PACE * median(paces) ? 'throttled' : undefined;
}
