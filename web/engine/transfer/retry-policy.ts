import { TooFewProvidersError } from '../errors.ts';
import { onAbort, Wakeup } from '../util/index.ts';

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 2000;
/** A try that has not failed after this long is moving data again. */
const RECOVERED_AFTER_MS = 2000;
const LIMITED_TRIES = 3;

/** Tries a step again while too few providers answer: a few times, or until they are back. */
export class RetryPolicy {
  readonly #endless: boolean;
  readonly #shortfalls = new Map<object, { error: TooFewProvidersError; holdsUntil: number }>();
  readonly #wakeup = new Wakeup();

  constructor(endless: boolean) {
    this.#endless = endless;
  }

  /** Why some step is held up now. */
  get shortfall(): TooFewProvidersError | undefined {
    const now = performance.now();
    return [...this.#shortfalls.values()].find(({ holdsUntil }) => holdsUntil > now)?.error;
  }

  async retry<Result>(
    signal: AbortSignal | undefined,
    step: (attempt: number) => Promise<Result>,
  ): Promise<Result> {
    const key = {};
    const unlink = onAbort(signal, () => this.retryNow());
    try {
      for (let attempt = 0; ; attempt++) {
        signal?.throwIfAborted();
        const delayMs = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** attempt);
        try {
          return await step(attempt);
        } catch (error) {
          signal?.throwIfAborted();
          const mayRetry = this.#endless || attempt + 1 < LIMITED_TRIES;
          if (!(error instanceof TooFewProvidersError && mayRetry)) throw error;
          this.#shortfalls.set(key, {
            error,
            holdsUntil: performance.now() + delayMs + RECOVERED_AFTER_MS,
          });
        }
        await this.#wakeup.wait(delayMs);
      }
    } finally {
      this.#shortfalls.delete(key);
      unlink();
    }
  }

  retryNow(): void {
    this.#wakeup.wake();
  }
}
