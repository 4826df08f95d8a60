import type { Bytes } from '../util/bytes.ts';
import type { TransferContext } from './context.ts';
import type { Zoning } from './placement.ts';
import { RetryPolicy } from './retry-policy.ts';
import type { FileSource } from './source.ts';
import type { Stripe } from './stripe.ts';
import type { StripeSender } from './stripe-sender.ts';
import { type PipelineSettings, UploadPipeline } from './upload-pipeline.ts';

type Settings = Pick<PipelineSettings, 'coding' | 'threshold' | 'signal'> &
  Partial<Pick<PipelineSettings, 'retryPolicy' | 'skipped'>> & {
    zoning?: Zoning | undefined;
    /** Makes the bytes one stripe of these chunks, and takes their buffer. */
    chunks?: number[] | undefined;
  };

/** Stores the bytes in stripes of their own, and gives those once no pack is on its way. */
export async function storeBytes(
  context: TransferContext,
  bytes: Bytes,
  { retryPolicy = new RetryPolicy(false), zoning, chunks, ...settings }: Settings,
): Promise<Stripe[]> {
  const source: FileSource = {
    type: 'file',
    path: '',
    size: bytes.length,
    modified: 0,
    read: async (offset, target) => target.set(bytes.subarray(offset, offset + target.length)),
  };
  const pipeline = new UploadPipeline(context, { ...settings, retryPolicy });
  const senders: StripeSender[] = [];
  const sendings = chunks
    ? pipeline.send(
        () => [{ length: bytes.length, parts: [], filled: { plain: bytes, chunks } }].values(),
        { zoning },
      )
    : pipeline.run([source], { zoning });
  try {
    for await (const { sender } of sendings) senders.push(sender);
  } finally {
    await pipeline.settled();
  }
  return senders.map(({ stripe }) => stripe);
}
