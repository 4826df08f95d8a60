import { zstd } from '#wasm/index.js';
import { MIB } from '../util/index.ts';

/** The most that one frame may expand to. */
export const MAX_FRAME_BYTES = MIB;

type Frames = InstanceType<typeof zstd.bindings.Frames>;

/** Compresses and expands single frames. */
export class Zstd {
  readonly #frames: Frames;
  readonly #memory: WebAssembly.Memory;

  constructor(memory: WebAssembly.Memory) {
    this.#frames = new zstd.bindings.Frames(MAX_FRAME_BYTES);
    this.#memory = memory;
  }

  /** Gives the frame's length, or undefined if it does not fit `target`, which may overlap `plain`. */
  compress(plain: Uint8Array, target: Uint8Array, level: number): number | undefined {
    this.#view(this.#frames.input(), plain.length).set(plain);
    const length = this.#frames.compress(plain.length, target.length, level);
    if (length !== undefined) target.set(this.#view(this.#frames.output(), length));
    return length;
  }

  /** Fills `target` from `offset` of the frame's data. False unless that has exactly `size` bytes. */
  expand(frame: Uint8Array, size: number, offset: number, target: Uint8Array): boolean {
    this.#view(this.#frames.input(), frame.length).set(frame);
    if (this.#frames.expand(frame.length, size) !== size) return false;
    target.set(this.#view(this.#frames.output() + offset, target.length));
    return true;
  }

  /** Any call into Rust may grow the memory, and so empty the view. */
  #view(address: number, length: number): Uint8Array {
    if (length > MAX_FRAME_BYTES) throw new RangeError(`${length} bytes are too many for a frame.`);
    return new Uint8Array(this.#memory.buffer, address, length);
  }
}
