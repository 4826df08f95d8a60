import { StrewError, TooFewProvidersError } from '../errors.ts';
import type { ByteRange } from '../providers/provider.ts';
import type { Coding } from '../schemes/registry.ts';
import { pieceCount, piecesNeeded } from '../schemes/scheme.ts';
import type { TransferContext } from '../transfer/context.ts';
import { Patience } from '../transfer/patience.ts';
import type { FileSource, Source } from '../transfer/source.ts';
import type { Limit } from '../transfer/stage-clock.ts';
import { storeBytes } from '../transfer/store-bytes.ts';
import type { Stripe } from '../transfer/stripe.ts';
import { UploadPipeline } from '../transfer/upload-pipeline.ts';
import { type AbortScope, abortScope } from '../util/abort.ts';
import { sum } from '../util/lists.ts';
import { PauseGate } from '../util/pause-gate.ts';
import type { Catalog } from './catalog/catalog.ts';
import type { SnapshotMaker } from './catalog/snapshot-maker.ts';
import { findClash } from './catalog/tree.ts';
import { whyInvalid } from './paths.ts';
import { discardUpload, labelOf, type PendingUpload } from './uploading/pending.ts';
import { UploadRecorder } from './uploading/recorder.ts';
import { findPredecessors, reuseFinished } from './uploading/resume.ts';

export interface UploadOptions {
  /** The write threshold: how many of a stripe's n packs make it stored. Default n − r + 1. */
  threshold?: number | undefined;
  /** With too few providers, wait for them or for a lower threshold, rather than fail. */
  pauseWhenShort?: boolean | undefined;
  /** Go at the slowest provider's pace, rather than drop packs that fall far behind. */
  keepAllPacks?: boolean | undefined;
  /** The vault's folder that the sources go into. It only labels the upload, should that stop. */
  folder?: string | undefined;
  /** Stops the upload. Unlike `cancel`, it leaves the finished stripes to be resumed. */
  signal?: AbortSignal | undefined;
}

export interface Skipped {
  path: string;
  cause: string;
}

export interface UploadProgress {
  totalBytes: number;
  sentBytes: number;
  /** Those of `sentBytes` that an earlier upload had sent. */
  reusedBytes: number;
  totalFiles: number;
  /** Files whose record is committed. */
  storedFiles: number;
  storedBytes: number;
  skipped: Skipped[];
  /** Bytes of packs sent to each provider, in the order of the providers file. */
  providers: { label: string; sentBytes: number }[];
  /** Whether `pause` holds it. */
  isHeld: boolean;
  /** Why the upload is held up now. */
  paused: TooFewProvidersError | undefined;
  /** What sets its pace now. */
  limit: Limit | undefined;
}

export interface UploadParts {
  context: TransferContext;
  catalog: Catalog;
  snapshots: SnapshotMaker;
  closing: AbortSignal;
}

/**
 * An upload under way. Files that it has stored stay stored, however it ends. It resumes any
 * unfinished upload of the same paths.
 */
export class Upload {
  readonly coding: Coding;
  /** Resolves once every file is stored or skipped. */
  readonly done: Promise<UploadProgress>;
  /**
   * Resolves, and never rejects, once the packs beyond the threshold have also arrived or been
   * given up. Its value is how many losses the weakest of the upload's stripes survives.
   */
  readonly settled: Promise<number>;
  readonly #parts: UploadParts;
  readonly #scope: AbortScope;
  readonly #patience: Patience;
  readonly #pipeline: UploadPipeline;
  readonly #recorder: UploadRecorder;
  readonly #refused = new Map<Source, string>();
  readonly #files: FileSource[];
  readonly #totalBytes: number;
  readonly #gate = new PauseGate();
  /** What to add to the pipeline's count, which has stripes that were given up and lacks reused ones. */
  #sentBefore = 0;
  #reusedBytes = 0;
  #isCancelled = false;

