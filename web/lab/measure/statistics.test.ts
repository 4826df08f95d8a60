import { expect, test } from 'vitest';
import { geometricMean, median, megabytesPerSecond, pairedRatio, summarize } from './statistics.ts';

test('the median sorts by number and averages the middle two', () => {
  expect(median([100, 9, 10])).toBe(10);
  expect(median([4, 1, 3, 2])).toBe(2.5);
  expect(() => median([])).toThrow('no samples');
});

test('an outlier moves neither the value nor the spread', () => {
  expect(summarize([8, 9, 10, 11, 1000])).toEqual({ value: 10, spread: 0.2 });
  expect(summarize([0])).toEqual({ value: 0, spread: 0 });
});

test('a slowdown in the middle of a round does not move a paired ratio', () => {
  expect(pairedRatio([20, 10, 10], [10, 10, 5])).toBe(2);
});

test('a doubling and a halving cancel in the geometric mean', () => {
  expect(geometricMean([2, 0.5, 8])).toBeCloseTo(2);
});

test('a megabyte is a million bytes', () => {
  expect(megabytesPerSecond(3_000_000, 500)).toBe(6);
});
