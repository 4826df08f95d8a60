import type { ByteRange } from '../format/index.ts';
import type { EncodedStripe } from '../schemes/index.ts';
import type { Framing } from './frames.ts';

/** Fingerprints are keyed, so nobody outside the vault can search for two that start alike. */
export const LISTED_FINGERPRINT_BYTES = 16;
/** A chunk's length, and the start of its fingerprint. */
export const LIST_ENTRY_BYTES = 4 + LISTED_FINGERPRINT_BYTES;

export interface PlacedPack {
  hash: string;
  /** Ids of the providers that acknowledged it. */
  holders: string[];
  /** Ids of providers that were sent it and did not acknowledge. They may have it all the same. */
  tried: string[];
}

/** What was done to a stripe's data before its scheme coded it. */
export interface Preparation {
  /** The data ends with a list of this many content-defined chunks. */
  listed?: number | undefined;
  /** The scheme coded these frames, and the stripe's `length` is theirs. */
  zstd?: Framing | undefined;
}

/** A stripe as the catalog knows it. */
export interface Stripe extends EncodedStripe, Preparation {
  packs: PlacedPack[];
}

/** A range of a stripe's data. A file is a list of them. */
export interface Extent extends ByteRange {
  stripe: string;
}

type Sized = Pick<Stripe, 'length' | 'chunks' | keyof Preparation>;

/** The length of a stripe's data, in which extents count. */
export function dataBytesOf({ length, zstd }: Sized): number {
  return zstd?.size ?? length;
}

/** The length of the list of chunks at the end of the data; 0 without one. */
export function listBytesOf({ chunks, listed = 0 }: Sized): number {
  return chunks?.at(-1) ?? listed * LIST_ENTRY_BYTES;
}

/** The part of the data that files can lie in. */
export function fileBytesIn(stripe: Sized): number {
  return dataBytesOf(stripe) - listBytesOf(stripe);
}
