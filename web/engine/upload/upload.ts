import { findClash } from '../catalog/tree.ts';
import type { Zones } from '../dedup/zones.ts';
import { type ProviderProblem, StrewError, TooFewProvidersError } from '../errors.ts';
import { VersionOrder } from '../files/version-order.ts';
import { whyInvalid } from '../format/paths.ts';
import type { VaultParts } from '../parts.ts';
import { lossesSurvived } from '../repair/health.ts';
import { survivalOfUpload } from '../repair/survival.ts';
import { type Chunking, checkChunking } from '../schemes/chunking.ts';
import { type Coding, DEFAULT_SCHEME, schemeById } from '../schemes/registry.ts';
import { pieceCount, piecesNeeded } from '../schemes/scheme.ts';
import { RetryPolicy } from '../transfer/retry-policy.ts';
import type { FileSource, Source } from '../transfer/source.ts';
import type { Limit } from '../transfer/stage-clock.ts';
import { storeBytes } from '../transfer/store-bytes.ts';
import { UploadPipeline } from '../transfer/upload-pipeline.ts';
import { type AbortScope, abortScope } from '../util/abort.ts';
import { gather } from '../util/async.ts';
import { sum } from '../util/lists.ts';
import { PauseGate } from '../util/pause-gate.ts';
import { completeResumed } from './completion.ts';
import { type ByteCounts, Dispatcher } from './dispatcher.ts';
import { discardUpload, labelOf } from './pending.ts';
import { UploadRecorder } from './recorder.ts';
import { findPredecessors } from './resume.ts';
import { type SkipOffer, Skips } from './skips.ts';

export interface UploadOptions {
  /** Only for a scheme that cuts files by their content. Default: the zone's. */
  chunking?: Chunking | undefined;
  /** The write threshold: how many of a stripe's n packs make it stored. Default n − r + 1. */
  threshold?: number | undefined;
  /** With too few providers, wait for them or for a lower threshold, rather than fail. */
  pauseWhenShort?: boolean | undefined;
  /** Each file becomes the current version, even where the vault has newer work. */
  alwaysCurrent?: boolean | undefined;
  /** The vault's folder that the sources go into. It only labels the upload, should that stop. */
  folder?: string | undefined;
  /** Stops the upload. Unlike `cancel`, it leaves the finished stripes to be resumed. */
  signal?: AbortSignal | undefined;
}

export interface Skipped {
  path: string;
  cause: string;
}

export interface UploadProgress extends ByteCounts {
  totalBytes: number;
  totalFiles: number;
  /** Files whose record is committed. */
  storedFiles: number;
  storedBytes: number;
  skipped: Skipped[];
  /** The paths of files that are stored as an earlier version, since the vault has newer work. */
  notCurrent: readonly string[];
  /** Bytes of packs sent to each provider, in the order of the providers file. */
  providers: { label: string; sentBytes: number }[];
  /** Slow providers that the upload is waiting for, and could go on without. */
  waitingFor: SkipOffer[];
  /** Providers that did not take all of their packs. */
  lacking: ProviderProblem[];
  /** Whether `pause` holds it. */
  isHeld: boolean;
  /** Why the upload is held up now. */
  paused: TooFewProvidersError | undefined;
  /** What sets its pace now. */
  limit: Limit | undefined;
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
   * given up, those of resumed stripes too. Its value is how many losses its files survive now.
   */
  readonly settled: Promise<number>;
  readonly #parts: VaultParts;
  readonly #zones: Zones;
  readonly #scope: AbortScope;
  readonly #retryPolicy: RetryPolicy;
  readonly #pipeline: UploadPipeline;
  readonly #recorder: UploadRecorder;
  readonly #order: VersionOrder;
  readonly #dispatcher: Dispatcher;
  readonly #refused = new Map<Source, string>();
  readonly #files: FileSource[];
  readonly #totalBytes: number;
  readonly #gate = new PauseGate();
  readonly #skips: Skips;
  #isCancelled = false;

