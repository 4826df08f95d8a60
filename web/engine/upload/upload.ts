import { newAction } from '../catalog/index.ts';
import { cutsChunks, type ZoneInUse, type Zones } from '../dedup/index.ts';
import { type ProviderProblem, StrewError, TooFewProvidersError } from '../errors.ts';
import { type EditParts, Stamps, VersionOrder } from '../files/index.ts';
import type { Membership, Session } from '../membership/index.ts';
import type { Inventory } from '../repair/index.ts';
import { lossesSurvived, survivalOfUpload } from '../repair/index.ts';
import {
  type Chunking,
  type Coding,
  checkChunking,
  pieceCount,
  piecesNeeded,
  schemeById,
} from '../schemes/index.ts';
import type { FileSource, Source, Stripe } from '../transfer/index.ts';
import {
  type Limit,
  RetryPolicy,
  StageClock,
  storeBytes,
  UploadPipeline,
} from '../transfer/index.ts';
import { type AbortScope, abortScope, gather, PauseGate } from '../util/index.ts';
import { listCodingFor } from './comparison.ts';
import { UploadControls } from './controls.ts';
import { Dispatcher, type DispatcherParts } from './dispatcher.ts';
import { discardUpload, labelOf } from './pending.ts';
import { Placements } from './placements.ts';
import { UploadCounter, type UploadCounts, type UploadEvent } from './progress.ts';
import { UploadRecorder } from './recorder.ts';
import { findPredecessors, stripesKeptBy } from './resume.ts';
import { withAllMissing } from './shortfall.ts';
import { skipHeld } from './skipping.ts';

export interface UploadOptions {
  /** Only for `caont-rs`. Default: the zone's. */
  chunking?: Chunking | undefined;
  /** The write threshold: how many of a stripe's n packs make it stored. Default n − r + 1. */
  threshold?: number | undefined;
  /** With too few providers, wait for them or for a lower threshold, rather than fail. */
  pauseWhenShort?: boolean | undefined;
  /** Each file becomes the current version, even where the vault has newer work. */
  alwaysCurrent?: boolean | undefined;
  /** The vault's folder that the sources go into. It only labels the upload, should that stop. */
  folder?: string | undefined;
  /** The vault was opened or refreshed a moment ago, so the upload need not begin by refreshing. */
  isFresh?: boolean | undefined;
  /** Stops the upload. Unlike `cancel`, it leaves the finished stripes to be resumed. */
  signal?: AbortSignal | undefined;
  /** For a caller that keeps its own record of the upload. @internal */
  keeper?: UploadKeeper | undefined;
}

export interface UploadKeeper {
  /** It runs under the first of these ids, and resumes and ends them all, whatever their paths. */
  ids: readonly string[];
  /**
   * Called before these files enter the catalog. This device changes nothing in the tree from then
   * until they have. If it throws, the upload stops with that error, and can be resumed.
   */
  beforeRecording(files: readonly FileSource[]): Promise<void>;
  /** Called once a file is stored, or has been found in the vault. */
  onStored(file: FileSource): void;
}

export interface SkipOffer {
  id: string;
  label: string;
  /** The losses that the upload's files survive without it, if all the others take their packs. */
  survives: number;
}

