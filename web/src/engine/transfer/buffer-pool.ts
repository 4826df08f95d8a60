import { type Bytes, KIB } from '../util/bytes.ts';
import { collectSoon } from '../util/collector.ts';

const LEAST_POOLED_BYTES = 256 * KIB;

/** Reuses large buffers: filling a fresh one costs twenty times more, in page faults. */
export class BufferPool {
  readonly #capacityBytes: number;
  /** Oldest first. */
  #free: ArrayBuffer[] = [];
  #freeBytes = 0;

  constructor(capacityBytes: number) {
    this.#capacityBytes = capacityBytes;
  }

  /** A view of a buffer that nothing else uses. It holds whatever its last user left. */
  take(length: number): Bytes {
    const index = this.#free.findLastIndex(
      ({ byteLength }) => byteLength >= length && byteLength <= 2 * length,
    );
    const [buffer] = index < 0 ? [] : this.#free.splice(index, 1);
    if (!buffer) return new Uint8Array(length);
    this.#freeBytes -= buffer.byteLength;
    return new Uint8Array(buffer, 0, length);
  }

  /** Takes back the whole buffer under `view`. One that was moved away is empty, and ignored. */
  give({ buffer }: Bytes): void {
    if (buffer.byteLength < LEAST_POOLED_BYTES) return;
    this.#free.push(buffer);
    this.#freeBytes += buffer.byteLength;
    while (this.#freeBytes > this.#capacityBytes) {
      this.#freeBytes -= this.#free.shift()?.byteLength ?? 0;
    }
  }

  clear(): void {
    if (this.#freeBytes === 0) return;
    this.#free = [];
    this.#freeBytes = 0;
    // The more a thread held at its last collection, the more it must grow before the next.
    collectSoon(4 * this.#capacityBytes);
  }
}
