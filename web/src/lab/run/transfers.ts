import { Roster } from '../../engine/providers/roster.ts';
import { TrackedProvider } from '../../engine/providers/tracked.ts';
import type { Coding } from '../../engine/schemes/registry.ts';
import { pieceCount } from '../../engine/schemes/scheme.ts';
import { TransferContext } from '../../engine/transfer/context.ts';
import { downloadExtents } from '../../engine/transfer/download-pipeline.ts';
import { Patience } from '../../engine/transfer/patience.ts';
import type { ReadMode } from '../../engine/transfer/read-plan.ts';
import type { FileSource } from '../../engine/transfer/source.ts';
import type { Extent, Stripe } from '../../engine/transfer/stripe.ts';
import { UploadPipeline } from '../../engine/transfer/upload-pipeline.ts';
import type { Bytes } from '../../engine/util/bytes.ts';
import { sum } from '../../engine/util/lists.ts';
import type { Crew } from './crew.ts';
import type { Route } from './route.ts';

/** The drive's own pipelines on the first n providers, with data from memory and no catalog. */
export class Transfers {
  readonly context: TransferContext;
  /** Bytes of packs, sent and received. */
  wireBytes = 0;
  readonly #coding: Coding;
  readonly #signal: AbortSignal;

  constructor(route: Route, crew: Crew, coding: Coding, signal: AbortSignal) {
    const providers = route.slice(0, pieceCount(coding)).map(({ provider, label }, index) => {
      const tracked = new TrackedProvider(provider, label, { signal });
      tracked.id = String(index);
      return tracked;
    });
    const ids = providers.map((_, index) => String(index));
    const roster = new Roster(ids, providers, async ({ id }) => id);
    this.context = new TransferContext(roster, crew.pool, () => {});
    this.#coding = coding;
    this.#signal = signal;
  }

  /** Resolves once all n packs of every stripe are stored. Each stripe begins as `pattern` does. */
  async write(pattern: Bytes, size: number): Promise<Stripe[]> {
    const file: FileSource = {
      type: 'file',
      path: 'lab',
      size,
      modified: 0,
      read: async (_offset, target) => target.set(pattern.subarray(0, target.length)),
    };
    const pipeline = new UploadPipeline(this.context, {
      coding: this.#coding,
      threshold: pieceCount(this.#coding),
      keepAllPacks: true,
      patience: new Patience(false),
      signal: this.#signal,
    });
    const stripes: Stripe[] = [];
    try {
      for await (const { sender } of pipeline.run([file])) stripes.push(sender.stripe);
    } finally {
      await pipeline.settled();
    }
    this.wireBytes += sum(pipeline.sentBytes.values());
    return stripes;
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
