import type { ByteRange } from '../format/pack.ts';
import { at, firstIndex } from '../util/lists.ts';

/** Things that lie end to end, such as files or stripes. */
export class Row<Item> {
  readonly length: number;
  readonly #items: readonly Item[];
  readonly #ends: number[];

  constructor(items: readonly Item[], lengthOf: (item: Item) => number) {
    let end = 0;
    this.#items = items;
    this.#ends = items.map((item) => (end += lengthOf(item)));
    this.length = end;
  }

  /** The items that a range touches, each with the range within it. */
  *partsOf({ offset, length }: ByteRange): Generator<ByteRange & { item: Item }> {
    let index = firstIndex(this.#ends, (end) => end > offset);
    for (let from = offset; from < offset + length; index++) {
      const to = Math.min(at(this.#ends, index), offset + length);
      const start = this.#ends[index - 1] ?? 0;
      if (to > from)
        yield { item: at(this.#items, index), offset: from - start, length: to - from };
      from = to;
    }
  }
}
