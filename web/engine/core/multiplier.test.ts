import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { testCore } from '../../testing/core.ts';
import jerasure from '../../testing/kernel/jerasure-vectors.json' with { type: 'json' };
import { identity, matrixOf, referenceMultiply, rowsOf } from '../../testing/kernel/reference.ts';
import { type Bytes, fromHex, toHex } from '../util/bytes.ts';
import { CORE_BUILDS, type Matrix } from './core.ts';

/** The same bytes for the same seed, so that a failure can be repeated. */
function noise(length: number, seed: number): Bytes {
  let state = seed;
  const bytes = new Uint8Array(length);
  for (let i = 0; i < length; i++) {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) | 0;
    bytes[i] = state >>> 24;
  }
  return bytes;
}

function denseMatrix(rows: number, columns: number): Matrix {
  return { rows, columns, cells: noise(rows * columns, 1000) };
}

const anyCell = fc.integer({ min: 0, max: 255 });
const binaryCell = fc.constantFrom(0, 1);
const sparseCell = fc.oneof({ arbitrary: fc.constant(0), weight: 4 }, binaryCell, anyCell);

/** Dense, sparse and binary rows, mixed. */
const anyMatrix = fc.integer({ min: 1, max: 40 }).chain((columns) => {
  const size = { minLength: columns, maxLength: columns };
  const row = fc.oneof(...[anyCell, sparseCell, binaryCell].map((cell) => fc.array(cell, size)));
  return fc.array(row, { minLength: 1, maxLength: 20, size: 'max' }).map(matrixOf);
});

describe.each(CORE_BUILDS)('multiply in the %s build', async (build) => {
  const core = await testCore(build);

  /** The outputs start dirty, because the kernel must overwrite them. */
  function multiply(matrix: Matrix, inputs: Uint8Array[], length: number): Bytes[] {
    const outputs = Array.from({ length: matrix.rows }, () => new Uint8Array(length).fill(0xaa));
    core.multiply(matrix, inputs, outputs);
    return outputs;
  }

  function expectReferenceResult(matrix: Matrix, length: number): void {
    const inputs = Array.from({ length: matrix.columns }, (_, column) => noise(length, column));
    const expected = referenceMultiply(matrix, inputs, length);
    const wrongRows = multiply(matrix, inputs, length).flatMap((output, row) =>
      Buffer.compare(output, expected[row] as Bytes) === 0 ? [] : [row],
    );
    expect(wrongRows, `${matrix.rows} × ${matrix.columns}, ${length} bytes`).toEqual([]);
  }

  test.each(jerasure.cases)("gives Jerasure's parity at $k + $r", ({ k, r, data, parity }) => {
    const inputs = data.map(fromHex);
    const outputs = multiply(core.reedSolomonParity(k, r), inputs, inputs[0]?.length ?? 0);
    expect(outputs.map(toHex)).toEqual(parity);
  });

  test('multiplies every byte by every coefficient', () => {
    const inputs = [new Uint8Array(256).map((_, byte) => byte)];
    for (let coefficient = 0; coefficient < 256; coefficient++) {
      const matrix = matrixOf([[coefficient]]);
      expect(multiply(matrix, inputs, 256)).toEqual(referenceMultiply(matrix, inputs, 256));
    }
  });

  test('handles every short length', () => {
    for (let length = 0; length <= 300; length++) expectReferenceResult(denseMatrix(3, 2), length);
  });

  test.each([
    [2, 4, 65_552],
    [6, 10, 65_553],
    [1, 1, 1_000_003],
    [36, 34, 9_001],
    [255, 255, 131],
    [1, 255, 8_193],
    [255, 1, 8_193],
    [0, 3, 17],
    [3, 0, 17],
  ])('handles %i × %i with pieces of %i bytes', (rows, columns, length) => {
    expectReferenceResult(denseMatrix(rows, columns), length);
  });

  test('agrees with the reference on random sparse and dense matrices', () => {
    fc.assert(fc.property(anyMatrix, fc.nat(3000), expectReferenceResult), { seed: 1 });
  });

  test.each([1, 2, 3, 4, 5, 6])('rebuilds %i lost data pieces of 10 + 6', (lost) => {
    const length = 30_001;
    const data = Array.from({ length: 10 }, (_, piece) => noise(length, piece));
    const parityRows = core.reedSolomonParity(10, 6);
    const pieces = [...data, ...multiply(parityRows, data, length)];
    const code = [...rowsOf(identity(10)), ...rowsOf(parityRows)];

    const inverse = core.invert(matrixOf(code.slice(lost, lost + 10))) as Matrix;
    const decoder = matrixOf(rowsOf(inverse).slice(0, lost));
    const rebuilt = multiply(decoder, pieces.slice(lost, lost + 10), length);
    expect(rebuilt.map(toHex)).toEqual(data.slice(0, lost).map(toHex));
  });

  test('writes only within an output that is a view of a larger buffer', () => {
    const pack = new Uint8Array(7).fill(9);
    const input = Uint8Array.of(0, 1, 2, 3, 4).subarray(1, 4);
    core.multiply(matrixOf([[2]]), [input], [pack.subarray(3, 6)]);
    expect([...pack]).toEqual([9, 9, 9, 2, 4, 6, 9]);
  });

  test('sees a change to a matrix between calls', () => {
    const matrix = matrixOf([[2]]);
    expect(multiply(matrix, [Uint8Array.of(1)], 1)).toEqual([Uint8Array.of(2)]);
    matrix.cells[0] = 3;
    expect(multiply(matrix, [Uint8Array.of(1)], 1)).toEqual([Uint8Array.of(3)]);
  });

  test('works after the memory has grown', () => {
    expectReferenceResult(denseMatrix(2, 2), 100);
    core.argon2id(noise(8, 1), noise(16, 2), { memoryKiB: 16_384, iterations: 1, parallelism: 1 });
    expectReferenceResult(denseMatrix(2, 2), 100);
  });

  test('refuses pieces that do not fit the matrix or each other, and works afterwards', () => {
    const matrix = denseMatrix(1, 2);
    const piece = new Uint8Array(4);
    expect(() => multiply(matrix, [piece], 4)).toThrow('cannot take 1 inputs to 1 outputs');
    expect(() => multiply(matrix, [piece, new Uint8Array(5)], 4)).toThrow('not 4 and 5');
    expect(() => multiply(matrix, [piece, piece], 3)).toThrow('not 4 and 3');
    const torn = { ...matrix, cells: new Uint8Array(3) };
    expect(() => multiply(torn, [piece, piece], 4)).toThrow('cannot have 3 cells');
    expectReferenceResult(matrix, 4);
  });
});
