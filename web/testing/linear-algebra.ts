// Elimination over the reference field, sharing nothing with the schemes or the Rust core.

import { at, range } from '../engine/util/lists.ts';
import { times } from './kernel/reference.ts';

export type Rows = number[][];

const RECIPROCALS = range(0, 256).map((a) => range(0, 256).find((b) => times(a, b) === 1));

function divide(a: number, b: number): number {
  return times(a, at(RECIPROCALS, b));
}

/** Row i holds the powers of the point i + 1, from the power 0. */
export function powerRows(points: number, powers: number): Rows {
  return range(1, points + 1).map((point) =>
    range(0, powers).map((power) => range(0, power).reduce((value) => times(value, point), 1)),
  );
}

/** Lagrange's weights: from a polynomial's values at 1…`known` to its value at `point`. */
export function interpolationRow(known: number, point: number): number[] {
  const points = range(1, known + 1);
  return points.map((own) =>
    points
      .filter((other) => other !== own)
      .reduce((weight, other) => times(weight, divide(point ^ other, own ^ other)), 1),
  );
}

export function unitRow(length: number, one: number): number[] {
  return range(0, length).map((i) => Number(i === one));
}

/** The sum of `weights[i] × rows[i]`. */
export function combine(weights: readonly number[], rows: readonly ArrayLike<number>[]): number[] {
  return range(0, at(rows, 0).length).map((column) =>
    weights.reduce((total, weight, i) => total ^ times(weight, at(at(rows, i), column)), 0),
  );
}

/** Reduced row echelon form, without its rows of zeros. */
function reduce(rows: Rows): Rows {
  let done: Rows = [];
  let rest = rows;
  for (let column = 0; column < at(rows, 0).length; column++) {
    const found = rest.findIndex((row) => row[column] !== 0);
    if (found < 0) continue;
    const pivot = at(rest, found).map((cell, _, row) => divide(cell, at(row, column)));
    const clear = (row: number[]) =>
      row.map((cell, i) => cell ^ times(at(row, column), at(pivot, i)));
    done = [...done.map(clear), pivot];
    rest = rest.toSpliced(found, 1).map(clear);
  }
  return done;
}

export function rank(rows: Rows): number {
  return reduce(rows).length;
}

/** The inputs that the square `matrix` takes to `outputs`. */
export function solve(matrix: Rows, outputs: readonly Uint8Array[]): Uint8Array[] {
  const joined = matrix.map((row, i) => [...row, ...at(outputs, i)]);
  return reduce(joined).map((row) => Uint8Array.from(row.slice(matrix.length)));
}
