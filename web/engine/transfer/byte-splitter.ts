import type { Bytes } from '../util/index.ts';

/** Cuts the stream from `Vault.readAll` back into its files. */
export class ByteSplitter {
  readonly #source: AsyncGenerator<Bytes>;
  #rest: Bytes = new Uint8Array(0);

  constructor(source: AsyncGenerator<Bytes>) {
    this.#source = source;
  }

  /** The next `length` bytes, as views that share their buffers. Read them all before the next. */
  async *take(length: number): AsyncGenerator<Bytes> {
    for (let left = length; left > 0; ) {
      if (this.#rest.length === 0) {
        const next = await this.#source.next();
        if (next.done) throw new RangeError(`The stream ended ${left} bytes early.`);
        this.#rest = next.value;
      }
      const part = this.#rest.subarray(0, left);
      this.#rest = this.#rest.subarray(part.length);
      left -= part.length;
      yield part;
    }
  }

  async close(): Promise<void> {
    await this.#source.return(undefined);
  }
}
