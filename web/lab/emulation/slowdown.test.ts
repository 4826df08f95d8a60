import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { sleep } from '../../engine/util/async.ts';
import { Slowdown } from './slowdown.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test('a job is stretched by the factor, and time that it lost to others is not', async () => {
  const slowdown = new Slowdown(8);
  const timeOf = async (kind, milliseconds, size = 1) => {
    const start = performance.now();
    const running = slowdown.run(kind, size, () => sleep(milliseconds));
    await vi.runAllTimersAsync();
    await running;
    return performance.now() - start;
  };
  expect(await timeOf('encode', 10)).toBe(80);
  expect(await timeOf('encode', 30)).toBe(100);
  expect(await timeOf('encode', 30, 2)).toBe(170);
  expect(await timeOf('encode', 10)).toBe(80);
  // The device has its speed by now, and a lucky job does not change it.
  expect(await timeOf('encode', 5)).toBe(75);
  expect(await timeOf('decode', 30)).toBe(240);
});
