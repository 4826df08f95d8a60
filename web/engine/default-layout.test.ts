import { expect, test } from 'vitest';
import { chooseVaultCoding } from './create.ts';

test.each([
  [1, false, {}, '1+0'],
  [2, false, {}, '1+1'],
  [3, false, {}, '2+1'],
  [3, true, {}, '2+1'],
  [3, false, { k: 1 }, '1+2'],
  [3, false, { r: 2 }, '1+2'],
  [4, false, {}, '2+2'],
  [5, false, {}, '3+2'],
  [6, false, {}, '4+2'],
])(
  'a new vault on %i providers, keyless %s, with %j is %s',
  (providers, keyless, request, layout) => {
    const { k, r } = chooseVaultCoding(providers, keyless, request);
    expect(`${k}+${r}`).toBe(layout);
  },
);
