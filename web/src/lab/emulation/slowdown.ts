import { sleep } from '../../engine/util/async.ts';

/**
 * Makes a job take `slowdown` times as long as it did. DevTools' CPU throttling does not reach
 * workers. The worker sleeps rather than spins, so that it takes no core from the local nodes,
 * which a slow device would not share with its providers.
 */
export async function slowDown<Result>(
  slowdown: number,
  job: () => Result | Promise<Result>,
): Promise<Result> {
  const start = performance.now();
  const result = await job();
  if (slowdown > 1) await sleep((slowdown - 1) * (performance.now() - start));
  return result;
}

const CALIBRATION_STEPS = 10_000_000;

/** Fixed work that touches no memory. The result keeps the compiler from dropping it. */
export function calibrationLoop(): number {
  let state = 1;
  for (let step = 0; step < CALIBRATION_STEPS; step++) {
    state = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + step;
  }
  return state;
}
