import type { Bytes } from '../util/index.ts';
import type { Zstd } from './zstd.ts';

/** Fastest first. */
export const CORE_BUILDS = ['relaxed-simd', 'simd', 'scalar'] as const;
export type CoreBuild = (typeof CORE_BUILDS)[number];

/** A chunker's table: 256 numbers of 64 bits. */
export const GEAR_BYTES = 2048;

/** A matrix over GF(2^8), row by row. */
export interface Matrix {
  readonly rows: number;
  readonly columns: number;
  readonly cells: Bytes;
}

export interface Argon2Parameters {
  memoryKiB: number;
  iterations: number;
  parallelism: number;
}

/** What the Rust core offers. No view of WebAssembly memory ever leaves it. */
export interface Core {
  readonly build: CoreBuild;
  /**
   * Overwrites `outputs[row]` with the sum of `matrix[row][column] × inputs[column]`. All pieces
   * have one length. Zeros and ones in the matrix cost less than other coefficients.
   */
  multiply(matrix: Matrix, inputs: readonly Uint8Array[], outputs: readonly Uint8Array[]): void;
  /** Undefined for a singular matrix. */
  invert(matrix: Matrix): Matrix | undefined;
  /** Row i holds the powers 0 to `columns − 1` of the point i + 1. */
  vandermonde(rows: number, columns: number): Matrix;
  /** The r × k parity rows of Jerasure's systematic Reed-Solomon code. */
  reedSolomonParity(k: number, r: number): Matrix;
  /** ChaCha20-Poly1305. `sealed` is 16 bytes longer than `plain`. */
  chachaSeal(key: Bytes, nonce: Bytes, associated: Bytes, plain: Bytes, sealed: Bytes): void;
  /** False, with `plain` untouched, when the tag does not match. */
  chachaOpen(key: Bytes, nonce: Bytes, associated: Bytes, sealed: Bytes, plain: Bytes): boolean;
  /**
   * The lengths of FastCDC's chunks, from a quarter of `averageBytes` to twice as much. If more
   * data follows (`isOpen`), it leaves over less than the longest chunk. `gear` must never change.
   */
  cutChunks(gear: Bytes, averageBytes: number, data: Uint8Array, isOpen: boolean): number[];
  /** 32 bytes of Argon2id, version 0x13. */
  argon2id(passphrase: Bytes, salt: Bytes, parameters: Argon2Parameters): Bytes;
  /** A module of its own, which the first call loads. */
  zstd(): Promise<Zstd>;
}