  constructor(
    parts: UploadParts,
    sources: readonly Source[],
    coding: Coding,
    options: UploadOptions,
  ) {
    const threshold = options.threshold ?? Math.min(piecesNeeded(coding) + 1, pieceCount(coding));
    checkThreshold(coding, threshold);
    this.coding = coding;
    this.#parts = parts;
    this.#scope = abortScope(parts.closing, options.signal);
    this.#patience = new Patience(options.pauseWhenShort ?? false);
    this.#files = sources.filter((source) => source.type === 'file');
    this.#totalBytes = sum(this.#files.map(({ size }) => size));
    const { signal } = this.#scope;
    const writing = { patience: this.#patience, signal };
    this.#pipeline = new UploadPipeline(parts.context, {
      coding,
      threshold,
      keepAllPacks: options.keepAllPacks ?? false,
      patience: this.#patience,
      stripeBytes: parts.catalog.tuning.stripeBytes,
      signal,
    });
    this.#recorder = new UploadRecorder({
      catalog: parts.catalog,
      options: writing,
      label: labelOf(sources, options.folder ?? '', coding),
      storeList: (bytes) =>
        storeBytes(parts.context, bytes, { coding, threshold: this.threshold, ...writing }),
    });
    this.done = this.#run(sources);
    this.settled = this.#settle();
  }

  /** Its id among the vault's pending uploads. */
  get id(): string {
    return this.#recorder.id;
  }

  get threshold(): number {
    return this.#pipeline.threshold;
  }

  /** From n − r to n. At n − r, one more loss makes the files unreadable. */
  setThreshold(threshold: number): void {
    checkThreshold(this.coding, threshold);
    this.#pipeline.threshold = threshold;
    this.#patience.retryNow();
  }

  /** Stops sending at once, and frees the memory. The stripes in flight are sent again later. */
  pause(): void {
    this.#gate.pause();
  }

  resume(): void {
    this.#gate.resume();
  }

  /** `done` then rejects with an AbortError, and unfinished files are left to the collector. */
  cancel(): void {
    this.#isCancelled = true;
    this.#scope.abort();
  }

  progress(): UploadProgress {
    const skipped = [...this.#refused, ...this.#pipeline.unreadable];
    const skippedFiles = skipped.flatMap(([source]) => (source.type === 'file' ? source : []));
    const totalBytes = this.#totalBytes - sum(skippedFiles.map(({ size }) => size));
    return {
      totalBytes,
      sentBytes: Math.min(totalBytes, this.#sentBefore + this.#pipeline.dataBytesSent),
      reusedBytes: this.#reusedBytes,
      totalFiles: this.#files.length - skippedFiles.length,
      storedFiles: this.#recorder.storedFiles,
      storedBytes: this.#recorder.storedBytes,
      skipped: skipped.map(([{ path }, cause]) => ({ path, cause })),
      providers: this.#parts.context.roster.providers.map(({ id = '', label }) => ({
        label,
        sentBytes: this.#pipeline.sentBytes.get(id) ?? 0,
      })),
      isHeld: this.#gate.isPaused,
      paused: this.#patience.shortfall,
      limit: this.#pipeline.clock.limit,
    };
  }

  async #run(sources: readonly Source[]): Promise<UploadProgress> {
    const { signal } = this.#scope;
    const recorder = this.#recorder;
    await this.#patience.retry(signal, () => this.#checkProviders());
    const { related, replaced } = await findPredecessors(this.#parts.catalog, sources);
    recorder.continueFrom(replaced);
    for (const source of sources) {
      signal.throwIfAborted();
      const cause =
        whyInvalid(source.path) ?? (await findClash(this.#parts.catalog, source.path, source.type));
      if (cause) this.#refused.set(source, cause);
      else if (source.type === 'file') recorder.addFile(source);
      else await recorder.addFolder(source);
    }
    await this.#reuse(related);
    await recorder.recordWhole();
    do {
      await this.#gate.run(signal, (stop) => this.#send(stop));
      await recorder.conclude();
    } while (recorder.drafts.size > 0);
    return this.progress();
  }

  /** Sends nothing while it could not be stored anyway. */
  async #checkProviders(): Promise<void> {
    const { catalog } = this.#parts;
    const { roster } = catalog;
    await catalog.sync(this.#scope.signal);
    const missing = roster.ids.filter((id) => !roster.isUsable(id));
    const usable = roster.ids.length - missing.length;
    if (usable < this.threshold && this.threshold >= roster.quorum) {
      throw new TooFewProvidersError('Storing', this.threshold, usable, roster.problemsOf(missing));
    }
    if (catalog.shortfall) throw catalog.shortfall;
  }

  async #reuse(uploads: readonly PendingUpload[]): Promise<void> {
    const { coding, threshold } = this;
    const recorder = this.#recorder;
    const onReused = (stripe: Stripe, bytes: number): void => {
      recorder.placements.count(stripe);
      recorder.placedBytes += bytes;
      this.#reusedBytes += bytes;
      this.#sentBefore += bytes;
    };
    const { signal } = this.#scope;
    const resumption = { ...this.#parts, coding, threshold, signal, onReused };
    await reuseFinished(resumption, uploads, recorder.drafts);
  }

  /** Sends whatever the drafts lack. */
  async #send(stop: AbortSignal): Promise<void> {
    const pipeline = this.#pipeline;
    const recorder = this.#recorder;
    const gaps = new Map([...recorder.drafts].map(([file, draft]) => [file, draft.gaps]));
    const recount = (): void => {
      for (const file of pipeline.unreadable.keys()) recorder.drop(file);
      this.#sentBefore = recorder.placedBytes - pipeline.dataBytesSent;
    };
    recount();
    try {
      const rangesOf = (file: FileSource): ByteRange[] => gaps.get(file) ?? [];
      for await (const stripe of pipeline.run(gaps.keys(), { rangesOf, stop })) {
        for (const { file } of stripe.parts) if (pipeline.unreadable.has(file)) recorder.drop(file);
        await recorder.addStripe(stripe);
        await this.#parts.snapshots.makeIfDue(this.#scope.signal, true);
      }
    } finally {
      recount();
    }
  }

  async #settle(): Promise<number> {
    const { catalog, snapshots, closing } = this.#parts;
    const { signal } = this.#scope;
    const isDone = await this.done.then(
      () => true,
      () => false,
    );
    await this.#pipeline.settled();
    // Neither failure loses anything: late packs are found as "tried", and notes expire.
    if (!signal.aborted) await this.#recorder.recordLatePacks().catch(() => {});
    if (this.#isCancelled && !isDone) {
      // A note may have been on its way.
      await catalog.settled();
      await discardUpload(catalog, this.id, closing).catch(() => {});
    }
    await catalog.settled();
    if (isDone) await snapshots.makeIfDue(signal);
    this.#scope.abort();
    const { fewestPacks } = this.#recorder.placements;
    return Math.min(fewestPacks, pieceCount(this.coding)) - piecesNeeded(this.coding);
  }
}

function checkThreshold(coding: Coding, threshold: number): void {
  const [least, most] = [piecesNeeded(coding), pieceCount(coding)];
  if (Number.isInteger(threshold) && threshold >= least && threshold <= most) return;
  throw new StrewError(
    'invalid',
    `The write threshold must be from ${least} to ${most} for this layout, not ${threshold}.`,
  );
}
