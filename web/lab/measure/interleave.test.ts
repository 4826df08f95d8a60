import { afterEach, expect, test, vi } from 'vitest';
import { interleave } from './interleave.ts';

afterEach(() => vi.restoreAllMocks());

test('tasks take turns, and each gets its own time a call', async () => {
  let clock = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => clock);
  let order = '';
  const quick = () => {
    order += 'q';
    clock += 2;
  };
  const slow = async () => {
    await Promise.resolve();
    order += 's';
    clock += 5;
  };

  const times = await interleave([quick, slow], { rounds: 2, sampleMs: 4, warmUpMs: 1 });
  expect(times).toEqual([
    [2, 2],
    [5, 5],
  ]);
  expect(order).toBe(['qs', 'qqqss', 'ssqqq'].join(''));
});
