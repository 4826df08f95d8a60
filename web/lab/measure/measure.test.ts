import { describe, expect, test } from 'vitest';
import type { Core } from '../../engine/core/core.ts';
import { SCHEMES } from '../../engine/schemes/registry.ts';
import { DATA_PIECE_BYTES, StripeShape } from '../../engine/schemes/stripe-shape.ts';
import { testCore } from '../../testing/core.ts';
import { codingOf, noise } from '../../testing/stripes.ts';
import { boundSpeed, boundTerms } from './bound.ts';
import {
  SCHEME_OPERATIONS,
  SMALL_READ_BYTES,
  sampleOf,
  schemeWorkload,
} from './scheme-workloads.ts';

const core = await testCore();
const plain = noise(5 * DATA_PIECE_BYTES);

describe.each(SCHEMES)('$id', (scheme) => {
  test.each([false, true])('every workload passes its check, hashing %s', async (hashing) => {
    const setting = { coding: codingOf(scheme, 3, 2, 2), plain, hashing };
    for (const operation of SCHEME_OPERATIONS) {
      const { bytes } = await schemeWorkload(core, operation, setting);
      expect(bytes).toBe(operation === 'random-read' ? SMALL_READ_BYTES : plain.length);
    }
  });
});

test.each(['encode', 'degraded-decode'] as const)(
  'a broken %s is never timed',
  async (operation) => {
    const idle = {
      invert: core.invert.bind(core),
      reedSolomonParity: core.reedSolomonParity.bind(core),
      multiply() {},
    } as unknown as Core;
    const setting = { coding: { scheme: 'rs', k: 3, r: 2, z: 0 }, plain, hashing: false } as const;
    await expect(schemeWorkload(idle, operation, setting)).rejects.toThrow('wrong bytes');
  },
);

test('content-defined chunks are measured at their real size, with the chunker', async () => {
  const coding = { scheme: 'caont-rs', k: 4, r: 2, z: 0 } as const;
  const { shape } = await sampleOf(core, coding, noise(32 * DATA_PIECE_BYTES));
  const terms = await boundTerms(core, shape);
  expect(terms.map(({ primitive }) => primitive)).toEqual([
    'chunker',
    'hmac-sha-256',
    'aes-ctr',
    'sha-256',
    'kernel',
  ]);
  for (const { bytesPerUserByte } of terms) expect(bytesPerUserByte).toBeCloseTo(1, 2);
  expect(terms[1]?.callBytes).toBeLessThan(2 * DATA_PIECE_BYTES);
});

test('a bound counts each primitive by the bytes that it handles', async () => {
  const coding = { scheme: 'secure-raid', k: 8, r: 2, z: 2 } as const;
  const terms = await boundTerms(core, new StripeShape(coding, 16 * DATA_PIECE_BYTES));
  expect(terms).toMatchObject([
    { primitive: 'random', callBytes: DATA_PIECE_BYTES, bytesPerUserByte: 0.25 },
    { primitive: 'kernel', callBytes: DATA_PIECE_BYTES, bytesPerUserByte: 1 },
  ]);
  expect(boundSpeed(terms.map((term) => ({ ...term, speed: 1000 })))).toBeCloseTo(800);
});
