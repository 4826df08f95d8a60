import type { Core, Matrix } from '../../core/index.ts';
import type { Bytes } from '../../util/index.ts';
import { at, getOrAdd, range } from '../../util/index.ts';
import { cellOf, inverse, product, rowOf, submatrix } from './matrix.ts';

/** The n pieces of a chunk, with a gap for each one that is not at hand. */
export type Pieces = readonly (Bytes | undefined)[];

/** A matrix, taken apart so that the kernel sees only the rows and inputs that need it. */
interface Combination {
  /** For each row, the input that it merely repeats, if it does. */
  repeats: (number | undefined)[];
  computedRows: number[];
  usedInputs: number[];
  matrix: Matrix;
}

/** pieces = generator × inputs, where any `generator.columns` pieces determine the inputs. */
export class LinearCode {
  readonly generator: Matrix;
  readonly #core: Core;
  readonly #combinations = new Map<string, Combination>();
  #scratch = new Uint8Array(0);

  constructor(core: Core, generator: Matrix) {
    this.#core = core;
    this.generator = generator;
  }

  /** What `encode` gives the kernel: the generator, less the rows that repeat an input. */
  get kernelMatrix(): Matrix {
    return this.#encoding.matrix;
  }

  /** An input may already be in place, as the very same view in `pieces`. */
  encode(inputs: readonly Bytes[], pieces: readonly Bytes[]): void {
    // Copies first: they then fetch and store at once, and the kernel finds its inputs cached.
    this.#encoding.repeats.forEach((input, row) => {
      const repeated = input === undefined ? undefined : at(inputs, input);
      if (repeated && repeated !== pieces[row]) at(pieces, row).set(repeated);
    });
    this.#apply(this.#encoding, inputs, (row) => at(pieces, row));
  }

  /**
   * The wanted inputs: views of `pieces`, or of scratch space that the next call overwrites. One
   * that must be computed goes straight to its place in `destinations`, if it has one.
   */
  recover(pieces: Pieces, wanted: readonly number[], destinations: Pieces = []): Bytes[] {
    const rowsFrom = (decoding: Matrix) => submatrix(decoding, wanted);
    return this.#solve(pieces, `inputs ${wanted}`, rowsFrom, destinations);
  }

  /** One lost piece, in a view that lasts until the next call. */
  rebuild(pieces: Pieces, index: number): Bytes {
    const row = submatrix(this.generator, [index]);
    const rebuilt = this.#solve(pieces, `piece ${index}`, (decoding) =>
      product(this.#core, row, decoding),
    );
    return at(rebuilt, 0);
  }

  get #encoding(): Combination {
    return getOrAdd(this.#combinations, 'encode', () =>
      takeApart(this.generator, range(0, this.generator.columns)),
    );
  }

  #solve(
    pieces: Pieces,
    goal: string,
    rowsFrom: (decoding: Matrix) => Matrix,
    destinations: Pieces = [],
  ): Bytes[] {
    const indexes = range(0, this.generator.rows);
    const present = indexes.filter((index) => pieces[index]);
    const combination = getOrAdd(this.#combinations, `${goal} from ${present}`, () => {
      // A small read has fewer pieces than inputs. Absent ones fill the square, and go unused.
      const absent = indexes.filter((index) => !pieces[index]);
      const basis = [...present, ...absent].slice(0, this.generator.columns);
      return takeApart(rowsFrom(inverse(this.#core, submatrix(this.generator, basis))), basis);
    });
    const { length } = at(pieces, at(present, 0));
    const scratchBytes =
      length * combination.computedRows.filter((row) => !destinations[row]).length;
    if (this.#scratch.length < scratchBytes) this.#scratch = new Uint8Array(scratchBytes);
    let used = 0;
    const takeScratch = () => {
      used += length;
      return this.#scratch.subarray(used - length, used);
    };
    return this.#apply(combination, pieces, (row) => destinations[row] ?? takeScratch());
  }

  #apply(
    { repeats, computedRows, usedInputs, matrix }: Combination,
    inputs: Pieces,
    outputFor: (row: number) => Bytes,
  ): Bytes[] {
    const outputs = computedRows.map(outputFor);
    if (outputs.length > 0) {
      const used = usedInputs.map((index) => at(inputs, index));
      this.#core.multiply(matrix, used, outputs);
    }
    let position = 0;
    return repeats.map((input) =>
      input === undefined ? at(outputs, position++) : at(inputs, input),
    );
  }
}

/** Column c of `matrix` multiplies the input `inputOfColumn[c]`. */
function takeApart(matrix: Matrix, inputOfColumn: readonly number[]): Combination {
  const rows = range(0, matrix.rows);
  const repeats = rows.map((row) => {
    const cells = rowOf(matrix, row);
    const column = cells.indexOf(1);
    const isUnit = column >= 0 && cells.every((cell, i) => cell === 0 || i === column);
    return isUnit ? inputOfColumn[column] : undefined;
  });
  const computedRows = rows.filter((row) => repeats[row] === undefined);
  const usedColumns = range(0, matrix.columns).filter((column) =>
    computedRows.some((row) => cellOf(matrix, row, column) !== 0),
  );
  return {
    repeats,
    computedRows,
    usedInputs: usedColumns.map((column) => at(inputOfColumn, column)),
    matrix: submatrix(matrix, computedRows, usedColumns),
  };
}
