import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { digest, seededBytes } from '../../testing/rig.ts';
import { concatBytes, KIB, MIB, sum } from '../util/index.ts';
import { compressFrames, expandFrames, isFramedSoundly, storedRangeOf } from './frames.ts';

const zstd = await (await testCore()).zstd();

const text = (length, seed) =>
  new Uint8Array(Buffer.from(Buffer.from(seededBytes(length / 2, seed)).toString('hex')));

function compressed(data) {
  const buffer = data.slice();
  const framing = compressFrames(zstd, buffer, 3);
  return { framing, stored: buffer.subarray(0, framing ? sum(framing.frames) : data.length) };
}

function read({ framing, stored }, offset, length) {
  const range = storedRangeOf(framing, { offset, length });
  const target = new Uint8Array(length);
  const fetched = stored.slice(range.offset, range.offset + range.length);
  expandFrames(zstd, framing, fetched, offset, target);
  return target;
}

test('any range of mixed data comes back', () => {
  const data = concatBytes(
    text(600 * KIB, 1),
    seededBytes(MIB),
    text(KIB * 700, 2),
    seededBytes(9),
  );
  const stripe = compressed(data);
  expect(isFramedSoundly(stripe.framing, stripe.stored.length)).toBe(true);
  expect(stripe.stored.length).toBeLessThan(0.8 * data.length);
  const { frameSize } = stripe.framing;
  const position = fc.oneof(
    fc.nat(data.length),
    fc.constantFrom(0, frameSize - 1, frameSize, 2 * frameSize, 3 * frameSize, data.length),
  );
  fc.assert(
    fc.property(position, position, (a, b) => {
      fc.pre(a !== b);
      const [from, to] = [Math.min(a, b), Math.max(a, b)];
      expect(digest(read(stripe, from, to - from))).toBe(digest(data.subarray(from, to)));
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('random data stays as it is, and few of its frames are tried', () => {
  const compress = vi.spyOn(zstd, 'compress');
  const data = seededBytes(8 * MIB);
  const { framing, stored } = compressed(data);
  expect([framing, digest(stored)]).toEqual([undefined, digest(data)]);
  expect(compress).toHaveBeenCalledOnce();
});

test('a range of a frame that did not compress is read by itself', () => {
  const { framing } = compressed(concatBytes(text(MIB, 1), seededBytes(MIB)));
  expect(storedRangeOf(framing, { offset: MIB + 5, length: 100 })).toMatchObject({
    length: 100,
    isRaw: true,
  });
});

test.each([
  ['past', 99_999],
  ['short of', 100_001],
])('a frame that expands %s its stated size is refused', (_, size) => {
  const { framing, stored } = compressed(new Uint8Array(100_000));
  expect(() => read({ framing: { ...framing, size }, stored }, 0, 10)).toThrow(
    'does not expand to its stated size',
  );
  expect(read({ framing, stored }, 99_990, 10)).toEqual(new Uint8Array(10));
});
