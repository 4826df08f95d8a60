/** As many as a number holds. Two packs of a vault do not share so many by chance. */
const DIGITS = 13;

/** Many packs, each by the first digits of its hash, in eight bytes. Add them all, and then ask. */
export class PackSet {
  size = 0;
  #prefixes = new Float64Array(16);
  #isSorted = true;

  add(hash: string): void {
    if (this.size === this.#prefixes.length) {
      const grown = new Float64Array(2 * this.size);
      grown.set(this.#prefixes);
      this.#prefixes = grown;
    }
    this.#prefixes[this.size++] = prefixOf(hash);
    this.#isSorted = false;
  }

  has(hash: string): boolean {
    const sorted = this.#sorted;
    const prefix = prefixOf(hash);
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((sorted[middle] as number) < prefix) low = middle + 1;
      else high = middle;
    }
    return low < this.size && sorted[low] === prefix;
  }

  /** The digits that it keeps of a hash. */
  static shorten(hash: string): string {
    return hash.slice(0, DIGITS);
  }

  /** The shortened hash at this place in their order. */
  at(index: number): string {
    return (this.#sorted[index] as number).toString(16).padStart(DIGITS, '0');
  }

  get #sorted(): Float64Array {
    if (!this.#isSorted) this.#prefixes.subarray(0, this.size).sort();
    this.#isSorted = true;
    return this.#prefixes;
  }
}

function prefixOf(hash: string): number {
  return Number.parseInt(PackSet.shorten(hash), 16);
}
