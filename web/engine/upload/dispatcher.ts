import type { Catalog, SnapshotMaker } from '../catalog/index.ts';
import type { ZoneInUse } from '../dedup/index.ts';
import { ChunkIndex, type ChunkIndexParts, Deduplicator } from '../dedup/index.ts';
import type { ByteRange } from '../format/index.ts';
import type { Chunking } from '../schemes/index.ts';
import { type Coding, schemeById } from '../schemes/index.ts';
import type {
  FileSource,
  SendControls,
  StageClock,
  Stripe,
  TransferContext,
  UploadPipeline,
} from '../transfer/index.ts';
import { type FilePart, SourceReader } from '../transfer/index.ts';
import { sum, withLulls } from '../util/index.ts';
import type { EarlierVersion } from './draft.ts';
import type { PendingUpload } from './pending.ts';
import type { UploadEvent } from './progress.ts';
import type { UploadRecorder } from './recorder.ts';
import { adoptFinished, reuseFinished } from './resume.ts';

/** With no further stripe for this long, those that wait to share a checkpoint get theirs. */
const LULL_MS = 500;

export interface DispatcherParts extends ChunkIndexParts {
  catalog: Catalog;
  context: TransferContext;
  snapshots: SnapshotMaker;
}

interface DispatcherSettings {
  pipeline: UploadPipeline;
  recorder: UploadRecorder;
  coding: Coding;
  /** Set for a deduplicating scheme. */
  zone: ZoneInUse | undefined;
  chunking: Chunking | undefined;
  controls: SendControls;
  clock: StageClock;
  signal: AbortSignal;
  emit(event: UploadEvent): void;
}

/**
 * Connects the stages of an upload. Bytes that an interrupted upload or deduplication finds in the
 * vault go straight to the recorder, and all others through the pipeline first.
 */
export class Dispatcher {
  readonly #vault: DispatcherParts;
  readonly #settings: DispatcherSettings;
  /** The stripes that interrupted uploads of these paths relied on. */
  #resumed: ReadonlySet<string> = new Set();

  constructor(vault: DispatcherParts, settings: DispatcherSettings) {
    this.#vault = vault;
    this.#settings = settings;
  }

  async resume(uploads: readonly PendingUpload[]): Promise<void> {
    const { recorder, coding, controls, signal, emit } = this.#settings;
    const { catalog, context } = this.#vault;
    const onAdopted = (file: FileSource, version: EarlierVersion): void =>
      recorder.adopt(file, version);
    // The index finds their chunks, with no need to compare anything.
    if (cutsChunks(coding)) {
      this.#resumed = await adoptFinished(catalog, uploads, recorder.files, onAdopted);
      return;
    }
    const onReused = (stripe: Stripe, parts: readonly FilePart[]): void => {
      for (const part of parts) recorder.addResumed(stripe, part);
      const bytes = sum(parts.map(({ length }) => length));
      emit({ type: 'stripe-resumed', stripe, bytes });
      emit({ type: 'bytes-found', bytes });
    };
    const { threshold } = controls;
    const resumption = { catalog, context, coding, threshold, signal, onAdopted, onReused };
    await reuseFinished(resumption, uploads, recorder.files);
  }

  /** Sends whatever the recorder's files lack. */
  async send(stop: AbortSignal): Promise<void> {
    const { pipeline, recorder, zone, signal } = this.#settings;
    const { files, gaps } = recorder;
    const rangesOf = (file: FileSource): readonly ByteRange[] => gaps.get(file) ?? [];
    const options = { rangesOf, stop, zoning: zone };
    recorder.recount();
    try {
      const deduplicator = await this.#startDeduplicator(stop);
      const sendings = deduplicator
        ? pipeline.send((loop) => deduplicator.stripes(files, rangesOf, loop), options)
        : pipeline.run(files, options);
      for await (const sent of withLulls(sendings, LULL_MS, () => recorder.checkpoint())) {
        const record = (parts: readonly FilePart[]): Promise<void> =>
          recorder.addStripe({ ...sent, parts });
        await (deduplicator ? deduplicator.land(sent.stripe, record) : record(sent.parts));
        await this.#vault.snapshots.makeIfDue(signal, true);
      }
    } finally {
      recorder.recount();
      // A paused upload may never go on in this tab.
      if (stop.aborted && !signal.aborted) await recorder.checkpoint();
    }
  }

  async #startDeduplicator(signal: AbortSignal): Promise<Deduplicator | undefined> {
    const { recorder, coding, zone, chunking, controls, clock, emit } = this.#settings;
    if (!zone || !cutsChunks(coding)) return undefined;
    const index = new ChunkIndex(this.#vault, zone);
    await index.catchUp(signal);
    return new Deduplicator({
      context: this.#vault.context,
      tuning: this.#vault.catalog.tuning,
      zoneKey: zone.zoneKey,
      chunking: chunking ?? zone.chunking,
      reader: new SourceReader(emit),
      clock,
      controls,
      index,
      coding,
      onDuplicates: (bytes) => emit({ type: 'bytes-found', bytes }),
      onHeld: (stripe, part) => {
        if (this.#resumed.has(stripe.id))
          emit({ type: 'stripe-resumed', stripe, bytes: part.length });
        recorder.addHeld(stripe, part);
      },
    });
  }
}

/** Whether the scheme cuts files by their content. */
export function cutsChunks({ scheme }: Coding): boolean {
  return schemeById(scheme).deduplication === 'chunks';
}
