// The dispersal schemes, and a stripe to and from its packs.

export {
  CHUNK_SIZES,
  type Chunking,
  checkChunking,
  DEFAULT_CHUNKING,
  describeChunking,
  FINGERPRINT_BYTES,
  fingerprintAt,
  longestChunkOf,
  type Scan,
  type Segment,
  scanChunks,
} from './chunking.ts';
export { describeCoding } from './describe.ts';
export { KeySharing } from './key-shares.ts';
export {
  chooseCoding,
  formatLayout,
  LayoutError,
  type LayoutLimits,
  MAX_PIECES,
} from './layouts.ts';
export {
  type BadSpan,
  decodeStripe,
  type EncodedStripe,
  encodeStripe,
  findBadSpans,
  isEncodingOf,
  isHeadOf,
  isRepeatable,
  type PackPart,
  rebuildPacks,
} from './packs.ts';
export { cut } from './parts/data-pieces.ts';
export { TAG_BYTES } from './parts/encrypt-then-code.ts';
export {
  type BlockPrimitives,
  blocksOf,
  DataBlocks,
  KEY_BYTES,
  MetadataBlocks,
  SEAL_BYTES,
  WEB_PRIMITIVES,
} from './parts/lamassu-blocks.ts';
export {
  type Coding,
  DEFAULT_SCHEME,
  SCHEMES,
  type SchemeId,
  SECRET_SCHEMES,
  schemeById,
} from './registry.ts';
export {
  type Layout,
  type PieceRole,
  type Primitive,
  pieceCount,
  piecesNeeded,
  type Scheme,
} from './scheme.ts';
export { decodePieces, type EncodingPlan, encodePieces, viewOf } from './stripe-codec.ts';
export {
  blockBytesOf,
  DATA_PIECE_BYTES,
  isCutSoundly,
  MAX_LISTED_CHUNKS,
  MAX_STORED_BYTES,
  STRIPE_KEY_BYTES,
  StripeShape,
} from './stripe-shape.ts';
