import { expect, test } from 'vitest';
import { describeProgress } from './progress.ts';

test.each([
  [2e6, 12e6, 1e6, '2 MB of 12 MB, 1 MB/s, 10 s left'],
  [0, 12e6, 0, '0 B of 12 MB'],
  [0, 0, 0, '0 B of 0 B, finishing'],
])('%d of %d bytes at %d a second', (doneBytes, totalBytes, speed, text) => {
  expect(describeProgress({ doneBytes, totalBytes }, speed)).toBe(text);
});
