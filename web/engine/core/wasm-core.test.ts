import { createCipheriv } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { testCore } from '../../testing/core.ts';
import jerasure from '../../testing/kernel/jerasure-vectors.json' with { type: 'json' };
import { identity, matrixOf, referenceMultiply, rowsOf } from '../../testing/kernel/reference.ts';
import { type Bytes, fromHex, randomBytes, toHex, utf8 } from '../util/bytes.ts';
import { CORE_BUILDS, type Matrix } from './core.ts';

/** RFC 8439, section 2.8.2. */
const RFC_8439 = {
  key: fromHex('808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9f'),
  nonce: fromHex('070000004041424344454647'),
  associated: fromHex('50515253c0c1c2c3c4c5c6c7'),
  plain: utf8(
    "Ladies and Gentlemen of the class of '99: If I could offer you only one tip for the " +
      'future, sunscreen would be it.',
  ),
  sealed: fromHex(
    'd31a8d34648e60db7b86afbc53ef7ec2a4aded51296e08fea9e2b5a736ee62d6' +
      '3dbea45e8ca9671282fafb69da92728b1a71de0a9e060b2905d6a5b67ecd3b36' +
      '92ddbd7f2d778b8c9803aee328091b58fab324e4fad675945585808b4831d7bc' +
      '3ff4def08e4b7a9de576d26586cec64b61161ae10b594f09e26a7e902ecbd0600691',
  ),
};

describe.each(CORE_BUILDS)('the %s build', async (build) => {
  const core = await testCore(build);

  describe('matrices', () => {
    test.each(jerasure.cases)("parity rows at $k + $r are Jerasure's", ({ k, r, matrix }) => {
      expect(core.reedSolomonParity(k, r)).toEqual(matrixOf(matrix));
    });

    test('a code without parity has no rows', () => {
      expect(core.reedSolomonParity(3, 0)).toEqual({ rows: 0, columns: 3, cells: fromHex('') });
    });

    test('Vandermonde rows are the powers of 1, 2, 3', () => {
      const powers = ['01010101', '01020408', '0103050f'].map(fromHex);
      expect(core.vandermonde(3, 4)).toEqual(matrixOf(powers));
    });

    test.each([1, 2, 17, 255])('an inverse of side %i undoes its matrix', (side) => {
      const matrix = core.vandermonde(side, side);
      const product = referenceMultiply(core.invert(matrix) as Matrix, rowsOf(matrix), side);
      expect(product.map(toHex)).toEqual(rowsOf(identity(side)).map(toHex));
    });

    test('a singular matrix has no inverse', () => {
      expect(core.invert(matrixOf(['0103', '0206'].map(fromHex)))).toBeUndefined();
    });

    test('impossible shapes are refused, with their numbers', () => {
      expect(() => core.invert(core.vandermonde(3, 2))).toThrow('3 × 2 matrix is not square');
      expect(() => core.vandermonde(256, 2)).toThrow('not 256 × 2');
      expect(() => core.reedSolomonParity(0, 2)).toThrow('not k = 0 and r = 2');
      expect(() => core.reedSolomonParity(254, 2)).toThrow('not k = 254 and r = 2');
    });
  });

  describe('ChaCha20-Poly1305', () => {
    const { key, nonce, associated, plain, sealed } = RFC_8439;

    function seal(text: Bytes): Bytes {
      const record = new Uint8Array(text.length + 16);
      core.chachaSeal(key, nonce, associated, text, record);
      return record;
    }

    function open(record: Bytes): Bytes | undefined {
      const text = new Uint8Array(record.length - 16);
      return core.chachaOpen(key, nonce, associated, record, text) ? text : undefined;
    }

    test('gives the answers of RFC 8439', () => {
      expect(seal(plain)).toEqual(sealed);
      expect(open(sealed)).toEqual(plain);
    });

    test.each([0, 1, 255, 65_536, 1_000_003])('agrees with OpenSSL on %i bytes', (length) => {
      const text = randomBytes(length);
      const cipher = createCipheriv('chacha20-poly1305', key, nonce, { authTagLength: 16 });
      cipher.setAAD(associated, { plaintextLength: length });
      const expected = Buffer.concat([cipher.update(text), cipher.final(), cipher.getAuthTag()]);
      expect(expected.equals(seal(text))).toBe(true);
      expect(Buffer.compare(open(new Uint8Array(expected)) as Bytes, text)).toBe(0);
    });

    test.each(['key', 'nonce', 'associated', 'sealed'] as const)(
      'refuses a change to any byte of %s, and leaves the output untouched',
      (part) => {
        for (let position = 0; position < RFC_8439[part].length; position++) {
          const changed = RFC_8439[part].map((byte, i) => (i === position ? byte ^ 1 : byte));
          const bad = { ...RFC_8439, [part]: changed };
          const text = new Uint8Array(plain.length).fill(7);
          expect(core.chachaOpen(bad.key, bad.nonce, bad.associated, bad.sealed, text)).toBe(false);
          expect(new Set(text)).toEqual(new Set([7]));
        }
      },
    );

    test('refuses wrong lengths', () => {
      const record = new Uint8Array(sealed.length);
      expect(() => core.chachaSeal(nonce, nonce, associated, plain, record)).toThrow(
        'the key must have 32 bytes, not 12',
      );
      expect(() => core.chachaSeal(key, key, associated, plain, record)).toThrow(
        'the nonce must have 12 bytes, not 32',
      );
      expect(() => core.chachaOpen(key, nonce, associated, sealed, record)).toThrow(RangeError);
    });
  });

  describe('Argon2id', () => {
    // From the tests of the reference implementation.
    test.each([
      [1, '9dfeb910e80bad0311fee20f9c0e2b12c17987b4cac90c2ef54d5b3021c68bfe'],
      [2, '6d093c501fd5999645e0ea3bf620d7b8be7fd2db59c20d9fff9539da2bf57037'],
    ])('gives the known answer with %i lanes', (parallelism, expected) => {
      const parameters = { memoryKiB: 256, iterations: 2, parallelism };
      expect(toHex(core.argon2id(utf8('password'), utf8('somesalt'), parameters))).toBe(expected);
    });

    test('refuses a short salt and impossible parameters', () => {
      const parameters = { memoryKiB: 256, iterations: 1, parallelism: 1 };
      const derive = (salt: string, change: object) => () =>
        core.argon2id(utf8('password'), utf8(salt), { ...parameters, ...change });
      expect(derive('salt', {})).toThrow('salt is too short');
      expect(derive('somesalt', { iterations: 0 })).toThrow('time cost is too small');
    });
  });
});
