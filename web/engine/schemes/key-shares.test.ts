import { expect, test } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { noise } from '../../testing/stripes.ts';
import { range, subsets } from '../util/lists.ts';
import { KeySharing } from './key-shares.ts';

const core = await testCore();
const secret = noise(32);

test.each([
  [1, 1],
  [1, 3],
  [2, 2],
  [4, 6],
  [5, 8],
  [255, 255],
])('every %i of %i shares give the secret and the other shares', (threshold, count) => {
  const sharing = new KeySharing(core, threshold, count);
  const shares = sharing.share(secret);
  const choices = threshold === count ? [range(0, count)] : subsets(count, threshold);
  for (const chosen of choices) {
    const kept = shares.map((share, index) => (chosen.includes(index) ? share : undefined));
    // Compared only after further calls, which must leave them as they are.
    const combined = sharing.combine(kept);
    const rebuilt = kept.map((share, index) => share ?? sharing.rebuild(kept, index));
    expect(combined).toEqual(secret);
    expect(rebuilt).toEqual(shares);
  }
});

test('too few shares give nothing', () => {
  const sharing = new KeySharing(core, 3, 5);
  expect(() => sharing.combine(sharing.share(secret).slice(0, 2))).toThrow(RangeError);
});

test('every sharing is new', () => {
  const sharing = new KeySharing(core, 2, 3);
  const all = [secret, ...sharing.share(secret), ...sharing.share(secret)];
  expect(new Set(all.map(String)).size).toBe(7);
});
