import { createHmac, hkdfSync } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { noise, SEED, TestStripe } from '../../testing/stripes.ts';
import { CORE_BUILDS } from '../core/core.ts';
import { KIB, MIB, toHex } from '../util/bytes.ts';
import { range, sum } from '../util/lists.ts';
import { fingerprintAt, scanChunks } from './chunking.ts';

const core = await testCore();
const KEY = noise(32, 1);
const DATA = noise(2 * MIB);
const PAPER = { averageBytes: 8 * KIB, fixed: false };
const CODING = { scheme: 'caont-rs', k: 4, r: 2, z: 0 } as const;

async function lengthsOf(data, key = KEY, chunking = PAPER, isOpen = false): Promise<number[]> {
  return (await scanChunks(core, key, chunking, data, [{ length: data.length, isOpen }]))
    .lengths[0];
}

/** The first cut at an average of 8 KiB, as docs/format.md describes it. */
function referenceCut(data: Uint8Array): number {
  const gear = Buffer.from(hkdfSync('sha256', KEY, '', 'strew chunker', 2048));
  const end = Math.min(data.length, 16 * KIB);
  let hash = 0n;
  for (let i = 2 * KIB; i < end - (end % 2); i++) {
    hash = BigInt.asUintN(64, 2n * hash + gear.readBigUInt64BE(8 * data[i]));
    if ((hash & (i < 8 * KIB ? 0x0000d90313530000n : 0x0000d90103530000n)) === 0n) return i;
  }
  return end;
}

// Other cuts would still read back, but nothing stored before would deduplicate any more.
test.each(CORE_BUILDS)('the %s build cuts and fingerprints as the format says', async (build) => {
  const data = DATA.subarray(0, 100_001);
  const { lengths, fingerprints } = await scanChunks(await testCore(build), KEY, PAPER, data);
  let rest = data;
  for (const [i, length] of lengths[0].entries()) {
    expect(length).toBe(referenceCut(rest));
    const mac = createHmac('sha256', KEY).update(rest.subarray(0, length)).digest('hex');
    expect(toHex(fingerprintAt(fingerprints, i))).toBe(mac);
    rest = rest.subarray(length);
  }
  expect(rest).toHaveLength(0);
});

test('chunks keep to 2, 8 and 16 KiB, and another zone cuts elsewhere', async () => {
  const lengths = await lengthsOf(DATA);
  expect(sum(lengths)).toBe(DATA.length);
  expect(Math.min(...lengths.slice(0, -1))).toBeGreaterThanOrEqual(2 * KIB);
  expect(Math.max(...lengths)).toBeLessThanOrEqual(16 * KIB);
  expect(DATA.length / lengths.length / PAPER.averageBytes).toBeCloseTo(1.1, 0);
  const others = await lengthsOf(DATA, noise(32, 2));
  expect(lengths.filter((length, i) => length === others[i]).length).toBeLessThan(10);
});

test('the cuts are the same however the data is split on its way', async () => {
  const anyChunking = fc.record({
    averageBytes: fc.constantFrom(4 * KIB, 64 * KIB, 256 * KIB),
    fixed: fc.boolean(),
  });
  const anyEnds = fc.array(fc.nat(DATA.length), { maxLength: 6 });
  const property = fc.asyncProperty(anyChunking, anyEnds, async (chunking, ends) => {
    const lengths: number[] = [];
    for (const end of [...ends.toSorted((a, b) => a - b), undefined]) {
      const data = DATA.subarray(sum(lengths), end);
      lengths.push(...(await lengthsOf(data, KEY, chunking, end !== undefined)));
    }
    expect(lengths).toEqual(await lengthsOf(DATA, KEY, chunking));
  });
  await fc.assert(property, { seed: SEED, numRuns: 12 });
});

test('equal chunks make equal pieces in one zone only, and none is short enough to guess', async () => {
  const chunks = [Uint8Array.of(1), Uint8Array.of(1, 0), noise(5000)];
  const piecesOf = async (list, key) => {
    const encoded = await TestStripe.encodeChunks(core, CODING, list, key);
    expect(await encoded.decodesFrom([1, 3, 4, 5])).toBe(true);
    return range(0, list.length).map((i) =>
      encoded.indexes.map((index) => toHex(encoded.part(index, i, i + 1).spans)),
    );
  };
  const pieces = await piecesOf(chunks, KEY);
  expect((await piecesOf(chunks.toReversed(), KEY)).toReversed()).toEqual(pieces);
  const all = [...pieces, ...(await piecesOf(chunks, noise(32, 2)))].flat();
  expect(new Set(all).size).toBe(all.length);
  expect(Math.min(...all.map((hex) => hex.length / 2))).toBe(32);
  // Padding that came after the encryption would show as zeros.
  expect(all.filter((hex) => hex.endsWith('000000'))).toEqual([]);
});
