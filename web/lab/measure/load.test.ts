import { afterEach, expect, test, vi } from 'vitest';
import { disturbanceIn, spin } from './load.ts';

afterEach(() => vi.restoreAllMocks());

test('time in which the thread did not run counts as lost, but a coarse clock’s steps do not', () => {
  const spinWith = (stepAt) => {
    let [now, looks] = [0, 0];
    vi.spyOn(performance, 'now').mockImplementation(() => (now += stepAt(looks++)));
    return spin(100);
  };
  expect(spinWith((look) => (look % 5 === 4 ? 1 : 0)).lostShare).toBe(0);
  expect(spinWith((look) => (look % 9 === 8 ? 4 : 0.5))).toMatchObject({
    lostShare: expect.closeTo(0.5, 1),
    pace: expect.closeTo(2, 1),
  });
});

const check = (lostShare, pace = 10, pagePace = pace) => ({
  workers: [{ lostShare, pace }],
  page: { lostShare, pace: pagePace },
});

test.each([
  [undefined, [check(0), check(0.05), check(0.02), check(0)]],
  [undefined, [check(0), check(0.6), check(0, 4), check(0), check(0.1), check(0)]],
  ['busy', [check(0.3), check(0.4), check(0.3)]],
  ['busy', [check(0), check(0), check(0), check(0.5), check(0.5), check(0.5)]],
  ['throttled', [check(0), check(0), check(0, 7), check(0, 5), check(0, 5)]],
  ['throttled', [check(0, 10, 2.5), check(0, 10, 2.5), check(0, 10, 2.5)]],
])('%s, case %#', (disturbance, checks) => {
  expect(disturbanceIn(checks)).toBe(disturbance);
});
