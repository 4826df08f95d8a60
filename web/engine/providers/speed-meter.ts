const HALF_LIFE_MS = 2000;
/** After this long unused, a provider gets a fresh chance. */
const FORGET_AFTER_MS = 30_000;

/** Bytes a second while busy. Requests that overlap share their time, so load does not skew it. */
export class SpeedMeter {
  #active = 0;
  #bytes = 0;
  #busyMs = 0;
  #updatedAt = 0;
  #hasFinishedOne = false;

  /** Undefined until a request has ended, and again once the figure is stale. */
  get bytesPerSecond(): number | undefined {
    this.#advance();
    return this.#hasFinishedOne ? (1000 * this.#bytes) / Math.max(this.#busyMs, 1) : undefined;
  }

  start(): void {
    this.#advance();
    this.#updatedAt = performance.now();
    this.#active += 1;
  }

  add(bytes: number): void {
    this.#advance();
    this.#bytes += bytes;
  }

  stop(): void {
    this.#advance();
    this.#active -= 1;
    this.#hasFinishedOne = true;
  }

  #advance(): void {
    const now = performance.now();
    const elapsed = now - this.#updatedAt;
    if (this.#active > 0) {
      const kept = 0.5 ** (elapsed / HALF_LIFE_MS);
      this.#bytes *= kept;
      this.#busyMs = this.#busyMs * kept + elapsed;
      this.#updatedAt = now;
    } else if (elapsed > FORGET_AFTER_MS) {
      this.#bytes = 0;
      this.#busyMs = 0;
      this.#hasFinishedOne = false;
    }
  }
}
