/* tslint:disable */
/* eslint-disable */

/**
 * A fixed number of bytes, starting on a cache line.
 */
export class Area {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * Where the first byte is in WebAssembly memory. It never moves.
     */
    address(): number;
    constructor(capacity: number);
}

/**
 * Cuts chunks of a quarter of the average at least, and of twice the average at most.
 */
export class Chunker {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * The length of the chunk that starts at `start`, in data that ends at `end`.
     */
    cut(area: Area, start: number, end: number): number;
    /**
     * `gear` is 256 big-endian numbers. The crate's own seed would key the table with only 64 bits.
     */
    constructor(gear: Uint8Array | number[], average: number);
}

/**
 * A matrix, made ready to multiply by.
 */
export class Kernel {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * The area holds an input for each column, then an output for each row, `stride_for`
     * apart. Overwrites the outputs and the gaps after them.
     */
    multiply(area: Area, piece_bytes: number): void;
    constructor(matrix: Matrix);
}

export class Matrix {
    free(): void;
    [Symbol.dispose](): void;
    cells(): Uint8Array;
    columns(): number;
    /**
     * Gauss-Jordan elimination. `None` for a singular matrix.
     */
    invert(): Matrix | undefined;
    /**
     * `cells` go row by row.
     */
    constructor(rows: number, columns: number, cells: Uint8Array | number[]);
    rows(): number;
    /**
     * Row i holds the powers 0 to `columns − 1` of the point i + 1.
     */
    static vandermonde(rows: number, columns: number): Matrix;
}

/**
 * 32 bytes of Argon2id, version 0x13 (RFC 9106).
 */
export function argon2id(passphrase: Uint8Array | number[], salt: Uint8Array | number[], memory_kib: number, iterations: number, parallelism: number): Uint8Array;

/**
 * Turns the record at the start of the area into its `plain_bytes`. False, with nothing
 * decrypted, when the tag does not match.
 */
export function chachaOpen(key: Uint8Array | number[], nonce: Uint8Array | number[], associated: Uint8Array | number[], area: Area, plain_bytes: number): boolean;

/**
 * Turns the first `plain_bytes` of the area into a record.
 */
export function chachaSeal(key: Uint8Array | number[], nonce: Uint8Array | number[], associated: Uint8Array | number[], area: Area, plain_bytes: number): void;

/**
 * The r × k parity rows. The first row and the first column are all ones.
 *
 * The code evaluates a polynomial of degree below k at the points 0 to n − 2 and at infinity.
 * With the data at the first k points, Lagrange's formula makes the cell for point x and
 * column j equal to 1 / (x − j), times a factor of its row and a factor of its column. Scaling
 * the first row and column to ones cancels those factors, so they are never computed.
 */
export function reedSolomonParity(k: number, r: number): Matrix;

/**
 * How far apart pieces of up to `piece_bytes` lie in an area.
 *
 * It is a whole number of tiles, so that no piece has a tail to treat apart, and an odd number
 * of cache lines, so that the pieces do not all compete for one cache set.
 */
export function strideFor(piece_bytes: number): number;

export type InitInput = RequestInfo | URL | Response | BufferSource | WebAssembly.Module;

export interface InitOutput {
    readonly memory: WebAssembly.Memory;
    readonly __wbg_area_free: (a: number, b: number) => void;
    readonly __wbg_chunker_free: (a: number, b: number) => void;
    readonly __wbg_kernel_free: (a: number, b: number) => void;
    readonly __wbg_matrix_free: (a: number, b: number) => void;
    readonly area_address: (a: number) => number;
    readonly area_new: (a: number) => number;
    readonly argon2id: (a: number, b: number, c: number, d: number, e: number, f: number, g: number) => [number, number, number, number];
    readonly chachaOpen: (a: number, b: number, c: number, d: number, e: number, f: number, g: number, h: number) => [number, number, number];
    readonly chachaSeal: (a: number, b: number, c: number, d: number, e: number, f: number, g: number, h: number) => [number, number];
    readonly chunker_cut: (a: number, b: number, c: number, d: number) => [number, number, number];
    readonly chunker_new: (a: number, b: number, c: number) => [number, number, number];
    readonly kernel_multiply: (a: number, b: number, c: number) => [number, number];
    readonly kernel_new: (a: number) => number;
    readonly matrix_cells: (a: number) => [number, number];
    readonly matrix_columns: (a: number) => number;
    readonly matrix_invert: (a: number) => [number, number, number];
    readonly matrix_new: (a: number, b: number, c: number, d: number) => [number, number, number];
    readonly matrix_rows: (a: number) => number;
    readonly matrix_vandermonde: (a: number, b: number) => [number, number, number];
    readonly reedSolomonParity: (a: number, b: number) => [number, number, number];
    readonly strideFor: (a: number) => number;
    readonly __wbindgen_externrefs: WebAssembly.Table;
    readonly __wbindgen_malloc: (a: number, b: number) => number;
    readonly __wbindgen_free: (a: number, b: number, c: number) => void;
    readonly __externref_table_dealloc: (a: number) => void;
    readonly __wbindgen_start: () => void;
}

export type SyncInitInput = BufferSource | WebAssembly.Module;

/**
 * Instantiates the given `module`, which can either be bytes or
 * a precompiled `WebAssembly.Module`.
 *
 * @param {{ module: SyncInitInput }} module - Passing `SyncInitInput` directly is deprecated.
 *
 * @returns {InitOutput}
 */
export function initSync(module: { module: SyncInitInput } | SyncInitInput): InitOutput;

/**
 * If `module_or_path` is {RequestInfo} or {URL}, makes a request and
 * for everything else, calls `WebAssembly.instantiate` directly.
 *
 * @param {{ module_or_path: InitInput | Promise<InitInput> }} module_or_path - Passing `InitInput` directly is deprecated.
 *
 * @returns {Promise<InitOutput>}
 */
export default function __wbg_init (module_or_path: { module_or_path: InitInput | Promise<InitInput> } | InitInput | Promise<InitInput>): Promise<InitOutput>;
