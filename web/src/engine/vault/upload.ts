import { StrewError, TooFewProvidersError } from '../errors.ts';
import type { Coding } from '../schemes/registry.ts';
import { pieceCount, piecesNeeded } from '../schemes/scheme.ts';
import { StripeShape } from '../schemes/stripe-shape.ts';
import type { TransferContext } from '../transfer/context.ts';
import { Patience } from '../transfer/patience.ts';
import type { FileSource, Source } from '../transfer/source.ts';
import type { Limit } from '../transfer/stage-clock.ts';
import { UploadPipeline } from '../transfer/upload-pipeline.ts';
import { type AbortScope, abortScope } from '../util/abort.ts';
import { sum } from '../util/lists.ts';
import { formatBytes } from '../util/text.ts';
import type { CatalogIndex } from './catalog/catalog-index.ts';
import type { CatalogLog } from './catalog/log.ts';
import { findClash } from './catalog/tree.ts';
import { whyInvalid } from './paths.ts';
import { UploadRecorder } from './upload-recorder.ts';

/** A file's extents must fit one record. By default this allows 7 TiB. */
const MAX_STRIPES_PER_FILE = 480_000;

export interface UploadOptions {
  /** The write threshold: how many of a stripe's n packs make it stored. Default n − r + 1. */
  threshold?: number | undefined;
  /** With too few providers, wait for them or for a lower threshold, rather than fail. */
  pauseWhenShort?: boolean | undefined;
  /** Go at the slowest provider's pace, rather than drop packs that fall far behind. */
  keepAllPacks?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

export interface Skipped {
  path: string;
  cause: string;
}

export interface UploadProgress {
  totalBytes: number;
  sentBytes: number;
  totalFiles: number;
  /** Files whose record is committed. */
  storedFiles: number;
  storedBytes: number;
  skipped: Skipped[];
  /** Bytes of packs sent to each provider, in the order of the providers file. */
  providers: { label: string; sentBytes: number }[];
  /** Why the upload is held up now. */
  paused: TooFewProvidersError | undefined;
  /** What sets its pace now. */
  limit: Limit | undefined;
}

export interface UploadParts {
  context: TransferContext;
  index: CatalogIndex;
  log: CatalogLog;
  closing: AbortSignal;
}

/** An upload under way. Files that it has stored stay stored, however it ends. */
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
    this.#pipeline = new UploadPipeline(parts.context, {
      coding,
      threshold,
      keepAllPacks: options.keepAllPacks ?? false,
      patience: this.#patience,
      signal,
    });
    this.#recorder = new UploadRecorder(parts.log, this.#patience, signal);
    this.done = this.#run(sources);
    this.settled = this.#settle();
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

  /** `done` then rejects with an AbortError. */
  cancel(): void {
    this.#scope.abort();
  }

  progress(): UploadProgress {
    const skipped = [...this.#refused, ...this.#pipeline.unreadable];
    const skippedFiles = skipped.flatMap(([source]) => (source.type === 'file' ? source : []));
    const totalBytes = this.#totalBytes - sum(skippedFiles.map(({ size }) => size));
    return {
      totalBytes,
      sentBytes: Math.min(totalBytes, this.#pipeline.dataBytesSent),
      totalFiles: this.#files.length - skippedFiles.length,
      storedFiles: this.#recorder.storedFiles,
      storedBytes: this.#recorder.storedBytes,
      skipped: skipped.map(([{ path }, cause]) => ({ path, cause })),
      providers: this.#parts.context.roster.providers.map(({ id = '', label }) => ({
        label,
        sentBytes: this.#pipeline.sentBytes.get(id) ?? 0,
      })),
      paused: this.#patience.shortfall,
      limit: this.#pipeline.clock.limit,
    };
  }

  async #run(sources: readonly Source[]): Promise<UploadProgress> {
    const { signal } = this.#scope;
    await this.#patience.retry(signal, () => this.#checkProviders());
    const withData: FileSource[] = [];
    const maxFileBytes = MAX_STRIPES_PER_FILE * StripeShape.full(this.coding).length;
    for (const source of sources) {
      signal.throwIfAborted();
      const cause = await this.#whyRefused(source, maxFileBytes);
      if (cause) this.#refused.set(source, cause);
      else if (source.type === 'file' && source.size > 0) withData.push(source);
      else await this.#recorder.addEmpty(source);
    }
    for await (const stripe of this.#pipeline.run(withData)) {
      await this.#recorder.addStripe(stripe, (file) => !this.#pipeline.unreadable.has(file));
    }
    await this.#recorder.finish();
    return this.progress();
  }

  /** Sends nothing while it could not be stored anyway. */
  async #checkProviders(): Promise<void> {
    const { log, context } = this.#parts;
    await log.sync(this.#scope.signal);
    const missing = context.roster.ids.filter((id) => !context.roster.isUsable(id));
    const usable = context.roster.ids.length - missing.length;
    if (usable < this.threshold && this.threshold >= log.quorum) {
      const problems = context.roster.problemsOf(missing);
      throw new TooFewProvidersError('Storing', this.threshold, usable, problems);
    }
    if (log.shortfall) throw log.shortfall;
  }

  async #whyRefused(source: Source, maxFileBytes: number): Promise<string | undefined> {
    if (source.type === 'file' && source.size > maxFileBytes) {
      return `it is larger than ${formatBytes(maxFileBytes)}, the limit for this layout`;
    }
    return whyInvalid(source.path) ?? findClash(this.#parts.index, source.path, source.type);
  }

  async #settle(): Promise<number> {
    await this.done.catch(() => {});
    await this.#pipeline.settled();
    const fewestPacks = await this.#recorder.recordLatePacks();
    await this.#parts.log.settled();
    this.#scope.abort();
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
