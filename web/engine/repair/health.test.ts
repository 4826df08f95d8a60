import { expect, test } from 'vitest';
import { packsHeldApart } from './health.ts';

test.each([
  [['a', 'b', 'c'], 3],
  [['a', 'a', 'c'], 2],
  [['a', 'ab', 'x'], 2],
  [['', 'x', 'xc'], 1],
])('packs held by %j count as %i, where x is down', (holders, expected) => {
  const packs = holders.map((ids) => ({ holders: [...ids] }));
  expect(packsHeldApart({ packs }, (id) => id !== 'x')).toBe(expected);
});
