// GF(2^8) the slow, obvious way, sharing nothing with the Rust core.

import type { Matrix } from '../../engine/core/core.ts';
import type { Bytes } from '../../engine/util/bytes.ts';

function shiftAndAdd(a: number, b: number): number {
  let product = 0;
  for (let bit = 7; bit >= 0; bit--) {
    product <<= 1;
    if (product > 0xff) product ^= 0x11d;
    if ((b >> bit) & 1) product ^= a;
  }
  return product;
}

const PRODUCTS = Uint8Array.from({ length: 256 * 256 }, (_, i) => shiftAndAdd(i >> 8, i & 0xff));

export function times(a: number, b: number): number {
  return PRODUCTS[(a << 8) | b] as number;
}

export function referenceMultiply(
  matrix: Matrix,
  inputs: readonly Uint8Array[],
  length: number,
): Bytes[] {
  return rowsOf(matrix).map((row) => {
    const sum = new Uint8Array(length);
    row.forEach((coefficient, column) => {
      const input = inputs[column];
      for (let i = 0; i < input.length; i++) sum[i] ^= times(coefficient, input[i]);
    });
    return sum;
  });
}

export function rowsOf({ rows, columns, cells }: Matrix): Bytes[] {
  return Array.from({ length: rows }, (_, row) => cells.slice(row * columns, (row + 1) * columns));
}

export function matrixOf(rows: readonly Iterable<number>[]): Matrix {
  const cells = Uint8Array.from(rows.flatMap((row) => [...row]));
  return { rows: rows.length, columns: cells.length / rows.length, cells };
}

export function identity(side: number): Matrix {
  const cells = new Uint8Array(side * side).map((_, i) => Number(i % (side + 1) === 0));
  return { rows: side, columns: side, cells };
}
