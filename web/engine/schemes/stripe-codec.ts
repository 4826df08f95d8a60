import type { Core } from '../core/index.ts';
import type { ByteRange } from '../format/index.ts';
import { packHeadBytes, STRIPE_ID_BYTES } from '../format/index.ts';
import { type Bytes, concatBytes, fromHex, randomBytes, range, toHex } from '../util/index.ts';
import { KeySharing } from './key-shares.ts';
import type { Pieces } from './parts/linear-code.ts';
import type { Coding } from './registry.ts';
import { type ChunkCodec, pieceCount, type StripeSecrets } from './scheme.ts';
import { type Cutting, STRIPE_KEY_BYTES, StripeShape } from './stripe-shape.ts';

// A stripe's data to and from its pieces. Hashing and checking them is the job of packs.ts.

/** How one stripe is to be encoded. A key that the scheme takes and the plan lacks is made at random. */
export interface EncodingPlan extends Cutting {
  /** Hexadecimal; only for schemes that keep the key in the catalog. */
  key?: string | undefined;
  /** Hexadecimal; only for schemes that deduplicate. */
  zoneKey?: string | undefined;
}

/** With the pieces, all that it takes to decode a stripe. */
export interface StripeIdentity extends EncodingPlan {
  id: string;
  /** Bytes of data. */
  length: number;
}

export interface PieceSource {
  /** The `extra` bytes of the packs' heads. */
  extras: Pieces;
  piecesOf(chunk: number): Pieces;
}

export function viewOf(bytes: Bytes, { offset, length }: ByteRange): Bytes {
  return bytes.subarray(offset, offset + length);
}

/**
 * Fills the spans of the n `packs`, under an id that is new at every call. With the id and the key
 * of an `earlier` stripe the packs are only for comparing, and must not leave this thread.
 */
export async function encodePieces(
  core: Core,
  plan: EncodingPlan,
  plain: Bytes,
  packs: readonly Bytes[],
  earlier?: StripeIdentity,
): Promise<{ identity: StripeIdentity; extras: Bytes[] }> {
  const id = earlier?.id ?? toHex(randomBytes(STRIPE_ID_BYTES));
  const { scheme, k, r, z, chunks } = plan;
  const identity: StripeIdentity = { id, scheme, k, r, z, length: plain.length };
  if (chunks) identity.chunks = chunks;
  const shape = new StripeShape(identity, plain.length);
  const { keyHolder, deduplication } = shape.scheme;
  // Only a scheme that is made for it may use one key for several stripes.
  const givenKey = earlier?.key ?? (deduplication && plan.key);
  const key = keyOf(keyHolder !== 'none', givenKey);
  const zoneKey = keyOf(deduplication !== undefined, plan.zoneKey);
  const fingerprints = chunks && plain.subarray(shape.fileBytes);
  const codec = await codecOf(core, shape, id, { key, zoneKey, fingerprints });
  const { metadataChunks, chunkCount } = shape;
  for (const chunk of [...range(metadataChunks, chunkCount), ...range(0, metadataChunks)]) {
    const span = shape.spans(chunk);
    const pieces = packs.map((pack) => viewOf(pack, span));
    await codec.encode(chunk, viewOf(plain, shape.chunk(chunk)), pieces);
  }
  if (keyHolder === 'catalog') identity.key = toHex(key);
  if (deduplication) identity.zoneKey = toHex(zoneKey);
  const extras =
    keyHolder === 'packs'
      ? keySharingOf(core, identity).share(key)
      : packs.map(() => paddingOf(shape));
  return { identity, extras };
}

/** Fills `target` with the stripe's data from `offset` on. */
export async function decodePieces(
  core: Core,
  stripe: StripeIdentity,
  source: PieceSource,
  offset: number,
  target: Bytes,
): Promise<void> {
  const shape = new StripeShape(stripe, stripe.length);
  const key =
    shape.scheme.keyHolder === 'packs'
      ? keySharingOf(core, stripe).combine(source.extras)
      : fromHex(stripe.key ?? '');
  const codec = await codecOf(core, shape, stripe.id, {
    key,
    zoneKey: fromHex(stripe.zoneKey ?? ''),
  });
  let filled = 0;
  for (const part of shape.partsOf({ offset, length: target.length })) {
    const end = filled + part.to - part.from;
    await codec.decode(part.chunk, part, source.piecesOf(part.chunk), target.subarray(filled, end));
    filled = end;
  }
}

/** Fills the spans of the lost pack `index` and returns its `extra`. It decrypts nothing. */
export function rebuildPieces(
  core: Core,
  stripe: StripeIdentity,
  source: PieceSource,
  index: number,
  pack: Bytes,
): Bytes {
  const shape = new StripeShape(stripe, stripe.length);
  const code = shape.scheme.dispersal(core, stripe);
  for (const chunk of range(0, shape.chunkCount)) {
    pack.set(code.rebuild(source.piecesOf(chunk), index), shape.spans(chunk).offset);
  }
  return shape.scheme.keyHolder === 'packs'
    ? keySharingOf(core, stripe).rebuild(source.extras, index)
    : paddingOf(shape);
}

/** The zeros that align a head; none in most schemes. */
function paddingOf({ headBytes, chunkCount }: StripeShape): Bytes {
  return new Uint8Array(headBytes - packHeadBytes(0, chunkCount));
}

function keyOf(isTaken: boolean, given: string | undefined): Bytes {
  if (!isTaken) return new Uint8Array(0);
  return given ? fromHex(given) : randomBytes(STRIPE_KEY_BYTES);
}

function codecOf(
  core: Core,
  shape: StripeShape,
  id: string,
  secrets: Omit<StripeSecrets, 'associatedData'>,
): Promise<ChunkCodec> {
  const { k, r, z } = shape.coding;
  const associatedData = concatBytes(fromHex(id), Uint8Array.of(shape.scheme.code, k, r, z));
  return shape.scheme.codec(core, { k, r, z }, { ...secrets, associatedData });
}

function keySharingOf(core: Core, coding: Coding): KeySharing {
  return new KeySharing(core, coding.k, pieceCount(coding));
}
