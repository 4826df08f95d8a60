import type { Bytes } from '../../engine/util/index.ts';

/** Something to time, whose output has been checked. */
export interface Workload {
  /** What one run counts for: user data for a scheme, input for a primitive. */
  bytes: number;
  /** Runs one at a time, as often as wanted. May return a promise. */
  run(): unknown;
}

/** A plain loop, which on megabytes is many times quicker than `equalBytes`. */
export function checkBytes(what: string, actual: Bytes, expected: Bytes): void {
  const { length } = expected;
  let same = 0;
  while (same < length && actual[same] === expected[same]) same++;
  if (same < length || actual.length !== length) {
    throw new Error(`${what} gave wrong bytes, from byte ${same} on.`);
  }
}
