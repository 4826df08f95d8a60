import { type Coding, schemeById } from './registry.ts';
import { pieceCount, type SchemeDescription } from './scheme.ts';
import { DATA_PIECE_BYTES } from './stripe-shape.ts';

/** What a person needs to know to choose a coding. */
export interface CodingFacts extends SchemeDescription {
  /** Stored bytes over data bytes, for large files. Tags, hashes and keys add 0.1% to 1%. */
  storageFactor: number;
  /** What is fetched to read one byte. */
  smallReadBytes: number;
}

export function describeCoding(coding: Coding): CodingFacts {
  const description = schemeById(coding.scheme).describe(coding);
  return {
    ...description,
    storageFactor: pieceCount(coding) / coding.k,
    smallReadBytes: description.smallReadPieces * DATA_PIECE_BYTES,
  };
}