  constructor(
    parts: VaultParts,
    zones: Zones,
    sources: readonly Source[],
    coding: Coding,
    options: UploadOptions,
  ) {
    const threshold = options.threshold ?? Math.min(piecesNeeded(coding) + 1, pieceCount(coding));
    checkThreshold(coding, threshold);
    const chunking = options.chunking && checkChunkingFor(coding, options.chunking);
    const label = labelOf(sources, options.folder ?? '', coding);
    this.coding = coding;
    this.#zones = zones;
    this.#skips = new Skips(parts.context.providerSet, coding);
    this.#parts = parts;
    this.#scope = abortScope(parts.session.signal, options.signal);
    this.#retryPolicy = new RetryPolicy(options.pauseWhenShort ?? false);
    this.#files = sources.filter((source) => source.type === 'file');
    this.#totalBytes = sum(this.#files.map(({ size }) => size));
    const { signal } = this.#scope;
    const writing = { retryPolicy: this.#retryPolicy, signal };
    this.#pipeline = new UploadPipeline(parts.context, {
      coding,
      threshold,
      skipped: this.#skips.ids,
      retryPolicy: this.#retryPolicy,
      stripeBytes: parts.catalog.tuning.stripeBytes,
      signal,
    });
    this.#order = new VersionOrder(parts, writing, options.alwaysCurrent ?? false);
    this.#recorder = new UploadRecorder({
      order: this.#order,
      catalog: parts.catalog,
      options: writing,
      label,
      storeList: (bytes) =>
        storeBytes(parts.context, bytes, {
          coding: listCodingFor(coding),
          threshold: this.threshold,
          skipped: this.#skips.ids,
          ...writing,
        }),
    });
    const [pipeline, recorder] = [this.#pipeline, this.#recorder];
    this.#dispatcher = new Dispatcher({
      vault: parts,
      pipeline,
      recorder,
      coding,
      chunking,
      signal,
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
    this.#retryPolicy.retryNow();
  }

  /** Sends no more packs to the provider with this id, at the cost that `waitingFor` states. */
  skipProvider(id: string): void {
    const packs = this.#skips.add(id, this.#pipeline.lacking);
    this.setThreshold(Math.min(this.threshold, packs));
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
    const { providerSet } = this.#parts.context;
    const { lacking } = this.#pipeline;
    const skipped = [...this.#refused, ...this.#pipeline.unreadable];
    const skippedFiles = skipped.flatMap(([source]) => (source.type === 'file' ? source : []));
    const totalBytes = this.#totalBytes - sum(skippedFiles.map(({ size }) => size));
    return {
      totalBytes,
      ...this.#dispatcher.counts(totalBytes),
      totalFiles: this.#files.length - skippedFiles.length,
      storedFiles: this.#recorder.storedFiles,
      storedBytes: this.#recorder.storedBytes,
      skipped: skipped.map(([{ path }, cause]) => ({ path, cause })),
      notCurrent: this.#order.notCurrent,
      providers: providerSet.providers.map(({ id = '', label }) => ({
        label,
        sentBytes: this.#pipeline.sentBytes.get(id) ?? 0,
      })),
      waitingFor: this.#skips.offersFor(this.#pipeline.lateProviders, lacking),
      lacking: providerSet.problemsOf([...lacking.keys()], (id) => lacking.get(id)),
      isHeld: this.#gate.isPaused,
      paused: this.#retryPolicy.shortfall,
      limit: this.#pipeline.clock.limit,
    };
  }

  async #run(sources: readonly Source[]): Promise<UploadProgress> {
    const { signal } = this.#scope;
    const recorder = this.#recorder;
    await this.#retryPolicy.retry(signal, () => this.#checkProviders());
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
    await this.#dispatcher.resume(related);
    await recorder.recordWhole();
    do {
      await this.#gate.run(signal, (stop) => this.#dispatcher.send(stop));
      await recorder.conclude();
    } while (recorder.drafts.size > 0);
    return this.progress();
  }

  /** Sends nothing while it could not be stored anyway. */
  async #checkProviders(): Promise<void> {
    const { catalog } = this.#parts;
    const { providerSet } = catalog;
    const { signal } = this.#scope;
    await catalog.sync(signal);
    if (schemeById(this.coding.scheme).deduplication && !catalog.shortfall) {
      this.#dispatcher.zone = await this.#zones.use(this.coding, { signal });
    }
    const ids = this.#dispatcher.zone?.members ?? providerSet.ids;
    // One that has neither answered nor failed yet is busy or slow, and is waited for if needed.
    const isEnough = (): boolean =>
      ids.filter((id) => providerSet.isUsable(id)).length >= this.threshold;
    if (!isEnough())
      await gather(
        ids.map((id) => providerSet.reach(id)),
        isEnough,
        0,
        signal,
      );
    const missing = ids.filter((id) => !providerSet.isUsable(id));
    const usable = ids.length - missing.length;
    if (usable < this.threshold && this.threshold >= providerSet.quorum) {
      throw new TooFewProvidersError(
        'Storing',
        this.threshold,
        usable,
        providerSet.problemsOf(missing),
      );
    }
    if (catalog.shortfall) throw catalog.shortfall;
  }

  async #settle(): Promise<number> {
    const { catalog, snapshots, session } = this.#parts;
    const { signal } = this.#scope;
    const { placements } = this.#recorder;
    const isDone = await this.done.then(
      () => true,
      () => false,
    );
    await this.#pipeline.settled();
    // Neither failure loses anything: late packs are found as "tried", and notes expire.
    if (!signal.aborted) await this.#recorder.recordLatePacks().catch(() => {});
    // If this fails, the result shows that the files survive fewer losses.
    if (isDone) await completeResumed(this.#parts, placements, signal).catch(() => {});
    if (this.#isCancelled && !isDone) {
      // A note may have been on its way.
      await catalog.settled();
      await discardUpload(catalog, this.id, session.signal).catch(() => {});
    }
    await catalog.settled();
    if (isDone) await snapshots.makeIfDue(signal);
    const packs = Math.min(placements.fewestPacks, pieceCount(this.coding));
    // When the providers cannot be asked, nothing beyond "it was stored" is claimed.
    const seen = isDone
      ? await survivalOfUpload(this.#parts, placements.stripes, signal).catch(() => 0)
      : 0;
    this.#scope.abort();
    return Math.min(seen, lossesSurvived(packs, piecesNeeded(this.coding)));
  }
}

/** A list of extents would deduplicate against nothing. */
function listCodingFor(coding: Coding): Coding {
  return schemeById(coding.scheme).deduplication ? { ...coding, scheme: DEFAULT_SCHEME } : coding;
}

function checkChunkingFor({ scheme }: Coding, chunking: Chunking): Chunking {
  if (schemeById(scheme).deduplication === 'chunks') return checkChunking(chunking);
  throw new StrewError(
    'invalid',
    `${scheme} does not cut files by their content, so it takes no chunk size.`,
  );
}

function checkThreshold(coding: Coding, threshold: number): void {
  const [least, most] = [piecesNeeded(coding), pieceCount(coding)];
  if (Number.isInteger(threshold) && threshold >= least && threshold <= most) return;
  throw new StrewError(
    'invalid',
    `The write threshold must be from ${least} to ${most} for this layout, not ${threshold}.`,
  );
}
