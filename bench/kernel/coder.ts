import { MIB } from '../../web/engine/util/index.ts';

const INPUT_BYTES = 4 * MIB;
/** Whole cache lines, so that no coder is left with a slow tail. */
const PIECE_MULTIPLE = 64;

export interface Layout {
  k: number;
  r: number;
}

export function pieceBytesOf({ k }: Layout): number {
  return Math.floor(INPUT_BYTES / k / PIECE_MULTIPLE) * PIECE_MULTIPLE;
}

/** A Reed-Solomon coder that holds its own copy of the data. */
export interface Coder {
  name: string;
  /** Computes r parity pieces from the k data pieces. */
  encode(): void;
  /** Computes the first r data pieces from the other k pieces, inverting the matrix each time. */
  rebuild(): void;
  /** Encodes, loses the first r data pieces, rebuilds them and returns them. */
  roundTrip(): Uint8Array[];
}
