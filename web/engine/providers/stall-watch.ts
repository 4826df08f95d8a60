import { ProviderError } from '../errors.ts';

/** The least speed of the device's link, for requests that report their progress: 8 kbit/s. */
const LEAST_BYTES_PER_MS = 1;
/** The speed that is assumed for uploads while buffers hide their progress: 80 kbit/s. */
const HIDDEN_BYTES_PER_MS = 10;

/** Requests under way on this device. They may all share one link. */
let activeRequests = 0;

/** A request was ended for lack of progress. */
export class StallError extends ProviderError {
  constructor(message: string) {
    super('transient', message);
  }
}

export interface StallWatchOptions {
  stallMs: number;
  /** The size of the request's body. */
  bodyBytes: number;
  /** Whether the provider answers another request. */
  probe(): Promise<boolean>;
  onStall(error: StallError): void;
}

/**
 * Times a request out when it is silent for `stallMs`, or stays that long below its share of the
 * least speed. Its duration does not matter, so a slow link still finishes.
 *
 * Buffers and proxies can swallow megabytes of a body at once, and then report nothing while it
 * trickles on. So a silent upload gets the time that its size could take, as long as the provider
 * shows other signs of life.
 */
export class StallWatch {
  readonly #timer: ReturnType<typeof setInterval>;
  #aliveAt = performance.now();
  #updatedAt = this.#aliveAt;
  #reportedBytes = 0;
  /** Since the request last kept up: what it has moved, and its share of the link's time. */
  #lap = { startedAt: this.#aliveAt, bytes: 0, linkMs: 0 };

  constructor({ stallMs, bodyBytes, probe, onStall }: StallWatchOptions) {
    activeRequests += 1;
    this.#timer = setInterval(async () => {
      const now = this.#update();
      const { startedAt, linkMs } = this.#lap;
      if (now - this.#aliveAt > stallMs) {
        onStall(new StallError('it stopped answering'));
      } else if (now - startedAt > stallMs && linkMs * HIDDEN_BYTES_PER_MS > bodyBytes) {
        onStall(new StallError('it is too slow'));
      } else if (bodyBytes > 0 && now - this.#aliveAt > stallMs / 4 && (await probe())) {
        this.#aliveAt = performance.now();
      }
    }, stallMs / 4);
  }

  /** `bytes` starts again from zero with each page of a listing, and when a body is sent again. */
  recordProgress(bytes: number): void {
    const isFirst = this.#reportedBytes === 0;
    this.#aliveAt = this.#update();
    this.#lap.bytes += bytes > this.#reportedBytes ? bytes - this.#reportedBytes : bytes;
    this.#reportedBytes = bytes;
    if (isFirst || this.#lap.bytes >= this.#lap.linkMs * LEAST_BYTES_PER_MS) this.restart();
  }

  restart(): void {
    this.#aliveAt = this.#update();
    this.#lap = { startedAt: this.#aliveAt, bytes: 0, linkMs: 0 };
  }

  /** Call it exactly once. */
  stop(): void {
    activeRequests -= 1;
    clearInterval(this.#timer);
  }

  #update(): number {
    const now = performance.now();
    this.#lap.linkMs += (now - this.#updatedAt) / activeRequests;
    this.#updatedAt = now;
    return now;
  }
}
