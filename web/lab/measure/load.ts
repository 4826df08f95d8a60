import { median, quantile } from './statistics.ts';

// Whether the machine is the lab's alone, and keeps its speed.

/** Longer than two steps of the coarsest browser clock. The thread did not run meanwhile. */
const GAP_MS = 2.1;
const STEPS_BETWEEN_LOOKS = 20_000;
const BUSY_SHARE = 0.2;
const THROTTLED_PACE = 0.6;
/** A phone's page may get a slow core and its workers quick ones, but they differ by less. */
const THROTTLED_PAGE_PACE = 0.35;

export interface Spin {
  /** Of the time, what went to other programs. */
  lostShare: number;
  /** Fixed work in a millisecond, while the thread ran. */
  pace: number;
  /** Keeps the compiler from dropping the work. */
  state: number;
}

export interface LoadCheck {
  workers: Spin[];
  page: Spin;
}

export type Disturbance = 'busy' | 'throttled';

/** Keeps this thread busy for `ms`. */
export function spin(ms: number): Spin {
  const start = performance.now();
  let [last, lostMs, looks, state] = [start, 0, 0, 1];
  while (last - start < ms) {
    state = work(state);
    const now = performance.now();
    if (now - last > GAP_MS) lostMs += now - last;
    else looks += 1;
    last = now;
  }
  const elapsed = last - start;
  return { lostShare: lostMs / elapsed, pace: looks / Math.max(GAP_MS, elapsed - lostMs), state };
}

function work(seed: number): number {
  let state = seed;
  for (let step = 0; step < STEPS_BETWEEN_LOOKS; step++) {
    state = (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + step) | 0;
  }
  return state;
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
