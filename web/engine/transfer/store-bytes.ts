import type { Coding } from '../schemes/index.ts';
import type { Bytes } from '../util/index.ts';
import type { TransferContext } from './context.ts';
import type { Zoning } from './placement.ts';
import { RetryPolicy } from './retry-policy.ts';
import type { FileSource } from './source.ts';
import type { Stripe } from './stripe.ts';
import type { FilledStripe } from './stripe-plan.ts';
import { UploadPipeline } from './upload-pipeline.ts';

interface StoreSettings {
  coding: Coding;
  /** How many packs make a stripe stored. */
  threshold: number;
  signal: AbortSignal;
  retryPolicy?: RetryPolicy | undefined;
  /** The ids of providers that are to get no packs. */
  skipped?: ReadonlySet<string> | undefined;
  zoning?: Zoning | undefined;
  /** zstd's level. */
  compression?: boolean | undefined;
}

/**
 * Stores the bytes in stripes of their own, and gives those once no pack is on its way. It takes the
 * buffer of a filled stripe.
 */
export async function storeBytes(
  context: TransferContext,
  data: Bytes | FilledStripe,
  { coding, threshold, signal, retryPolicy, skipped, zoning, compression }: StoreSettings,
): Promise<Stripe[]> {
  const [bytes, filled] = 'plain' in data ? [data.plain, data] : [data];
  const source: FileSource = {
    type: 'file',
    path: '',
    size: bytes.length,
    modified: 0,
    read: async (offset, target) => target.set(bytes.subarray(offset, offset + target.length)),
  };
  const settled = new Map<string, Stripe>();
  const pipeline = new UploadPipeline(context, {
    coding,
    controls: { threshold, skipped },
    retryPolicy: retryPolicy ?? new RetryPolicy(false),
    signal,
    emit(event) {
      if (event.type === 'stripe-settled') settled.set(event.stripe.id, event.stripe);
    },
  });
  const stripes: Stripe[] = [];
  const options = { zoning, compression };
  const sendings = filled
    ? pipeline.send(() => [{ length: bytes.length, parts: [], filled }].values(), options)
    : pipeline.run([source], options);
  try {
    for await (const { stripe } of sendings) stripes.push(stripe);
  } finally {
    await pipeline.settled();
  }
  return stripes.map((stripe) => settled.get(stripe.id) ?? stripe);
}
