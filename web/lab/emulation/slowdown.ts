import { getOrAdd, sleep } from '../../engine/util/index.ts';

/** The first jobs of a kind, which set its pace. A worker's microbenchmark runs this many. */
const PACE_SETTING_RUNS = 4;

/**
 * Makes a worker's jobs take `factor` times as long. DevTools' CPU throttling does not reach workers.
 *
 * A real slow device shares no core with its providers, as this one does with the local nodes. So
 * the worker sleeps rather than spins, and by the quickest of the first few jobs of a kind: time that
 * the nodes took from it would otherwise be multiplied too. Later jobs do not count, or the emulated
 * device would get faster all through a run, whenever this one had a good moment.
 */
export class Slowdown {
  readonly #factor: number;
  readonly #msPerUnit = new Map<string, number[]>();

  constructor(factor: number) {
    this.#factor = factor;
  }

  /** Jobs of one `kind` do the same work for each unit of their `size`. */
  async run<Result>(
    kind: string,
    size: number,
    job: () => Result | Promise<Result>,
  ): Promise<Result> {
    const start = performance.now();
    const result = await job();
    const taken = getOrAdd(this.#msPerUnit, kind, () => []);
    if (taken.length < PACE_SETTING_RUNS) taken.push((performance.now() - start) / size);
    if (this.#factor > 1) await sleep((this.#factor - 1) * Math.min(...taken) * size);
    return result;
  }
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
