/** Browsers round their clocks, so a short task may seem to take no time. */
const CLOCK_STEP_MS = 0.05;

export interface Timing {
  rounds: number;
  /** Far above the 0.1 ms to which browsers round their clocks. */
  sampleMs: number;
  /** For each task, so that it is timed only after the compiler has optimised it. */
  warmUpMs: number;
}

/** May return a promise. */
export type Task = () => unknown;

/**
 * Milliseconds a call, for each task in each round. The tasks take turns, so that a busy spell
 * on the machine slows them all alike, and every other round runs backwards.
 */
export async function interleave(tasks: readonly Task[], timing: Timing): Promise<number[][]> {
  const runs = tasks.map((task) => ({ task, samples: [] as number[] }));
  for (const task of tasks) await timeCalls(task, timing.warmUpMs);
  for (let round = 0; round < timing.rounds; round++) {
    for (const { task, samples } of round % 2 === 0 ? runs : runs.toReversed()) {
      // Untimed: brings the task's data back into the cache after the others ran.
      await task();
      samples.push(await timeCalls(task, timing.sampleMs));
    }
  }
  return runs.map(({ samples }) => samples);
}

async function timeCalls(task: Task, atLeastMs: number): Promise<number> {
  const start = performance.now();
  for (let calls = 1; ; calls++) {
    const result = task();
    if (result instanceof Promise) await result;
    const elapsed = performance.now() - start;
    if (elapsed >= atLeastMs) return elapsed / calls;
  }
}

export async function timeOnce(task: Task): Promise<number> {
  const start = performance.now();
  await task();
  return Math.max(CLOCK_STEP_MS, performance.now() - start);
}
