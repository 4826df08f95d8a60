import { StrewError } from '../errors.ts';
import { isRepeatable, pieceCount, StripeShape } from '../schemes/index.ts';
import { type Bytes, equalBytes, range, sum } from '../util/index.ts';
import { moveEncodeJob } from './coder.ts';
import type { TransferContext } from './context.ts';
import { readExtents, wholeOf } from './download-pipeline.ts';
import type { Stripe } from './stripe.ts';
import { type FilePart, readParts } from './stripe-plan.ts';

/**
 * The parts whose files still have the bytes that the stripe holds for them. No two may overlap.
 * Where it can, it encodes them again and compares the packs' names, and so fetches nothing.
 */
export async function unchangedParts(
  context: TransferContext,
  stripe: Stripe,
  parts: readonly FilePart[],
  signal: AbortSignal,
): Promise<readonly FilePart[]> {
  const shape = new StripeShape(stripe, stripe.length);
  const fillsStripe = sum(parts.map((part) => shape.widen(part).length)) === stripe.length;
  if (fillsStripe && isRepeatable(stripe)) {
    if (await encodesAlike(context, stripe, parts, signal)) return parts;
    if (parts.length === 1) return [];
  }
  const stored = await readExtents(context, wholeOf([stripe]), async () => stripe, {
    signal,
  }).catch((error) => {
    if (!(error instanceof StrewError)) throw error;
  });
  if (!stored) return [];
  // Not before the read: that takes from the same budget, and the two could wait for each other.
  return context.memory.run(2 * stripe.length, signal, async () => {
    const plain = context.buffers.take(stripe.length);
    const unchanged = (await readable(parts, plain, signal)).filter(({ offset, length }) =>
      equalBytes(plain.subarray(offset, offset + length), stored.subarray(offset, offset + length)),
    );
    context.buffers.give(plain);
    return unchanged;
  });
}

function encodesAlike(
  { memory, buffers, coders }: TransferContext,
  stripe: Stripe,
  parts: readonly FilePart[],
  signal: AbortSignal,
): Promise<boolean> {
  const { packBytes, storedBytes } = new StripeShape(stripe, stripe.length);
  return memory.run(stripe.length + storedBytes, signal, async () => {
    const plain = buffers.take(stripe.length);
    if ((await readable(parts, plain, signal)).length < parts.length) {
      buffers.give(plain);
      return false;
    }
    const result = await coders.run(signal, (coder) => {
      const packs = range(0, pieceCount(stripe)).map(() => buffers.take(packBytes));
      return coder.compare(moveEncodeJob({ coding: stripe, plain, packs }));
    });
    for (const buffer of [result.plain, ...result.packs]) buffers.give(buffer);
    return result.isSame;
  });
}

/** Reads the parts into `plain`, and gives those that it could. */
async function readable(
  parts: readonly FilePart[],
  plain: Bytes,
  signal: AbortSignal,
): Promise<FilePart[]> {
  const failed = new Set<FilePart>();
  await readParts(parts, plain, signal, (part) => failed.add(part));
  return parts.filter((part) => !failed.has(part));
}
