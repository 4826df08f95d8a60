import { cutsChunks } from '../../engine/dedup/index.ts';
import { SHARED_BLOCK_BYTES } from '../../engine/format/index.ts';
import { ProviderSet } from '../../engine/providers/index.ts';
import type { Coding } from '../../engine/schemes/index.ts';
import {
  FINGERPRINT_BYTES,
  MAX_LISTED_CHUNKS,
  pieceCount,
  StripeShape,
} from '../../engine/schemes/index.ts';
import type {
  Extent,
  FileSource,
  ReadMode,
  Stripe,
  StripePlan,
} from '../../engine/transfer/index.ts';
import {
  downloadExtents,
  moveScanJob,
  RetryPolicy,
  TransferContext,
  UploadPipeline,
} from '../../engine/transfer/index.ts';
import { type Bytes, randomBytes, toHex } from '../../engine/util/index.ts';
import { isCutByContent, SAMPLE_ZONE } from '../measure/sample-stripe.ts';
import type { Route } from './route.ts';
import type { DeviceWorkers } from './workers.ts';

/** All of a stripe but its list of fingerprints. */
export function dataOf(stripe: Stripe): Extent {
  return { stripe: stripe.id, offset: 0, length: new StripeShape(stripe, stripe.length).fileBytes };
}

/** The drive's own pipelines on the first n providers, with data from memory and no catalog. */
export class Transfers {
  readonly context: TransferContext;
  /** Bytes of packs, sent and received. */
  wireBytes = 0;
  readonly #coding: Coding;
  readonly #signal: AbortSignal;

  constructor(route: Route, pool: DeviceWorkers, coding: Coding, signal: AbortSignal) {
    const providerSet = ProviderSet.numbered(route.slice(0, pieceCount(coding)), { signal });
    this.context = new TransferContext(providerSet, pool.coders, () => {});
    this.#coding = coding;
    this.#signal = signal;
  }

  /** Resolves once all n packs of every stripe are stored. Each stripe begins as `pattern` does. */
  write(pattern: Bytes, size: number): Promise<Stripe[]> {
    return this.#write(size, pattern.length, (target) => {
      target.set(pattern.subarray(0, target.length));
    });
  }

  /** The same with a mark in every block, so that no node can keep two stripes as one. */
  writeNew(pattern: Bytes, size: number): Promise<Stripe[]> {
    return this.#write(size, pattern.length, (target) => {
      target.set(pattern.subarray(0, target.length));
      const mark = randomBytes(8);
      for (let offset = 0; offset + mark.length <= target.length; offset += SHARED_BLOCK_BYTES) {
        target.set(mark, offset);
      }
    });
  }

  async #write(
    size: number,
    stripeBytes: number,
    fill: (target: Bytes) => void,
  ): Promise<Stripe[]> {
    const file: FileSource = {
      type: 'file',
      path: 'lab',
      size,
      modified: 0,
      read: async (_offset, target) => fill(target),
    };
    let wireBytes = 0;
    const pipeline = new UploadPipeline(this.context, {
      coding: this.#coding,
      controls: { threshold: pieceCount(this.#coding) },
      emit: (event) => {
        if (event.type === 'pack-progress') wireBytes += event.bytes;
      },
      retryPolicy: new RetryPolicy(false),
      signal: this.#signal,
    });
    const stripes: Stripe[] = [];
    const zoning = {
      zoneKey: toHex(SAMPLE_ZONE.zoneKey),
      key: undefined,
      members: this.context.providerSet.ids,
    };
    const options = isCutByContent(this.#coding) ? { zoning } : {};
    const sent = cutsChunks(this.#coding)
      ? pipeline.send((signal) => this.#cut(file, stripeBytes, signal), options)
      : pipeline.run([file]);
    try {
      for await (const { stripe } of sent) stripes.push(stripe);
    } finally {
      await pipeline.settled();
    }
    this.wireBytes += wireBytes;
    return stripes;
  }

  /** Cuts and fingerprints a stripe at a time, as for a vault that holds none of the chunks. */
  async *#cut(
    file: FileSource,
    stripeBytes: number,
    signal: AbortSignal,
  ): AsyncGenerator<StripePlan> {
    const { buffers, pacer } = this.context;
    const listBytes = isCutByContent(this.#coding) ? MAX_LISTED_CHUNKS * FINGERPRINT_BYTES : 0;
    for (let offset = 0; offset < file.size; offset += stripeBytes) {
      const length = Math.min(stripeBytes, file.size - offset);
      const data = buffers.take(length + listBytes);
      await file.read(offset, data.subarray(0, length));
      const job = { ...SAMPLE_ZONE, data, segments: [{ length, isOpen: false }] };
      const scan = await pacer.run('fingerprint', length, signal, (coder) =>
        coder.scan(moveScanJob(job)),
      );
      if (listBytes === 0) {
        yield { length, parts: [], filled: { plain: scan.data } };
        continue;
      }
      const plain = scan.data.subarray(0, length + scan.fingerprints.length);
      plain.set(scan.fingerprints, length);
      const chunks = [...scan.lengths.flat(), scan.fingerprints.length];
      yield { length: plain.length, parts: [], filled: { plain, chunks } };
    }
  }

  /** Gives the bytes of each of `extents` to `take`, which may not keep them. */
  async read(
    stripes: readonly Stripe[],
    extents: readonly Extent[],
    mode: ReadMode,
    take: (bytes: Bytes) => void,
  ): Promise<void> {
    const byId = new Map(stripes.map((stripe) => [stripe.id, stripe]));
    const onReceived = (_provider: string, bytes: number): void => {
      this.wireBytes += bytes;
    };
    const options = { mode, signal: this.#signal, onReceived, reuseBuffers: true };
    const findStripe = async (id: string): Promise<Stripe> => byId.get(id) as Stripe;
    for await (const bytes of downloadExtents(this.context, extents, findStripe, options))
      take(bytes);
  }
}
