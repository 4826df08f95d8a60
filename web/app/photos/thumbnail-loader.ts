import { LRUCache } from 'lru-cache';
import { abandonOnAbort, type Bytes } from '../../engine/index.ts';

/** Some thousand thumbnails. */
const BYTES_KEPT = 24_000_000;
/** Enough that a request's round trip hardly counts, and few enough that the next need not wait long. */
const BATCH = 48;

interface Wish<Item> {
  item: Item;
  signal: AbortSignal;
  resolve(bytes: Bytes | undefined): void;
}

/** What a grid of tiles gets its pictures from. */
export interface ThumbnailSource<Item> {
  /** Undefined if it has none. */
  get(item: Item, signal: AbortSignal): Promise<Bytes | undefined>;
  /** Those that may be wanted next, the likeliest first. It replaces the last such list. */
  expect(items: readonly Item[]): void;
}

/**
 * Fetches stored thumbnails many at a time, one batch after another. What has scrolled out of sight
 * before its turn is not fetched.
 */
export class ThumbnailLoader<Item> implements ThumbnailSource<Item> {
  readonly #keyOf: (item: Item) => string;
  readonly #read: (items: Item[]) => Promise<(Bytes | undefined)[]>;
  readonly #kept = new LRUCache<string, Bytes>({
    maxSize: BYTES_KEPT,
    sizeCalculation: ({ length }, key) => length + key.length + 1,
  });
  #wishes: Wish<Item>[] = [];
  #expected: Item[] = [];
  #isRunning = false;

  /** `read` gives one result for each item. */
  constructor(
    keyOf: (item: Item) => string,
    read: (items: Item[]) => Promise<(Bytes | undefined)[]>,
  ) {
    this.#keyOf = keyOf;
    this.#read = read;
  }

  peek(item: Item): Bytes | undefined {
    return this.#kept.get(this.#keyOf(item));
  }

  keep(item: Item, bytes: Bytes): void {
    // A copy, since a part of a batch would keep all of that in memory.
    this.#kept.set(this.#keyOf(item), bytes.slice());
  }

  async get(item: Item, signal: AbortSignal): Promise<Bytes | undefined> {
    const kept = this.peek(item);
    if (kept) return kept;
    const wished = new Promise<Bytes | undefined>((resolve) => {
      this.#wishes.push({ item, signal, resolve });
    });
    void this.#run();
    return abandonOnAbort(wished, signal);
  }

  expect(items: readonly Item[]): void {
    this.#expected = [...items];
    void this.#run();
  }

  async #run(): Promise<void> {
    if (this.#isRunning) return;
    this.#isRunning = true;
    // All the tiles of one screen ask first.
    await new Promise((resolve) => setTimeout(resolve));
    for (let batch = this.#nextBatch(); batch.size > 0; batch = this.#nextBatch()) {
      const items = [...batch.values()];
      // A tile without its picture still has its name, and opening the file tells the cause.
      const found = await this.#read(items).catch(() => []);
      for (const [i, item] of items.entries()) {
        const bytes = found[i];
        if (bytes) this.keep(item, bytes);
      }
      const isAnswered = ({ item }: Wish<Item>): boolean => batch.has(this.#keyOf(item));
      for (const { item, resolve } of this.#wishes.filter(isAnswered)) resolve(this.peek(item));
      this.#wishes = this.#wishes.filter((it) => !isAnswered(it));
    }
    this.#isRunning = false;
  }

  #nextBatch(): Map<string, Item> {
    this.#wishes = this.#wishes.filter(({ signal }) => !signal.aborted);
    const batch = new Map(this.#wishes.map(({ item }) => [this.#keyOf(item), item]));
    while (batch.size < BATCH && this.#expected.length > 0) {
      const item = this.#expected.shift() as Item;
      if (!this.peek(item)) batch.set(this.#keyOf(item), item);
    }
    return batch;
  }
}
