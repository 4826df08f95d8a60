import fc from 'fast-check';
import { expect, test } from 'vitest';
import { StrewError } from '../errors.ts';
import { type Bytes, concatBytes, MIB, toHex } from '../util/bytes.ts';
import {
  decodePackHead,
  encodePackHead,
  MAX_SPANS,
  measurePackHead,
  PACK_HEADER_BYTES,
  type PackHead,
} from './pack.ts';

const runs = { seed: 2026, numRuns: 300 };
const anyByte = fc.nat(255);
const anyBytes = (minLength: number, maxLength = minLength) =>
  fc.uint8Array({ minLength, maxLength, size: 'max' }) as fc.Arbitrary<Bytes>;
const anyHead: fc.Arbitrary<PackHead> = fc.record({
  schemeCode: anyByte,
  k: anyByte,
  r: anyByte,
  z: anyByte,
  index: anyByte,
  stripeId: anyBytes(16).map(toHex),
  extra: anyBytes(0, 40),
  spans: fc.array(fc.record({ length: fc.nat(MIB), sha256: anyBytes(32) }), { maxLength: 5 }),
});

const HEAD: PackHead = {
  schemeCode: 3,
  k: 4,
  r: 2,
  z: 1,
  index: 5,
  stripeId: 'aa'.repeat(16),
  extra: Uint8Array.of(0xee, 0xef),
  spans: [{ length: 0x10010, sha256: new Uint8Array(32).fill(0xbb) }],
};

/** The code of the error, if it is one of ours; any other is thrown on. */
function faultOf(bytes: Bytes): string | undefined {
  try {
    decodePackHead(bytes);
    return undefined;
  } catch (error) {
    if (error instanceof StrewError) return error.code;
    throw error;
  }
}

test('the bytes of a head', () => {
  const fields = ['53545250', '01', '0304020105', '0002', '00000001', 'aa'.repeat(16), 'eeef'];
  expect(toHex(encodePackHead(HEAD))).toBe([...fields, '00010010', 'bb'.repeat(32)].join(''));
});

test('a head decodes to itself, wherever it lies and whatever follows', () => {
  fc.assert(
    fc.property(anyHead, anyBytes(0, 9), (head, around) => {
      const bytes = encodePackHead(head);
      const view = concatBytes(around, bytes, around).subarray(around.length);
      expect(decodePackHead(view)).toEqual(head);
      expect(measurePackHead(view.subarray(0, PACK_HEADER_BYTES))).toBe(bytes.length);
    }),
    runs,
  );
});

test('a head that is cut anywhere is damaged', () => {
  const bytes = encodePackHead(HEAD);
  for (const end of bytes.keys()) expect(faultOf(bytes.subarray(0, end))).toBe('damaged');
});

test('arbitrary bytes give a typed error, or the head that they encode', () => {
  const afterMagic = anyBytes(0, 200).map((rest) =>
    concatBytes(encodePackHead(HEAD).subarray(0, 5), rest),
  );
  const mangled = fc
    .tuple(anyHead, fc.array(fc.tuple(fc.nat(), anyByte), { maxLength: 4 }))
    .map(([head, changes]) => {
      const bytes = encodePackHead(head);
      for (const [position, byte] of changes) bytes[position % bytes.length] = byte;
      return bytes;
    });
  const seen = new Set<string | undefined>();
  fc.assert(
    fc.property(fc.oneof(anyBytes(0, 200), afterMagic, mangled), (bytes) => {
      const fault = faultOf(bytes);
      seen.add(fault);
      if (fault) return;
      const head = bytes.subarray(0, measurePackHead(bytes));
      expect(toHex(encodePackHead(decodePackHead(bytes)))).toBe(toHex(head));
    }),
    { ...runs, numRuns: 3000 },
  );
  expect(seen).toEqual(new Set([undefined, 'damaged', 'newer-format']));
});

test('a later version is told from damage', () => {
  expect(faultOf(encodePackHead(HEAD).with(4, 2))).toBe('newer-format');
  expect(faultOf(encodePackHead(HEAD).with(4, 0))).toBe('damaged');
});

test('a head cannot claim more than a pack may hold', () => {
  const bytes = encodePackHead(HEAD);
  const withSpan = (length: number) =>
    encodePackHead({ ...HEAD, spans: [{ length, sha256: new Uint8Array(32) }] });
  expect(faultOf(withSpan(48 * MIB - bytes.length))).toBeUndefined();
  expect(faultOf(withSpan(48 * MIB - bytes.length + 1))).toBe('damaged');
  new DataView(bytes.buffer).setUint32(12, MAX_SPANS + 1);
  expect(() => measurePackHead(bytes)).toThrow('claims 65537 spans');
});
