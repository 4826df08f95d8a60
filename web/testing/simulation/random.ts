import { createCipheriv, createHash } from 'node:crypto';

const BLOCK = Buffer.alloc(16_384);

/** All that is random in one run, from one seed. */
export class Random {
  readonly #stream: ReturnType<typeof createCipheriv>;
  #block: Buffer = Buffer.alloc(0);
  #used = 0;

  constructor(seed: number) {
    const key = createHash('sha256').update(String(seed)).digest();
    this.#stream = createCipheriv('aes-256-ctr', key, Buffer.alloc(16));
  }

  /** At most a block's worth. */
  fill<Target extends Uint8Array>(target: Target): Target {
    const start = this.#take(target.length);
    target.set(this.#block.subarray(start, start + target.length));
    return target;
  }

  fraction(): number {
    const start = this.#take(4);
    return this.#block.readUInt32BE(start) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** Both ends are included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  #take(length: number): number {
    if (this.#used + length > this.#block.length) {
      this.#block = this.#stream.update(BLOCK);
      this.#used = 0;
    }
    this.#used += length;
    return this.#used - length;
  }
}
