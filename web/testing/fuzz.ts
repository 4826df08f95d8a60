import { expect } from 'vitest';
import { StrewError } from '../engine/errors.ts';
import { range } from '../engine/util/lists.ts';
import { Mutator } from './mutator.ts';

/** Multiplies the number of cases, for a longer run by hand. */
const SCALE = Number(process.env.STREW_FUZZ ?? 1);
const CASES_AT_ONCE = 30;
export const FUZZ_CONFIG = { testTimeout: 120_000 * SCALE };

/** Each case succeeds or throws an error of ours, in one line; and both outcomes occur. */
export async function fuzz(name: string, cases: number, attempt: (mutator: Mutator) => unknown) {
  const outcomes = new Set();
  const run = async (seed: number) => {
    try {
      await attempt(new Mutator(`${name} ${seed}`));
      outcomes.add('accepted');
    } catch (error) {
      outcomes.add('refused');
      const isTyped = error instanceof StrewError && !error.message.includes('\n');
      expect.soft(isTyped, `Case ${seed}: ${error.stack}`).toBe(true);
    }
  };
  // Together, so that the pauses between the tries of a failing read overlap.
  for (let first = 0; first < cases * SCALE; first += CASES_AT_ONCE) {
    await Promise.all(range(first, Math.min(first + CASES_AT_ONCE, cases * SCALE)).map(run));
  }
  expect([...outcomes].sort()).toEqual(['accepted', 'refused']);
}

/** For a parser that refuses by giving undefined, so that `fuzz` sees both outcomes. */
export function orRefuse<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new StrewError('invalid', 'It was refused.');
  return value;
}

export async function throwWorst(tasks) {
  const failures = (await Promise.allSettled(tasks.map((task) => task()))).filter(
    (it) => it.reason,
  );
  const worst = failures.find(({ reason }) => !(reason instanceof StrewError)) ?? failures[0];
  if (worst) throw worst.reason;
}
