/** A put that is this slow is no better than a stalled one: a twelfth of 1 Mbit/s. */
const SLOWEST_BYTES_PER_MS = 10;

export interface StallWatchOptions {
  stallMs: number;
  /** The size of the request's body. */
  bodyBytes: number;
  /** Whether the provider answers another request. */
  probe(): Promise<boolean>;
  onStall(): void;
}

/**
 * Times a request out by its silence, not its duration, so that a slow link still finishes.
 *
 * Buffers and proxies can swallow megabytes of a body at once, and then report nothing while it
 * trickles on. So a silent upload gets the time that its size could take, as long as the provider
 * shows other signs of life.
 */
export class StallWatch {
  readonly #timer: ReturnType<typeof setInterval>;
  #progressAt = performance.now();
  #aliveAt = this.#progressAt;

  constructor({ stallMs, bodyBytes, probe, onStall }: StallWatchOptions) {
    const longestSilenceMs = stallMs + bodyBytes / SLOWEST_BYTES_PER_MS;
    this.#timer = setInterval(async () => {
      const now = performance.now();
      if (now - this.#aliveAt > stallMs || now - this.#progressAt > longestSilenceMs) onStall();
      else if (bodyBytes > 0 && now - this.#aliveAt > stallMs / 4 && (await probe())) {
        this.#aliveAt = performance.now();
      }
    }, stallMs / 4);
  }

  noteProgress(): void {
    this.#progressAt = performance.now();
    this.#aliveAt = this.#progressAt;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
