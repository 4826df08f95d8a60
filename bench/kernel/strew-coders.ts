import { builds } from '#wasm/index.js';
import type { Core, Matrix } from '../../web/engine/core/index.ts';
import type { Coder } from './coder.ts';

/**
 * The kernel that `Core.multiply` calls, on pieces that stay in WebAssembly memory as the peer's
 * do. Every call prepares its matrix afresh.
 */
export async function residentCoder(
  name: string,
  core: Core,
  parity: Matrix,
  data: Uint8Array[],
): Promise<Coder> {
  const { bindings, url } = builds[core.build];
  // The core is loaded, so this only returns its instance.
  const { memory } = await bindings.default({ module_or_path: url });
  const { rows: r, columns: k } = parity;
  const pieceBytes = data[0]?.length ?? 0;
  const stride = bindings.strideFor(pieceBytes);
  // Outputs follow inputs in an area, so each direction has its own.
  const encoding = new bindings.Area((k + r) * stride);
  const rebuilding = new bindings.Area((k + r) * stride);
  const piece = (area: typeof encoding, index: number) =>
    new Uint8Array(memory.buffer, area.address() + index * stride, pieceBytes);
  for (const [index, bytes] of data.entries()) piece(encoding, index).set(bytes);

  function multiply({ rows, columns, cells }: Matrix, area: typeof encoding): void {
    const matrix = new bindings.Matrix(rows, columns, cells);
    const kernel = new bindings.Kernel(matrix);
    kernel.multiply(area, pieceBytes);
    kernel.free();
    matrix.free();
  }

  const encode = () => multiply(parity, encoding);
  const rebuild = () => multiply(rebuildingMatrix(core, parity), rebuilding);
  return {
    name,
    encode,
    rebuild,
    roundTrip() {
      encode();
      for (let index = 0; index < k; index++) {
        piece(rebuilding, index).set(piece(encoding, r + index));
      }
      rebuild();
      return Array.from({ length: r }, (_, index) => piece(rebuilding, k + index));
    },
  };
}

/** `Core.multiply` as the engine calls it, with its copies into and out of WebAssembly memory. */
export function copyingCoder(name: string, core: Core, parity: Matrix, data: Uint8Array[]): Coder {
  const blankPieces = () =>
    Array.from({ length: parity.rows }, () => new Uint8Array(data[0]?.length ?? 0));
  const parityPieces = blankPieces();
  const rebuilt = blankPieces();
  const survivors = [...data, ...parityPieces].slice(parity.rows);

  const encode = () => core.multiply(parity, data, parityPieces);
  const rebuild = () => core.multiply(rebuildingMatrix(core, parity), survivors, rebuilt);
  return {
    name,
    encode,
    rebuild,
    roundTrip() {
      encode();
      rebuild();
      return rebuilt;
    },
  };
}

/**
 * Parity rows with no row of ones, so that no piece is a plain XOR. Scaling rows keeps the code
 * as strong as it was.
 */
export function withoutOnes(core: Core, parity: Matrix): Matrix {
  const cells = new Uint8Array(parity.cells.length);
  core.multiply({ rows: 1, columns: 1, cells: Uint8Array.of(7) }, [parity.cells], [cells]);
  return { ...parity, cells };
}

/** Takes the last k pieces to the first r. */
function rebuildingMatrix(core: Core, parity: Matrix): Matrix {
  const { rows: r, columns: k } = parity;
  const survivors = new Uint8Array(k * k);
  for (let row = 0; row < k - r; row++) survivors[row * k + r + row] = 1;
  survivors.set(parity.cells, (k - r) * k);
  const inverse = core.invert({ rows: k, columns: k, cells: survivors });
  if (!inverse) throw new Error(`The last ${k} pieces of ${k} + ${r} do not decode.`);
  return { rows: r, columns: k, cells: inverse.cells.slice(0, r * k) };
}
