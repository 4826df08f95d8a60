import { ChunkIndex } from '../dedup/chunk-index.ts';
import { Deduplicator } from '../dedup/deduplicator.ts';
import type { ZoneInUse } from '../dedup/zones.ts';
import type { ByteRange } from '../format/pack.ts';
import type { VaultParts } from '../parts.ts';
import type { Chunking } from '../schemes/chunking.ts';
import { type Coding, schemeById } from '../schemes/registry.ts';
import type { FileSource } from '../transfer/source.ts';
import type { Stripe } from '../transfer/stripe.ts';
import type { FilePart } from '../transfer/stripe-plan.ts';
import type { SentStripe, UploadPipeline } from '../transfer/upload-pipeline.ts';
import { withLulls } from '../util/async.ts';
import type { PendingUpload } from './pending.ts';
import type { UploadRecorder } from './recorder.ts';
import { adoptFinished, reuseFinished } from './resume.ts';

/** With no further stripe for this long, those that wait to share a note get theirs. */
const LULL_MS = 500;

/** How an upload's bytes have got into the vault so far. The last three add up to the first. */
export interface ByteCounts {
  sentBytes: number;
  /** Those that really had to be sent. */
  newBytes: number;
  /** Those whose chunks the vault held already, or that came twice in this upload. */
  duplicateBytes: number;
  /** Those that an earlier, interrupted upload had dealt with. */
  reusedBytes: number;
}

export interface DispatcherParts {
  vault: VaultParts;
  pipeline: UploadPipeline;
  recorder: UploadRecorder;
  coding: Coding;
  chunking: Chunking | undefined;
  signal: AbortSignal;
}

/** Gets the bytes of an upload's drafts into stripes: ones that the vault has, or else new ones. */
export class Dispatcher {
  /** Set before anything is sent, for a deduplicating scheme. */
  zone: ZoneInUse | undefined;
  readonly #parts: DispatcherParts;
  readonly #cutsChunks: boolean;
  #deduplicator: Deduplicator | undefined;
  /** The stripes that interrupted uploads of these paths relied on. */
  #resumed: ReadonlySet<string> = new Set();
  /** What to add to the pipeline's count, which has stripes that were given up and lacks reused ones. */
  #before = { sentBytes: 0, newBytes: 0 };
  #recordedNewBytes = 0;
  #reusedBytes = 0;

  constructor(parts: DispatcherParts) {
    this.#parts = parts;
    this.#cutsChunks = schemeById(parts.coding.scheme).deduplication === 'chunks';
  }

  counts(totalBytes: number): ByteCounts {
    const { dataBytesSent } = this.#parts.pipeline;
    const skippedBytes = this.#deduplicator?.skippedBytes ?? 0;
    const sentBytes = Math.min(totalBytes, this.#before.sentBytes + dataBytesSent + skippedBytes);
    const reusedBytes = Math.min(sentBytes, this.#reusedBytes);
    const rest = sentBytes - reusedBytes;
    const newBytes = this.#cutsChunks
      ? Math.min(rest, this.#before.newBytes + dataBytesSent)
      : rest;
    return { sentBytes, newBytes, duplicateBytes: rest - newBytes, reusedBytes };
  }

  async resume(uploads: readonly PendingUpload[]): Promise<void> {
    const { vault, pipeline, recorder, coding, signal } = this.#parts;
    const { catalog, context } = vault;
    // The index finds their chunks, with no need to compare anything.
    if (this.#cutsChunks) {
      this.#resumed = await adoptFinished(catalog, uploads, recorder.drafts);
      return;
    }
    const onReused = (stripe: Stripe, bytes: number): void => {
      recorder.placements.countResumed(stripe);
      recorder.placedBytes += bytes;
      this.#reusedBytes += bytes;
      this.#before.sentBytes += bytes;
    };
    const resumption = {
      catalog,
      context,
      coding,
      threshold: pipeline.threshold,
      signal,
      onReused,
    };
    await reuseFinished(resumption, uploads, recorder.drafts);
  }

  /** Sends whatever the drafts lack. */
  async send(stop: AbortSignal): Promise<void> {
    const { vault, pipeline, recorder, signal } = this.#parts;
    const gaps = new Map([...recorder.drafts].map(([file, draft]) => [file, draft.gaps]));
    const files = [...gaps.keys()];
    const rangesOf = (file: FileSource): ByteRange[] => gaps.get(file) ?? [];
    const options = { rangesOf, stop, zoning: this.zone };
    this.#recount();
    try {
      const deduplicator = await this.#startDeduplicator(stop);
      this.#deduplicator = deduplicator;
      const sendings = deduplicator
        ? pipeline.send((loop) => deduplicator.stripes(files, rangesOf, loop), options)
        : pipeline.run(files, options);
      for await (const sent of withLulls(sendings, LULL_MS, () => recorder.noteStripes())) {
        const record = (): Promise<void> => this.#record(sent);
        await (deduplicator ? deduplicator.land(sent, record) : record());
        await vault.snapshots.makeIfDue(signal, true);
      }
    } finally {
      this.#deduplicator = undefined;
      this.#recount();
      // A paused upload may never go on in this tab.
      if (stop.aborted && !signal.aborted) await recorder.noteStripes();
    }
  }

  #record(sent: SentStripe): Promise<void> {
    const { pipeline, recorder } = this.#parts;
    for (const { file } of sent.parts) if (pipeline.unreadable.has(file)) recorder.drop(file);
    this.#recordedNewBytes += sent.dataBytes;
    return recorder.addStripe(sent);
  }

  #recount(): void {
    const { pipeline, recorder } = this.#parts;
    for (const file of pipeline.unreadable.keys()) recorder.drop(file);
    const { dataBytesSent } = pipeline;
    this.#before = {
      sentBytes: recorder.placedBytes - dataBytesSent,
      newBytes: this.#recordedNewBytes - dataBytesSent,
    };
  }

  async #startDeduplicator(signal: AbortSignal): Promise<Deduplicator | undefined> {
    const { vault, pipeline, recorder, coding } = this.#parts;
    const { zone } = this;
    if (!zone || !this.#cutsChunks) return undefined;
    const index = new ChunkIndex(vault, zone);
    await index.catchUp(signal);
    const onHeld = (stripe: Stripe, part: FilePart): void => {
      if (this.#resumed.has(stripe.id)) {
        recorder.placements.countResumed(stripe);
        this.#reusedBytes += part.length;
      }
      recorder.addHeld(stripe, part);
    };
    return new Deduplicator({
      context: vault.context,
      tuning: vault.catalog.tuning,
      zoneKey: zone.zoneKey,
      chunking: this.#parts.chunking ?? zone.chunking,
      pipeline,
      index,
      coding,
      onHeld,
    });
  }
}
