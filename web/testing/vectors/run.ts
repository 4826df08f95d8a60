// Runs in Node and in browsers.

import type { Core } from '../../engine/core/core.ts';
import { StrewError } from '../../engine/errors.ts';
import { decodeStripe, isHeadOf, type PackPart, rebuildPacks } from '../../engine/schemes/packs.ts';
import { StripeShape } from '../../engine/schemes/stripe-shape.ts';
import { type Bytes, fromHex, toHex } from '../../engine/util/bytes.ts';
import { at } from '../../engine/util/lists.ts';
import type { Read, Stage, Vector } from './vector.ts';

/** For each check of a vector, by name: the bytes that came out, or the stage that refused. */
export type Outcomes = Record<string, string>;

export function expectedOutcomes(vector: Vector): Outcomes {
  const reads = vector.reads.map(({ name, range, failsAt }) => [
    name,
    failsAt ?? toHex(fromHex(vector.lastChunk).subarray(range?.from, range?.to)),
  ]);
  const rebuilds = rebuildable(vector).map((index) => {
    const { head, metadataSpan = '', lastSpan } = at(vector.packs, index);
    return [`rebuilding pack ${index}`, head + metadataSpan + lastSpan];
  });
  return Object.fromEntries([...reads, ...rebuilds]);
}

export async function runVector(core: Core, vector: Vector): Promise<Outcomes> {
  const outcomes: Outcomes = {};
  for (const read of vector.reads) outcomes[read.name] = await runRead(core, vector, read);
  for (const lost of rebuildable(vector)) {
    const packs = [...vector.packs.keys()].filter((index) => index !== lost);
    const rebuilt = await rebuildPacks(core, vector.stripe, partsOf(vector, { packs }), [lost]);
    outcomes[`rebuilding pack ${lost}`] = rebuilt.map(toHex).join();
  }
  return outcomes;
}

/** Only a stripe of one chunk of data has its packs here whole. */
function rebuildable({ stripe, packs }: Vector): number[] {
  const { chunkCount, metadataChunks } = new StripeShape(stripe, stripe.length);
  return chunkCount - metadataChunks === 1 ? [...packs.keys()] : [];
}

async function runRead(core: Core, vector: Vector, read: Read): Promise<string> {
  const { stripe } = vector;
  const chunkBytes = vector.lastChunk.length / 2;
  const { from, to } = read.range ?? { from: 0, to: chunkBytes };
  const parts = partsOf(vector, read);
  const target: Bytes = new Uint8Array(to - from);
  try {
    const offset = stripe.length - chunkBytes + from;
    const { decoded, badSpans } = await decodeStripe(core, stripe, parts, offset, target);
    if (decoded) return toHex(target);
    const bad = badSpans[0] && at(parts, badSpans[0].part);
    if (!bad) return 'too-few-pieces' satisfies Stage;
    return ((await isHeadOf(stripe, bad.index, bad.head)) ? 'span' : 'head') satisfies Stage;
  } catch (error) {
    const isDamage = error instanceof StrewError && error.code === 'damaged';
    const stage = isDamage && /its (tag|canary|fingerprint) is wrong/.exec(error.message)?.[1];
    if (stage) return stage;
    throw error;
  }
}

function partsOf(
  vector: Vector,
  { packs, heads = [], damage }: Pick<Read, 'packs' | 'heads' | 'damage'>,
): PackPart[] {
  const endChunk = new StripeShape(vector.stripe, vector.stripe.length).chunkCount;
  return [...packs, ...heads].flatMap((index, position) => {
    const { head, metadataSpan, lastSpan } = {
      ...at(vector.packs, index),
      ...(position === 0 && damage),
    };
    const hasSpan = position < packs.length;
    const firstChunk = hasSpan ? endChunk - 1 : endChunk;
    const spans = fromHex(hasSpan ? lastSpan : '');
    const part = { index, head: fromHex(head), firstChunk, endChunk, spans };
    if (!metadataSpan) return [part];
    return [part, { ...part, firstChunk: 0, endChunk: 1, spans: fromHex(metadataSpan) }];
  });
}
