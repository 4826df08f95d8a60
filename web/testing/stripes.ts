import { createCipheriv, createHash } from 'node:crypto';
import fc from 'fast-check';
import type { Core } from '../engine/core/core.ts';
import {
  decodeStripe,
  type EncodedStripe,
  encodeStripe,
  type PackPart,
} from '../engine/schemes/packs.ts';
import type { Coding, SchemeId } from '../engine/schemes/registry.ts';
import { pieceCount, type Scheme } from '../engine/schemes/scheme.ts';
import type { EncodingPlan } from '../engine/schemes/stripe-codec.ts';
import { DATA_PIECE_BYTES, StripeShape } from '../engine/schemes/stripe-shape.ts';
import { type Bytes, concatBytes, randomBytes, toHex } from '../engine/util/bytes.ts';
import { at, range } from '../engine/util/lists.ts';
import { primitives } from '../engine/util/primitives.ts';

export const SEED = 2026;

/** The same bytes for the same seed, so that a failure can be repeated. */
export function noise(length: number, seed = SEED): Bytes {
  const key = createHash('sha256').update(String(seed)).digest();
  const keystream = createCipheriv('aes-256-ctr', key, new Uint8Array(16));
  return new Uint8Array(keystream.update(new Uint8Array(length)));
}

/** Far quicker than `toEqual` on megabytes, and without its enormous report. */
export function isSame(a: Uint8Array | undefined, b: Uint8Array): boolean {
  return a !== undefined && Buffer.compare(a, b) === 0;
}

export function flipBit(bytes: Bytes, bit: number): Bytes {
  const changed = bytes.slice();
  changed[bit >> 3] = at(bytes, bit >> 3) ^ (1 << (bit & 7));
  return changed;
}

/** `z` counts only for secret sharing. */
export function codingOf(scheme: Scheme<SchemeId>, k: number, r: number, z: number): Coding {
  return { scheme: scheme.id, k, r, z: scheme.family === 'secret-sharing' ? z : 0 };
}

export function anySmallCoding(scheme: Scheme<SchemeId>): fc.Arbitrary<Coding> {
  return fc
    .tuple(fc.integer({ min: scheme.leastK, max: 6 }), fc.nat(3), fc.integer({ min: 1, max: 3 }))
    .map((layout) => codingOf(scheme, ...layout));
}

/** Mostly short, and now and then a few chunks. */
export function anyLength({ k }: Coding): fc.Arbitrary<number> {
  const chunkBytes = k * DATA_PIECE_BYTES;
  return fc.oneof(
    { arbitrary: fc.integer({ min: 1, max: 400 }), weight: 2 },
    fc.integer({ min: chunkBytes, max: 3 * chunkBytes }),
  );
}

/** A stripe of noise, encoded. */
export class TestStripe {
  readonly plain: Bytes;
  readonly packs: Bytes[];
  readonly stripe: EncodedStripe;
  readonly shape: StripeShape;
  readonly indexes: number[];
  readonly #core: Core;

  private constructor(core: Core, plain: Bytes, packs: Bytes[], stripe: EncodedStripe) {
    this.#core = core;
    this.plain = plain;
    this.packs = packs;
    this.stripe = stripe;
    this.shape = new StripeShape(stripe, stripe.length);
    this.indexes = range(0, packs.length);
  }

  static encode(core: Core, plan: EncodingPlan, length: number): Promise<TestStripe> {
    return TestStripe.#encode(core, plan, noise(length));
  }

  /** These chunks and the list of their fingerprints, by default in a zone of their own. */
  static async encodeChunks(
    core: Core,
    coding: Coding,
    chunks: readonly Bytes[],
    zoneKey = randomBytes(32),
  ): Promise<TestStripe> {
    const fingerprintOf = await primitives.hmacSha256(zoneKey);
    const list = concatBytes(...(await Promise.all(chunks.map((it) => fingerprintOf(it)))));
    const lengths = [...chunks, list].map(({ length }) => length);
    const plan = { ...coding, zoneKey: toHex(zoneKey), chunks: lengths };
    return TestStripe.#encode(core, plan, concatBytes(...chunks, list));
  }

  static async #encode(core: Core, coding: EncodingPlan, plain: Bytes): Promise<TestStripe> {
    const { packBytes } = new StripeShape(coding, plain.length);
    // Never blank, like the buffers that an upload reuses.
    const packs = range(0, pieceCount(coding)).map(() => new Uint8Array(packBytes).fill(0xa5));
    return new TestStripe(core, plain, packs, await encodeStripe(core, coding, plain, packs));
  }

  /** The head of a pack and some of its spans, by default all. */
  part(index: number, firstChunk = 0, endChunk = this.shape.chunkCount): PackPart {
    const pack = at(this.packs, index);
    const { offset, length } = this.shape.spans(firstChunk, endChunk);
    const head = pack.subarray(0, this.shape.headBytes);
    return { index, head, firstChunk, endChunk, spans: pack.subarray(offset, offset + length) };
  }

  parts(indexes: readonly number[]): PackPart[] {
    return indexes.map((index) => this.part(index));
  }

  /** Undefined when the parts are not enough. */
  async read(
    parts: PackPart[],
    offset = 0,
    length = this.plain.length,
  ): Promise<Bytes | undefined> {
    const target = new Uint8Array(length).fill(0x5a);
    const { decoded } = await decodeStripe(this.#core, this.stripe, parts, offset, target);
    return decoded ? target : undefined;
  }

  async decodesFrom(indexes: readonly number[]): Promise<boolean> {
    return isSame(await this.read(this.parts(indexes)), this.plain);
  }
}