export interface UploadProgress extends UploadCounts {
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

interface UploadParts extends DispatcherParts, EditParts {
  session: Session;
  membership: Membership;
  inventory: Inventory;
  /** Gives stripes the packs that they lack. */
  completeStripes(stripes: AsyncIterable<Stripe>, signal: AbortSignal): Promise<void>;
}

/**
 * An upload under way. Files that it has stored stay stored, however it ends. It skips what the
 * vault holds already, and resumes any unfinished upload of the same paths.
 *
 * Data flows from the dispatcher through the pipeline to the recorder. Those stages read the user's
 * controls and emit events, and the progress is folded from the events.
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
  readonly #parts: UploadParts;
  readonly #zones: Zones;
  readonly #scope: AbortScope;
  readonly #retryPolicy: RetryPolicy;
  readonly #pipeline: UploadPipeline;
  readonly #recorder: UploadRecorder;
  readonly #order: VersionOrder;
  readonly #controls: UploadControls;
  readonly #gate = new PauseGate();
  readonly #clock = new StageClock();
  readonly #counter: UploadCounter;
  readonly #placements = new Placements();
  readonly #stamps: Stamps;
  readonly #keeper: UploadKeeper | undefined;
  #isCancelled = false;

  readonly #emit = (event: UploadEvent): void => {
    this.#counter.apply(event);
    this.#placements.apply(event);
    this.#recorder.apply(event);
    if (event.type === 'file-stored') this.#stamps.addFile(event.file, event.version);
    if (event.type === 'file-stored' || event.type === 'file-held')
      this.#keeper?.onStored(event.file);
  };

  constructor(
    parts: UploadParts,
    zones: Zones,
    sources: readonly Source[],
    coding: Coding,
    options: UploadOptions,
  ) {
    const controls = new UploadControls(coding, options.threshold);
    const chunking = options.chunking && checkChunkingFor(coding, options.chunking);
    const label = labelOf(sources, options.folder ?? '', coding);
    this.coding = coding;
    this.#zones = zones;
    this.#controls = controls;
    this.#counter = new UploadCounter(sources, controls, cutsChunks(coding));
    this.#parts = parts;
    const { keeper } = options;
    this.#keeper = keeper;
    this.#stamps = new Stamps(parts);
    this.#scope = abortScope(parts.session.signal, options.signal);
    this.#retryPolicy = new RetryPolicy(options.pauseWhenShort ?? false);
    controls.onChange(() => this.#retryPolicy.retryNow());
    const { signal } = this.#scope;
    const writing = { retryPolicy: this.#retryPolicy, signal, action: newAction('stored') };
    this.#pipeline = new UploadPipeline(parts.context, {
      coding,
      controls,
      emit: this.#emit,
      clock: this.#clock,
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
      emit: this.#emit,
      guard: (files, commit) =>
        keeper
          ? parts.edits.run(1, signal, () => keeper.beforeRecording(files).then(commit))
          : commit(),
      takeNewPlacements: () => this.#placements.takeNews(),
      storeList: (bytes) =>
        storeBytes(parts.context, bytes, {
          coding: listCodingFor(coding),
          threshold: this.threshold,
          skipped: controls.skipped,
          ...writing,
        }),
    });
    this.done = this.#run(sources, chunking, options).catch((error) => {
      throw error instanceof TooFewProvidersError
        ? withAllMissing(error, parts.context.providerSet)
        : error;
    });
    this.settled = this.#settle();
  }

  /** Its id among the vault's pending uploads. */
  get id(): string {
    return this.#recorder.id;
  }

  get threshold(): number {
    return this.#controls.threshold;
  }

  /** From n − r to n. At n − r, one more loss makes the files unreadable. */
  setThreshold(threshold: number): void {
    this.#controls.setThreshold(threshold);
  }

  /** Sends no more packs to the provider with this id, at the cost that `waitingFor` states. */
  skipProvider(id: string): void {
    this.#controls.skip(id, this.#counter.sending.lacking.keys());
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
    const { sentBytes, lacking, lateProviders } = this.#counter.sending;
    const { shortfall } = this.#retryPolicy;
    return {
      ...this.#counter.counts,
      notCurrent: this.#counter.behind.concat(this.#order.notCurrent),
      providers: providerSet.providers.map(({ id = '', label }) => ({
        label,
        sentBytes: sentBytes.get(id) ?? 0,
      })),
      waitingFor: lateProviders.flatMap((id) => {
        const label = providerSet.get(id)?.label;
        const survives = this.#controls.survivesWithout(id, lacking.keys());
        return label !== undefined && survives >= 0 ? { id, label, survives } : [];
      }),
      lacking: providerSet.problemsOf([...lacking.keys()], (id) => lacking.get(id)),
      isHeld: this.#gate.isPaused,
      paused: shortfall && withAllMissing(shortfall, providerSet),
      limit: this.#clock.limit,
    };
  }

