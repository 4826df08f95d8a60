import type { Area, Bindings } from '#wasm/index.js';

/** The one area of WebAssembly memory that callers' bytes are copied through. */
export class Staging {
  readonly #bindings: Bindings;
  readonly #memory: WebAssembly.Memory;
  #area: Area;
  #capacity = 0;
  #view: Uint8Array = new Uint8Array();

  constructor(bindings: Bindings, memory: WebAssembly.Memory) {
    this.#bindings = bindings;
    this.#memory = memory;
    this.#area = new bindings.Area(0);
  }

  /** The area, with room for `bytes`. What it held may be lost. */
  reserve(bytes: number): Area {
    if (bytes > this.#capacity) {
      const larger = new this.#bindings.Area(bytes);
      this.#area.free();
      this.#area = larger;
      this.#capacity = bytes;
    }
    return this.#area;
  }

  /** The area's bytes. Any call into Rust that allocates may grow the memory and empty the view. */
  get view(): Uint8Array {
    if (this.#view.length !== this.#capacity) {
      this.#view = new Uint8Array(this.#memory.buffer, this.#area.address(), this.#capacity);
    }
    return this.#view;
  }
}
