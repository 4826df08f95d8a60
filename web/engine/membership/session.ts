import type { Platform } from '../platform.ts';
import {
  addressOf,
  describeProvider,
  formatProvidersFile,
  isLoopback,
  type ProviderConfig,
  type ProvidersFile,
  TrackedProvider,
} from '../providers/index.ts';
import type { DamagedPack, Problem } from '../transfer/index.ts';
import { CoderPool } from '../transfer/index.ts';
import { DEFAULT_TUNING, type Tuning } from '../tuning.ts';
import { abortScope, Emitter } from '../util/index.ts';

/** How long a step that has enough answers still waits for the remaining providers. */
export const STRAGGLER_GRACE_MS = 1000;
const MAX_PROBLEMS = 1000;

export interface SessionOptions {
  /** Ends everything that the vault is doing, as `close` does. */
  signal?: AbortSignal | undefined;
  /** Called once for each damaged or missing pack, root or record that is met. */
  onProblem?: ((problem: Problem) => void) | undefined;
  /** How long a request may make no progress before its provider counts as failed. */
  stallMs?: number | undefined;
  tuning?: Partial<Tuning> | undefined;
  /** The providers are copies, perhaps of different ages, and no others are to be had. */
  fromCopies?: boolean | undefined;
  /** Opens it though a change claims a later format, to look at its history or discard that change. */
  ignoreNewer?: boolean | undefined;
}

/** Says which providers a session uses, and the vault's id for each. */
interface ProviderOwner {
  readonly providers: readonly TrackedProvider[];
  idOf(provider: TrackedProvider): string | undefined;
}

/** The connections and workers behind one vault, from before it is unlocked until it is closed. */
export class Session {
  readonly platform: Platform;
  readonly coders: CoderPool;
  readonly signal: AbortSignal;
  readonly tuning: Tuning;
  readonly close: () => void;
  /** 'health': what is known of the packs has changed. 'status': a provider's state or the problems may have. */
  readonly changes = new Emitter<'health' | 'status'>();
  /** Told of each damaged pack that a read meets. */
  onDamage: ((pack: DamagedPack) => void) | undefined;
  readonly #problems = new Map<string, Problem>();
  readonly #configs = new WeakMap<TrackedProvider, ProviderConfig>();
  readonly #options: SessionOptions;
  readonly #app: string | undefined;
  #owner: ProviderOwner;

  constructor(platform: Platform, file: ProvidersFile, options: SessionOptions) {
    const { signal, abort } = abortScope(options.signal);
    this.platform = platform;
    this.signal = signal;
    this.#options = options;
    this.#app = file.app;
    this.tuning = { ...DEFAULT_TUNING, ...options.tuning };
    this.coders = new CoderPool(platform.workerCount, platform.startWorker);
    this.close = () => {
      abort();
      this.coders.close();
    };
    const providers = file.providers.map((config) => this.connect(config));
    this.#owner = { providers, idOf: () => undefined };
  }

  /** In the order of the providers file. */
  get providers(): readonly TrackedProvider[] {
    return this.#owner.providers;
  }

  /** Once the vault is unlocked, its `Membership` takes over the providers and gives them ids. */
  handProvidersTo(owner: ProviderOwner): void {
    this.#owner = owner;
  }

  get ignoreNewer(): boolean {
    return this.#options.ignoreNewer ?? false;
  }

  get fromCopies(): boolean {
    return this.#options.fromCopies ?? false;
  }

  get configs(): ProviderConfig[] {
    return this.providers.map((provider) => this.configOf(provider));
  }

  /** The providers file as it stands now, as the recovery kit of `vault`. */
  kitOf(vault: string): string {
    return formatProvidersFile({ vault, app: this.#app, providers: this.configs });
  }

  /** The provider is not yet one of `providers`. */
  connect(config: ProviderConfig): TrackedProvider {
    const provider: TrackedProvider = new TrackedProvider(
      this.platform.connect(config),
      describeProvider(config),
      {
        signal: this.signal,
        stallMs: this.#options.stallMs,
        isOnDevice: isLoopback(addressOf(config)),
        currentId: () => this.#owner.idOf(provider),
        onFaultChange: () => this.changes.emit('status'),
      },
    );
    this.#configs.set(provider, config);
    return provider;
  }

  configOf(provider: TrackedProvider): ProviderConfig {
    return this.#configs.get(provider) as ProviderConfig;
  }

  /** The task's signal ends with the caller's, with the vault, and with the task. */
  async run<Result>(
    signal: AbortSignal | undefined,
    task: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const scope = abortScope(this.signal, signal);
    try {
      return await task(scope.signal);
    } finally {
      scope.abort();
    }
  }

  /** As `run`, for a task that gives a stream. */
  async *stream<Item>(
    signal: AbortSignal | undefined,
    task: (signal: AbortSignal) => AsyncIterable<Item>,
  ): AsyncGenerator<Item> {
    const scope = abortScope(this.signal, signal);
    try {
      yield* task(scope.signal);
    } finally {
      scope.abort();
    }
  }

  get problems(): Problem[] {
    return [...this.#problems.values()];
  }

  /** Called after a repair. Damage that is still there is reported again when it is met. */
  forgetProblems(): void {
    this.#problems.clear();
    this.changes.emit('status');
  }

  readonly report = (problem: Problem): void => {
    if (problem.damaged) this.onDamage?.(problem.damaged);
    if (this.#problems.has(problem.message) || this.#problems.size >= MAX_PROBLEMS) return;
    this.#problems.set(problem.message, problem);
    this.changes.emit('status');
    this.#options.onProblem?.(problem);
  };
}
