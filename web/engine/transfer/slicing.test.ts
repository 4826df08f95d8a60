import fc from 'fast-check';
import { expect, test } from 'vitest';
import { range } from '../util/lists.ts';
import { sliceExtents } from './download-pipeline.ts';

async function slices(runs, offset: number, length: number) {
  const found = [];
  for await (const extent of sliceExtents(runs, { offset, length })) found.push(extent);
  return found;
}

function bytesOf({ stripe, offset, length, times = 1 }): string[] {
  return range(0, length * times).map((i) => `${stripe}${offset + (i % length)}`);
}

test('any range of extents that repeat has their bytes', async () => {
  const stripe = fc.constantFrom('a', 'b');
  const run = fc.record({ stripe, offset: fc.nat(9), length: fc.nat(5), times: fc.nat(4) });
  const property = fc.asyncProperty(
    fc.array(run),
    fc.nat(40),
    fc.nat(40),
    async (runs, offset, length) => {
      const found = await slices(runs, offset, length);
      expect(found.flatMap(bytesOf)).toEqual(runs.flatMap(bytesOf).slice(offset, offset + length));
      expect(found.filter((it) => it.length === 0)).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('billions of repeats before a range are skipped at once', async () => {
  const zeros = { stripe: 'a', offset: 7, length: 1000, times: 4e9 };
  expect(await slices([zeros], 4e12 - 1010, 30)).toEqual([
    { stripe: 'a', offset: 997, length: 10 },
    { stripe: 'a', offset: 7, length: 20 },
  ]);
});
