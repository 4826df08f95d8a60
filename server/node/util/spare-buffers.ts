import { MIB } from '../../../web/engine/util/index.ts';

/** Reused, because the page faults of a fresh buffer cost more than the copy that fills it. */
export class SpareBuffers {
  readonly length: number;
  readonly #maxSpares: number;
  readonly #spares: Buffer[] = [];

  constructor(length: number, maxSpares: number) {
    this.length = length;
    this.#maxSpares = maxSpares;
  }

  /** It still holds its last user's bytes. */
  take(): Buffer {
    // Only a resizable buffer starts on a page, as `UncachedFile` needs.
    const maxByteLength = this.length;
    return this.#spares.pop() ?? Buffer.from(new ArrayBuffer(this.length, { maxByteLength }));
  }

  give(buffer: Buffer): void {
    if (this.#spares.length < this.#maxSpares) this.#spares.push(buffer);
  }
}

/** Sockets deliver 64 KiB at a time, and each read or write of a file is a trip to the thread pool. */
export const fileBuffers = new SpareBuffers(MIB, 16);
