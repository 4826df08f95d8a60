import type { Bindings, Chunker } from '#wasm/index.js';
import { type Bytes, KIB } from '../util/index.ts';
import type { Staging } from './staging.ts';

/** Small enough to stay in the cache, and large enough that little is staged twice. */
const STAGED_BYTES = 512 * KIB;

/** Runs the Rust chunker over data of any length, through the staging area. */
export class Cutter {
  readonly #bindings: Bindings;
  readonly #staging: Staging;
  #last: { gear: Bytes; averageBytes: number; chunker: Chunker } | undefined;

  constructor(bindings: Bindings, staging: Staging) {
    this.#bindings = bindings;
    this.#staging = staging;
  }

  cut(gear: Bytes, averageBytes: number, data: Uint8Array, isOpen: boolean): number[] {
    const chunker = this.#chunkerFor(gear, averageBytes);
    const longest = 2 * averageBytes;
    const area = this.#staging.reserve(STAGED_BYTES + longest);
    const lengths: number[] = [];
    for (let offset = 0, isLast = false; !isLast; ) {
      const staged = data.subarray(offset, offset + STAGED_BYTES + longest);
      this.#staging.view.set(staged);
      isLast = offset + staged.length === data.length;
      // With less than the longest chunk in sight, a cut would depend on where the staged part ends.
      const least = isLast && !isOpen ? 1 : longest;
      let start = 0;
      while (staged.length - start >= least) {
        const length = chunker.cut(area, start, staged.length);
        lengths.push(length);
        start += length;
      }
      offset += start;
    }
    return lengths;
  }

  #chunkerFor(gear: Bytes, averageBytes: number): Chunker {
    if (this.#last?.gear === gear && this.#last.averageBytes === averageBytes) {
      return this.#last.chunker;
    }
    const chunker = new this.#bindings.Chunker(gear, averageBytes);
    this.#last?.chunker.free();
    this.#last = { gear, averageBytes, chunker };
    return chunker;
  }
}