  async #run(
    sources: readonly Source[],
    chunking: Chunking | undefined,
    { isFresh = false, alwaysCurrent = false }: UploadOptions,
  ): Promise<UploadProgress> {
    const { signal } = this.#scope;
    const recorder = this.#recorder;
    const dispatcher = new Dispatcher(this.#parts, {
      zone: await this.#prepare(isFresh),
      pipeline: this.#pipeline,
      recorder,
      coding: this.coding,
      chunking,
      controls: this.#controls,
      clock: this.#clock,
      signal,
      emit: this.#emit,
    });
    const { related, replaced } = await findPredecessors(
      this.#parts.catalog,
      sources,
      this.#keeper?.ids,
    );
    recorder.continueFrom(replaced);
    const { coding, threshold } = this;
    const resumed = await stripesKeptBy(this.#parts.catalog, related);
    const [stamps, retryPolicy] = [this.#stamps, this.#retryPolicy];
    const settings = { coding, threshold, alwaysCurrent, stamps, resumed, retryPolicy, signal };
    for (const source of await skipHeld(this.#parts, settings, sources, this.#emit)) {
      await this.#parts.catalog.breathe();
      signal.throwIfAborted();
      if (source.type === 'file') recorder.addFile(source);
      else await recorder.addFolder(source);
    }
    await dispatcher.resume(related);
    await recorder.recordWhole();
    do {
      await this.#gate.run(signal, (stop) => dispatcher.send(stop));
      await recorder.conclude();
    } while (recorder.files.length > 0);
    const refused = new Set(this.#counter.counts.skipped.map(({ path }) => path));
    for (const it of sources)
      if (it.type === 'folder' && !refused.has(it.path)) await this.#stamps.addFolder(it);
    await this.#saveStamps();
    return this.progress();
  }

  /** Waits until enough providers answer to store anything. Returns the zone, if the scheme has one. */
  #prepare(isFresh: boolean): Promise<ZoneInUse | undefined> {
    const { catalog } = this.#parts;
    const { signal } = this.#scope;
    let zone: ZoneInUse | undefined;
    return this.#retryPolicy.retry(signal, async (attempt) => {
      await (isFresh && attempt === 0 ? catalog.syncIfStale(signal) : catalog.sync(signal));
      if (schemeById(this.coding.scheme).deduplication && !catalog.shortfall) {
        zone = await this.#zones.use(this.coding, { signal });
      }
      await this.#checkProviders(zone?.members ?? catalog.providerSet.ids);
      if (catalog.shortfall) throw catalog.shortfall;
      return zone;
    });
  }

  async #checkProviders(ids: readonly string[]): Promise<void> {
    const { providerSet } = this.#parts.catalog;
    const { signal } = this.#scope;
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
  }

  async #settle(): Promise<number> {
    const { catalog, snapshots, session } = this.#parts;
    const { signal } = this.#scope;
    const placements = this.#placements;
    const isDone = await this.done.then(
      () => true,
      () => false,
    );
    await this.#pipeline.settled();
    await this.#saveStamps();
    // Neither failure loses anything: late packs are found as "tried", and checkpoints expire.
    if (!signal.aborted) await this.#recorder.recordLatePacks().catch(() => {});
    // If this fails, the result shows that the files survive fewer losses.
    if (isDone) await this.#completeResumed().catch(() => {});
    if (this.#isCancelled && !isDone) {
      // A checkpoint may have been on its way.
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

  /** Without them, the next upload compares the files by their content. */
  #saveStamps(): Promise<void> {
    return this.#stamps.save().catch(() => {});
  }

  /**
   * Repairs the stripes that the upload took over with fewer than n packs. Often the last pack did
   * arrive, and only the record of that was cut off. Then nothing is downloaded or sent.
   */
  async #completeResumed(): Promise<void> {
    const { catalog } = this.#parts;
    const { incomplete } = this.#placements;
    if (incomplete.length === 0) return;
    async function* stripes(): AsyncGenerator<Stripe> {
      for (const id of incomplete) {
        const stripe = await catalog.stripe(id);
        if (stripe) yield stripe;
      }
    }
    await this.#parts.completeStripes(stripes(), this.#scope.signal);
    for await (const stripe of stripes()) {
      this.#emit({ type: 'stripe-resumed', stripe, bytes: 0 });
    }
  }
}

function checkChunkingFor(coding: Coding, chunking: Chunking): Chunking {
  if (schemeById(coding.scheme).deduplication === 'chunks') return checkChunking(chunking);
  throw new StrewError('invalid', `${coding.scheme} takes no chunk size. Only caont-rs does.`);
}
