import type { Core } from '../core/index.ts';
import type { Bytes } from '../util/index.ts';
import type { LinearCode, Pieces } from './parts/linear-code.ts';

export interface Layout {
  /** Data pieces in a chunk. */
  k: number;
  /** Providers that may be lost. */
  r: number;
  /** Providers that may collude and learn nothing; 0 unless the scheme is secret sharing. */
  z: number;
}

/** n: the pieces of a chunk, and so the packs of a stripe. */
export function pieceCount({ k, r, z }: Layout): number {
  return k + r + z;
}

/** n − r: any this many pieces decode. */
export function piecesNeeded({ k, z }: Layout): number {
  return k + z;
}

/** The bytes from `from` up to, but not including, `to`, in a chunk of `chunkBytes`. */
export interface ChunkRange {
  chunkBytes: number;
  from: number;
  to: number;
}

export interface StripeSecrets {
  /**
   * Random, and used for this stripe alone; but in a deduplicating scheme the vault's outer key.
   * Empty when the scheme's `keyHolder` is 'none'.
   */
  key: Bytes;
  /** Empty unless the scheme deduplicates. */
  zoneKey: Bytes;
  /** Those of the first chunks, end to end, where they are known before the encoding. */
  fingerprints?: Bytes | undefined;
  /** The stripe's id, scheme and layout. */
  associatedData: Bytes;
}

/** Codes the chunks of one stripe, one call at a time. Chunks count from 0. */
export interface ChunkCodec {
  /** Overwrites all n `pieces`, each of `pieceBytes` bytes. */
  encode(chunk: number, plain: Bytes, pieces: Bytes[]): Promise<void>;
  /** Fills `target` with the range, from any n − r pieces or from those that `piecesFor` names. */
  decode(chunk: number, range: ChunkRange, pieces: Pieces, target: Bytes): Promise<void>;
}

/** What a pack holds, for a picture of the shares. */
export type PieceRole = 'plain' | 'encrypted' | 'random' | 'masked' | 'mixed' | 'parity';

export interface SchemeDescription {
  /** One role a pack. */
  roles: PieceRole[];
  /** Who could read a file, as a sentence. */
  readers: string;
  /** The most providers that together learn nothing of the content, keys of the vault aside. */
  safeFrom: number;
  smallReadPieces: number;
}

/** The costly steps of encoding, apart from the dispersal. */
export type Primitive =
  'aes-gcm' | 'aes-ctr' | 'chacha20-poly1305' | 'sha-256' | 'hmac-sha-256' | 'random';

export interface PrimitiveCalls {
  primitive: Primitive;
  calls: number;
  callBytes: number;
}

/**
 * Of a scheme whose pieces stay aligned to the storage's blocks. Its chunk 0 holds no data, but the
 * keys of the others: that one is encoded last, and decoded first in every read.
 */
export interface BlockStructure {
  /** Each file starts at a multiple of this in a stripe, and zeros fill the gaps. */
  blockBytes(layout: Layout): number;
  metadataPieceBytes(layout: Layout, stripeBytes: number): number;
}

export interface Scheme<Id extends string = string> {
  readonly id: Id;
  /** The scheme's number in a pack's header. */
  readonly code: number;
  readonly title: string;
  /** How it works, as a sentence. */
  readonly summary: string;
  /** Secret sharing takes a z. A baseline hides nothing, and is only for benchmarks. */
  readonly family: 'encryption' | 'secret-sharing' | 'baseline';
  /** Below this k, one provider alone could read the data. */
  readonly leastK: number;
  /** Where the stripe's key is kept: in the catalog, or as Shamir shares in the packs. */
  readonly keyHolder: 'catalog' | 'packs' | 'none';
  /**
   * Equal data makes equal pieces within a zone. With 'chunks' the client cuts files by their
   * content, and skips what its vault holds. With 'blocks' only the storage side deduplicates.
   */
  readonly deduplication?: 'chunks' | 'blocks';
  readonly blocks?: BlockStructure;

  describe(layout: Layout): SchemeDescription;
  pieceBytes(layout: Layout, chunkBytes: number): number;
  /** The fewest pieces that give a range. Undefined when it takes any n − r. */
  piecesFor(layout: Layout, range: ChunkRange): number[] | undefined;
  /** The linear step that makes the n pieces. It rebuilds a lost piece without any key. */
  dispersal(core: Core, layout: Layout): LinearCode;
  /** What encoding one chunk asks of each primitive, keys aside. It bounds the scheme's speed. */
  work(layout: Layout, chunkBytes: number): PrimitiveCalls[];
  codec(core: Core, layout: Layout, secrets: StripeSecrets): Promise<ChunkCodec>;
}
