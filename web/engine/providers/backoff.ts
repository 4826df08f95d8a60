import { ProviderError } from '../errors.ts';
import { sleep } from '../util/index.ts';
import { clockOffsetOf } from './clock-offset.ts';

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 8000;
const LONGEST_RETRY_AFTER_MS = 60_000;

/** The provider is there, and wants to be asked again later. */
export class BusyError extends ProviderError {
  /** From `Retry-After`; 0 where the reply has none, or a CORS rule hides it. */
  readonly retryAfterMs: number;

  constructor(message: string, response?: Response) {
    super('transient', message);
    this.retryAfterMs = response ? retryAfterMsOf(response) : 0;
  }
}

/** From half of the delay to all of it, so that requests that failed together do not return together. */
export function withJitter(delayMs: number): number {
  return delayMs * (0.5 + Math.random() / 2);
}

/** Paces the requests to one provider while it is busy, and says when to give up. */
export class Backoff {
  readonly #limitMs: number;
  /** By kind of request, since a provider may refuse every put and still answer listings. */
  readonly #refusals = new Map<string, { firstAt: number; lastAt: number }>();
  #pausedUntil = 0;

  /** A kind of request is given up when none of that kind has got through for `limitMs`. */
  constructor(limitMs: number) {
    this.#limitMs = limitMs;
  }

  /** Whether the provider has asked to be left alone. That holds for new requests too. */
  get isPaused(): boolean {
    return performance.now() < this.#pausedUntil;
  }

  recordSuccess(kind: string): void {
    this.#refusals.delete(kind);
  }

  /** False when the request should be given up. Later ones then are too, at their first refusal. */
  recordRefusal(kind: string, { retryAfterMs }: BusyError): boolean {
    const now = performance.now();
    const earlier = this.#refusals.get(kind);
    const firstAt = earlier && now - earlier.lastAt < 2 * this.#limitMs ? earlier.firstAt : now;
    this.#refusals.set(kind, { firstAt, lastAt: now });
    if (now - firstAt >= this.#limitMs) return false;
    const pauseMs = Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS, this.#limitMs);
    this.#pausedUntil = Math.max(this.#pausedUntil, now + pauseMs);
    return true;
  }

  /** Waits before the next try of a request that has been refused so many times. */
  async wait(refusals: number, signal: AbortSignal): Promise<void> {
    const delayMs = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** refusals);
    await sleep(withJitter(Math.min(delayMs, this.#limitMs / 4)), signal);
    while (this.isPaused) {
      await sleep(this.#pausedUntil - performance.now() + withJitter(FIRST_DELAY_MS), signal);
    }
  }
}

/** A date counts by the server's clock, where the reply shows that. */
function retryAfterMsOf(response: Response): number {
  const text = response.headers.get('retry-after') ?? '';
  if (/^\d+(\.\d+)?$/.test(text)) return 1000 * Number(text);
  const waitMs = Date.parse(text) - Date.now() - (clockOffsetOf(response) ?? 0);
  return Number.isNaN(waitMs) ? 0 : Math.max(0, waitMs);
}
