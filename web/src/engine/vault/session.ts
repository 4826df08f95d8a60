import type { Platform } from '../platform.ts';
import { describeProvider, type ProviderConfig } from '../providers/config.ts';
import { TrackedProvider } from '../providers/tracked.ts';
import { CoderPool } from '../transfer/coder-pool.ts';
import type { Problem } from '../transfer/context.ts';
import { abortScope } from '../util/abort.ts';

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
}

/** The connections and workers behind one vault, from before it is unlocked until it is closed. */
export class Session {
  readonly platform: Platform;
  readonly configs: readonly ProviderConfig[];
  readonly providers: readonly TrackedProvider[];
  readonly coders: CoderPool;
  readonly signal: AbortSignal;
  readonly close: () => void;
  readonly #problems = new Map<string, Problem>();
  readonly #onProblem: SessionOptions['onProblem'];

  constructor(platform: Platform, configs: readonly ProviderConfig[], options: SessionOptions) {
    const connected = configs.map((config) => ({ config, provider: platform.connect(config) }));
    const { signal, abort } = abortScope(options.signal);
    this.platform = platform;
    this.configs = configs;
    this.signal = signal;
    this.#onProblem = options.onProblem;
    this.coders = new CoderPool(platform.workerCount, platform.startWorker);
    this.providers = connected.map(
      ({ config, provider }) =>
        new TrackedProvider(provider, describeProvider(config), {
          signal,
          stallMs: options.stallMs,
        }),
    );
    this.close = () => {
      abort();
      this.coders.close();
    };
  }

  get problems(): Problem[] {
    return [...this.#problems.values()];
  }

  readonly report = (problem: Problem): void => {
    if (this.#problems.has(problem.message) || this.#problems.size >= MAX_PROBLEMS) return;
    this.#problems.set(problem.message, problem);
    this.#onProblem?.(problem);
  };
}
