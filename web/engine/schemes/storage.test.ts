import { expect, test } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { TestStripe } from '../../testing/stripes.ts';
import { decodePackHead } from '../format/pack.ts';
import { sum } from '../util/lists.ts';
import type { Coding } from './registry.ts';

// Section 4 of Resch and Plank's "AONT-RS" (FAST 2011) stores 4,096 bytes as 10-of-16.

const core = await testCore();
const SLICES = 16;
const TEN_OF_SIXTEEN = { k: 10, r: 6, z: 0 };
/** The header, and one entry in the table of spans. */
const HEAD_BYTES = 32 + 36;

const CASES: { coding: Coding; paperKiB: string; added: number; ours: number }[] = [
  { coding: { scheme: 'shamir', k: 1, r: 6, z: 9 }, paperKiB: '64.00', added: 0, ours: 65_536 },
  { coding: { scheme: 'ida', ...TEN_OF_SIXTEEN }, paperKiB: '6.41', added: 0, ours: 6560 },
  // Each slice has a tag of 16 bytes, and a key share of 32 where the paper's has 16. The paper
  // cuts 6,816 / 1,024 = 6.656 off at 6.65.
  { coding: { scheme: 'ssms', ...TEN_OF_SIXTEEN }, paperKiB: '6.66', added: 32, ours: 7328 },
  // The key has 16 more bytes, which with padding is 2 for each of the 10 data slices.
  { coding: { scheme: 'aont-rs', ...TEN_OF_SIXTEEN }, paperKiB: '6.45', added: 2, ours: 6640 },
];

test.each(CASES)('$coding.scheme: $paperKiB KiB, and $added more bytes a slice', async (row) => {
  const encoded = await TestStripe.encode(core, row.coding, 4096);
  const heads = encoded.packs.map(decodePackHead);
  const stored = sum(heads.flatMap(({ extra, spans }) => [extra, ...spans].map((it) => it.length)));
  expect(stored).toBe(row.ours);
  expect(((stored - SLICES * row.added) / 1024).toFixed(2)).toBe(row.paperKiB);
  expect(sum(encoded.packs.map((pack) => pack.length))).toBe(stored + SLICES * HEAD_BYTES);
  expect(await encoded.decodesFrom(encoded.indexes.slice(6))).toBe(true);
  expect(await encoded.read(encoded.parts(encoded.indexes.slice(7)))).toBeUndefined();
});
