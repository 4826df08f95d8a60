import { expect, test } from 'vitest';
import { DAY_MS } from '../../engine/index.ts';
import { safetyOf } from './safety.ts';

const now = 100 * DAY_MS;
const checked = (daysAgo, verdict = 'sound') => ({ time: now - daysAgo * DAY_MS, verdict });
const whole = { survives: 2, limitedBy: 'key', isWeakened: false };
const weakened = (survives, limitedBy = 'files') => ({ survives, limitedBy, isWeakened: true });

test.each([
  [{}, 'good', 'are safe', undefined, undefined],
  [{ isTryOut: true }, 'good', 'are intact', undefined, undefined],
  [{ last: undefined }, 'good', 'are safe', 'Check', 'verify'],
  [{ last: checked(7) }, 'good', 'are safe', 'Check', 'verify'],
  [{ last: checked(1, 'damaged') }, 'good', 'are safe', 'Check', 'verify'],
  [
    { last: { ...checked(1, 'damaged'), repairedTime: now } },
    'good',
    'are safe',
    undefined,
    undefined,
  ],
  [{ isDamaged: true }, 'warn', 'are safe', 'Repair', 'repair'],
  [{ survival: weakened(1) }, 'warn', 'less protected', 'Repair', 'repair'],
  [{ survival: weakened(1), isKitLacking: true }, 'warn', 'less protected', 'Open', undefined],
  [{ survival: weakened(0), away: ['Attic'] }, 'warn', 'at risk', 'Bring', undefined],
  [
    { survival: weakened(0), away: ['Attic'], isOnlyEmptied: true },
    'warn',
    'at risk',
    'Repair',
    'repair',
  ],
  [{ survival: weakened(-1), away: ['Attic'] }, 'bad', 'cannot be read', 'Bring', undefined],
  [{ survival: weakened(-1), isDamaged: true }, 'bad', 'cannot be read', 'Upload', undefined],
  [{ survival: weakened(-1, 'links') }, 'bad', 'link may not open', 'Revoke', undefined],
  [{ survival: { ...whole, survives: 0 } }, 'warn', 'at risk', 'Choose', undefined],
])('%j is %s: %s, and next %s', (facts, tone, headline, verb, task) => {
  const { next, ...safety } = safetyOf({
    survival: whole,
    away: [],
    last: checked(1),
    now,
    ...facts,
  });
  expect(safety).toMatchObject({ tone, headline: expect.stringContaining(headline) });
  expect([next?.words.split(' ')[0], next?.task]).toEqual([verb, task]);
});
