import type { Core } from '../core/core.ts';
import { STRIPE_ID_BYTES } from '../format/pack.ts';
import type { ByteRange } from '../providers/provider.ts';
import { type Bytes, concatBytes, fromHex, randomBytes, toHex } from '../util/bytes.ts';
import { range } from '../util/lists.ts';
import { KeySharing } from './key-shares.ts';
import type { Pieces } from './parts/linear-code.ts';
import type { Coding } from './registry.ts';
import { type ChunkCodec, pieceCount } from './scheme.ts';
import { STRIPE_KEY_BYTES, StripeShape } from './stripe-shape.ts';

// A stripe's data to and from its pieces. Hashing and checking them is the job of packs.ts.

/** With the pieces, all that it takes to decode a stripe. */
export interface StripeIdentity extends Coding {
  id: string;
  /** Bytes of data. */
  length: number;
  /** Hexadecimal; only for schemes that keep the key in the catalog. */
  key?: string | undefined;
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
 * Fills the spans of the n `packs`, under an id and a key that are new at every call. With those
 * of an `earlier` stripe the packs are only for comparing, and must not leave this thread.
 */
export async function encodePieces(
  core: Core,
  { scheme, k, r, z }: Coding,
  plain: Bytes,
  packs: readonly Bytes[],
  earlier?: StripeIdentity,
): Promise<{ identity: StripeIdentity; extras: Bytes[] }> {
  const id = earlier?.id ?? toHex(randomBytes(STRIPE_ID_BYTES));
  const identity: StripeIdentity = { id, scheme, k, r, z, length: plain.length };
  const shape = new StripeShape(identity, plain.length);
  const { keyHolder } = shape.scheme;
  const key = earlier?.key
    ? fromHex(earlier.key)
    : randomBytes(keyHolder === 'none' ? 0 : STRIPE_KEY_BYTES);
  const codec = await codecOf(core, shape, id, key);
  for (const chunk of range(0, shape.chunkCount)) {
    const span = shape.spans(chunk);
    const pieces = packs.map((pack) => viewOf(pack, span));
    await codec.encode(chunk, viewOf(plain, shape.chunk(chunk)), pieces);
  }
  if (keyHolder === 'catalog') identity.key = toHex(key);
  const extras =
    keyHolder === 'packs'
      ? keySharingOf(core, identity).share(key)
      : packs.map(() => new Uint8Array(0));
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
  const codec = await codecOf(core, shape, stripe.id, key);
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
    : new Uint8Array(0);
}

function codecOf(core: Core, shape: StripeShape, id: string, key: Bytes): Promise<ChunkCodec> {
  const { k, r, z } = shape.coding;
  const associatedData = concatBytes(fromHex(id), Uint8Array.of(shape.scheme.code, k, r, z));
  return shape.scheme.codec(core, { k, r, z }, { key, associatedData });
}

function keySharingOf(core: Core, coding: Coding): KeySharing {
  return new KeySharing(core, coding.k, pieceCount(coding));
}
