import type { Core } from '../core/index.ts';
import { StrewError } from '../errors.ts';
import { decodePackHead, encodePackHead, hashOf } from '../format/index.ts';
import { at, type Bytes, equalBytes, getOrAdd, primitives, range } from '../util/index.ts';
import {
  decodePieces,
  type EncodingPlan,
  encodePieces,
  type PieceSource,
  rebuildPieces,
  type StripeIdentity,
  viewOf,
} from './stripe-codec.ts';
import { StripeShape } from './stripe-shape.ts';

// A stripe's data to and from whole packs. No piece is decoded before its hash has matched.

export interface EncodedStripe extends StripeIdentity {
  /** The hashes that name its n packs. */
  packs: readonly { hash: string }[];
}

/** What was fetched of one pack, none of it trusted yet. */
export interface PackPart {
  index: number;
  head: Bytes;
  /** `spans` should hold the pieces of the chunks from `firstChunk` up to `endChunk`. */
  firstChunk: number;
  endChunk: number;
  spans: Bytes;
}

export interface BadSpan {
  /** A position in the list of parts. */
  part: number;
  chunk: number;
}

/** Overwrites the n `packs`, each of the stripe's `packBytes`. */
export async function encodeStripe(
  core: Core,
  plan: EncodingPlan,
  plain: Bytes,
  packs: readonly Bytes[],
): Promise<EncodedStripe> {
  const { identity, extras } = await encodePieces(core, plan, plain, packs);
  const names: { hash: string }[] = [];
  for (const [index, pack] of packs.entries()) {
    names.push({ hash: await writeHead(identity, index, at(extras, index), pack) });
  }
  return { ...identity, packs: names };
}

/** Whether `isEncodingOf` can tell: it takes the key, and a scheme that adds nothing random. */
export function isRepeatable(stripe: StripeIdentity): boolean {
  return stripe.key !== undefined;
}

/** Whether the stripe holds exactly `plain`. It needs no pack, since their names commit to it. */
export async function isEncodingOf(
  core: Core,
  stripe: EncodedStripe,
  plain: Bytes,
  scratch: readonly Bytes[],
): Promise<boolean> {
  try {
    const { extras } = await encodePieces(core, stripe, plain, scratch, stripe);
    for (const index of range(0, stripe.k)) {
      const hash = await writeHead(stripe, index, at(extras, index), at(scratch, index));
      if (hash !== at(stripe.packs, index).hash) return false;
    }
    return true;
  } finally {
    // If the data differs, these bytes beside the stored ones would give both away.
    for (const pack of scratch) pack.fill(0);
  }
}

/** Fills `target` from `offset` on, unless bad spans leave some chunk short of pieces. */
export async function decodeStripe(
  core: Core,
  stripe: EncodedStripe,
  parts: readonly PackPart[],
  offset: number,
  target: Bytes,
): Promise<{ decoded: boolean; badSpans: BadSpan[] }> {
  const { source, badSpans } = await verify(stripe, parts);
  const decoded = isEnough(stripe, source, offset, target.length);
  if (decoded) await decodePieces(core, stripe, source, offset, target);
  return { decoded, badSpans };
}

export async function findBadSpans(
  stripe: EncodedStripe,
  parts: readonly PackPart[],
): Promise<BadSpan[]> {
  return (await verify(stripe, parts)).badSpans;
}

/** The lost packs `indexes`, byte for byte, from n − r others. */
export async function rebuildPacks(
  core: Core,
  stripe: EncodedStripe,
  parts: readonly PackPart[],
  indexes: readonly number[],
): Promise<Bytes[]> {
  const { source } = await verify(stripe, parts);
  if (!isEnough(stripe, source, 0, stripe.length)) {
    throw new StrewError('damaged', 'Too few sound packs are left to rebuild another.');
  }
  const packs: Bytes[] = [];
  for (const index of indexes) {
    const pack = new Uint8Array(new StripeShape(stripe, stripe.length).packBytes);
    const extra = rebuildPieces(core, stripe, source, index, pack);
    if ((await writeHead(stripe, index, extra, pack)) !== at(stripe.packs, index).hash) {
      throw new StrewError('damaged', `The rebuilt pack ${index} does not match its name.`);
    }
    packs.push(pack);
  }
  return packs;
}

export async function isHeadOf(
  stripe: EncodedStripe,
  index: number,
  head: Bytes,
): Promise<boolean> {
  return (await hashOf(head)) === stripe.packs[index]?.hash;
}

/** Returns the hash that names the pack. */
async function writeHead(
  stripe: StripeIdentity,
  index: number,
  extra: Bytes,
  pack: Bytes,
): Promise<string> {
  const shape = new StripeShape(stripe, stripe.length);
  const spans = await mapSpans(range(0, shape.chunkCount), async (chunk) => {
    const piece = viewOf(pack, shape.spans(chunk));
    return { length: piece.length, sha256: await primitives.sha256(piece) };
  });
  const { id: stripeId, k, r, z } = stripe;
  const schemeCode = shape.scheme.code;
  const head = encodePackHead({ schemeCode, k, r, z, index, stripeId, extra, spans });
  pack.set(head);
  return hashOf(head);
}

async function verify(
  stripe: EncodedStripe,
  parts: readonly PackPart[],
): Promise<{ source: PieceSource; badSpans: BadSpan[] }> {
  const shape = new StripeShape(stripe, stripe.length);
  const extras: Bytes[] = [];
  const sound = new Map<number, Bytes[]>();
  const badSpans: BadSpan[] = [];
  for (const [part, { index, head: headBytes, firstChunk, endChunk, spans }] of parts.entries()) {
    const head = (await isHeadOf(stripe, index, headBytes)) ? decodePackHead(headBytes) : undefined;
    if (head) extras[index] = head.extra;
    const start = shape.spans(firstChunk, endChunk).offset;
    await mapSpans(range(firstChunk, endChunk), async (chunk) => {
      const { offset, length } = shape.spans(chunk);
      const piece = viewOf(spans, { offset: offset - start, length });
      const expected = head?.spans[chunk]?.sha256;
      if (
        expected &&
        piece.length === length &&
        equalBytes(await primitives.sha256(piece), expected)
      ) {
        getOrAdd(sound, chunk, () => [])[index] = piece;
      } else {
        badSpans.push({ part, chunk });
      }
    });
  }
  return { source: { extras, piecesOf: (chunk) => sound.get(chunk) ?? [] }, badSpans };
}

function isEnough(
  stripe: StripeIdentity,
  { extras, piecesOf }: PieceSource,
  offset: number,
  length: number,
): boolean {
  const shape = new StripeShape(stripe, stripe.length);
  const hasKey = shape.scheme.keyHolder !== 'packs' || extras.filter(Boolean).length >= stripe.k;
  return (
    hasKey &&
    shape
      .partsOf({ offset, length })
      .every((part) => shape.canDecode(part, (index) => piecesOf(part.chunk)[index] !== undefined))
  );
}

/** WebCrypto copies what it is given, so a few spans at a time keep those copies in the cache. */
const SPANS_AT_ONCE = 8;

async function mapSpans<Result>(
  chunks: readonly number[],
  task: (chunk: number) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let first = 0; first < chunks.length; first += SPANS_AT_ONCE) {
    results.push(...(await Promise.all(chunks.slice(first, first + SPANS_AT_ONCE).map(task))));
  }
  return results;
}
