import { expect, test } from 'vitest';
import type { Conditions } from '../../model/ceilings.ts';
import { bandsOf, limitAt } from './regions.ts';

const conditions: Conditions = {
  coding: { scheme: 'aes-rs', k: 4, r: 2, z: 0 },
  operation: 'write',
  codingSpeed: 100,
  processorSpeed: 200,
  linkMbit: Infinity,
  stackMbit: 2400,
  providerMbit: [],
};

test.each([
  ['fast providers', [], ['coding', 'link', 'stack']],
  ['a slow provider', [20], ['coding', 'link', 'provider']],
])('with %s, each region of the map is what the model says there', (_, providerMbit, limits) => {
  const given = { ...conditions, providerMbit };
  const bands = bandsOf(given, [1, 30_000], [1, 3000]).filter(({ from, to }) => to > 1.05 * from);
  expect([...new Set(bands.map(({ limit }) => limit))].sort()).toEqual(limits);
  for (const { limit, mbit, from, to } of bands) {
    for (const speed of [from * 1.01, to / 1.01]) expect(limitAt(given, mbit, speed)).toBe(limit);
  }
});
