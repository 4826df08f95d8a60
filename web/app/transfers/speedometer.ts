/** Bytes arrive a stripe at a time, so a short window would make the figure jump. */
const WINDOW_MS = 8000;
const LEAST_MS = 500;

/** The recent speed of a count of bytes. */
export class Speedometer {
  #samples: { time: number; bytes: number }[] = [];

  /** Bytes a second. Undefined until there is enough to go on, and while nothing moves. */
  measure(bytes: number, time = performance.now()): number | undefined {
    this.#samples.push({ time, bytes });
    while (time - (this.#samples[1]?.time ?? time) >= WINDOW_MS) this.#samples.shift();
    const [first] = this.#samples;
    if (!first || time - first.time < LEAST_MS || bytes <= first.bytes) return undefined;
    return (1000 * (bytes - first.bytes)) / (time - first.time);
  }

  reset(): void {
    this.#samples = [];
  }
}
