import { KIB, MIB, SLICE_MS } from './util/index.ts';

/** Sizes that are no part of the format. With small ones, a small vault takes every path. */
export interface Tuning {
  /** Caps the bytes of files in a stripe, below what its coding allows. */
  stripeBytes: number;
  /** Outside a zone, cuts chunks of this size, so that stripes do not depend on the vault's key. */
  fixedChunkBytes?: number | undefined;
  /** A file with more extents has their list stored as data. */
  inlineExtents: number;
  /** A snapshot's page ends once it has this much JSON. */
  pageCharacters: number;
  /** A segment of pages ends once it has this many bytes. */
  segmentBytes: number;
  /** A snapshot is due when this many records, or this much JSON, lie outside the last one. */
  tailRecords: number;
  tailCharacters: number;
  /** The collector holds what it knows of this many stripes in memory at a time. */
  sliceRows: number;
  /** Going through the catalog gives up the thread after this long. */
  sliceMs: number;
}

export const DEFAULT_TUNING: Tuning = {
  stripeBytes: Number.POSITIVE_INFINITY,
  inlineExtents: 1024,
  pageCharacters: 128 * KIB,
  segmentBytes: MIB,
  tailRecords: 64,
  tailCharacters: 128 * KIB,
  sliceRows: 100_000,
  sliceMs: SLICE_MS,
};
