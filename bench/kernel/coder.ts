export interface Layout {
  k: number;
  r: number;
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
