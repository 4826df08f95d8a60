import type { Core, Matrix } from '../../core/index.ts';
import type { Bytes } from '../../util/index.ts';
import { at, range } from '../../util/index.ts';

export function matrixOf(
  rows: number,
  columns: number,
  cell: (row: number, column: number) => number,
): Matrix {
  const cells = new Uint8Array(rows * columns);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      cells[row * columns + column] = cell(row, column);
    }
  }
  return { rows, columns, cells };
}

export function cellOf(matrix: Matrix, row: number, column: number): number {
  return at(matrix.cells, row * matrix.columns + column);
}

export function rowOf(matrix: Matrix, row: number): Bytes {
  return matrix.cells.subarray(row * matrix.columns, (row + 1) * matrix.columns);
}

export function submatrix(
  matrix: Matrix,
  rows: readonly number[],
  columns: readonly number[] = range(0, matrix.columns),
): Matrix {
  return matrixOf(rows.length, columns.length, (row, column) =>
    cellOf(matrix, at(rows, row), at(columns, column)),
  );
}

export function product(core: Core, left: Matrix, right: Matrix): Matrix {
  const result = matrixOf(left.rows, right.columns, () => 0);
  const rowsOf = (matrix: Matrix): Bytes[] => range(0, matrix.rows).map((i) => rowOf(matrix, i));
  core.multiply(left, rowsOf(right), rowsOf(result));
  return result;
}

/** For rows of a code in which every such choice is independent. */
export function inverse(core: Core, matrix: Matrix): Matrix {
  const inverted = core.invert(matrix);
  if (!inverted) throw new Error('The pieces of a code are not independent.');
  return inverted;
}
