import type { Bindings, Matrix as RustMatrix } from '#wasm/index.js';
import type { Bytes } from '../util/index.ts';
import type { Argon2Parameters, Core, CoreBuild, Matrix } from './core.ts';
import { Cutter } from './cutter.ts';
import { Multiplier } from './multiplier.ts';
import { Staging } from './staging.ts';

const TAG_BYTES = 16;

/** `Core`, on one instantiated build. */
export class WasmCore implements Core {
  readonly build: CoreBuild;
  readonly zstd: Core['zstd'];
  readonly #bindings: Bindings;
  readonly #staging: Staging;
  readonly #multiplier: Multiplier;
  readonly #cutter: Cutter;

  constructor(
    build: CoreBuild,
    bindings: Bindings,
    memory: WebAssembly.Memory,
    zstd: Core['zstd'],
  ) {
    this.build = build;
    this.zstd = zstd;
    this.#bindings = bindings;
    this.#staging = new Staging(bindings, memory);
    this.#multiplier = new Multiplier(bindings, this.#staging);
    this.#cutter = new Cutter(bindings, this.#staging);
  }

  multiply(matrix: Matrix, inputs: readonly Uint8Array[], outputs: readonly Uint8Array[]): void {
    this.#multiplier.multiply(matrix, inputs, outputs);
  }

  invert({ rows, columns, cells }: Matrix): Matrix | undefined {
    const matrix = new this.#bindings.Matrix(rows, columns, cells);
    try {
      const inverse = matrix.invert();
      return inverse && takeMatrix(inverse);
    } finally {
      matrix.free();
    }
  }

  vandermonde(rows: number, columns: number): Matrix {
    return takeMatrix(this.#bindings.Matrix.vandermonde(rows, columns));
  }

  reedSolomonParity(k: number, r: number): Matrix {
    return takeMatrix(this.#bindings.reedSolomonParity(k, r));
  }

  chachaSeal(key: Bytes, nonce: Bytes, associated: Bytes, plain: Bytes, sealed: Bytes): void {
    checkRecordLength(plain, sealed);
    const area = this.#staging.reserve(sealed.length);
    this.#staging.view.set(plain);
    this.#bindings.chachaSeal(key, nonce, associated, area, plain.length);
    sealed.set(this.#staging.view.subarray(0, sealed.length));
  }

  chachaOpen(key: Bytes, nonce: Bytes, associated: Bytes, sealed: Bytes, plain: Bytes): boolean {
    checkRecordLength(plain, sealed);
    const area = this.#staging.reserve(sealed.length);
    this.#staging.view.set(sealed);
    if (!this.#bindings.chachaOpen(key, nonce, associated, area, plain.length)) return false;
    plain.set(this.#staging.view.subarray(0, plain.length));
    return true;
  }

  cutChunks(gear: Bytes, averageBytes: number, data: Uint8Array, isOpen: boolean): number[] {
    return this.#cutter.cut(gear, averageBytes, data, isOpen);
  }

  argon2id(passphrase: Bytes, salt: Bytes, parameters: Argon2Parameters): Bytes {
    const { memoryKiB, iterations, parallelism } = parameters;
    return this.#bindings.argon2id(passphrase, salt, memoryKiB, iterations, parallelism) as Bytes;
  }
}

/** Copies a matrix out of WebAssembly memory, and frees it there. */
function takeMatrix(matrix: RustMatrix): Matrix {
  const copy = { rows: matrix.rows(), columns: matrix.columns(), cells: matrix.cells() as Bytes };
  matrix.free();
  return copy;
}

function checkRecordLength(plain: Bytes, sealed: Bytes): void {
  if (sealed.length !== plain.length + TAG_BYTES) {
    throw new RangeError(
      `${plain.length} bytes seal to ${plain.length + TAG_BYTES}, not to ${sealed.length}`,
    );
  }
}
