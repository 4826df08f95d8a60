import { expect, test } from 'vitest';
import { timeLeft } from './time-left.ts';

test('a run that keeps its plan counts down, also within a long step', () => {
  const position = { done: 20, step: 60, total: 100 };
  expect(timeLeft(position, 20, 20)).toEqual({ fraction: 0.2, secondsLeft: 80 });
  expect(timeLeft(position, 20, 50)).toEqual({ fraction: 0.5, secondsLeft: 50 });
});

test.each([1 / 3, 3])('at %f times the planned time, a tenth of the run corrects it', (pace) => {
  for (let done = 10; done < 100; done += 5) {
    const now = done * pace;
    const { secondsLeft } = timeLeft({ done, step: 5, total: 100 }, now, now);
    const ratio = secondsLeft / ((100 - done) * pace);
    expect(Math.abs(Math.log2(ratio))).toBeLessThanOrEqual(1.001);
  }
});

test('a slow start does not stretch a long transfer', () => {
  const { secondsLeft } = timeLeft({ done: 15, step: 2580, total: 2595 }, 45, 45);
  expect(secondsLeft / 2580).toBeLessThan(1.15);
});

test('a last step that overruns is not shown as nearly done', () => {
  expect(timeLeft({ done: 10, step: 30, total: 40 }, 10, 160).secondsLeft).toBe(60);
});
