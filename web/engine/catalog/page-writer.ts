import type { Bytes } from '../util/index.ts';
import { at } from '../util/index.ts';
import type { PageLink } from './changes.ts';
import { packJson } from './record.ts';
import type { Keyed, Page } from './rows.ts';

/** Even of the longest keys, a page of links holds this many, so that the tree narrows. */
const LEAST_LINKS = 4;

/** Stores a page, and gives its offset and length. */
type Append = (packed: Bytes) => Promise<[offset: number, length: number]>;

interface OpenPage extends Page {
  firstKey: string;
  characters: number;
}

/** Builds a tree from facts that come in order. It holds one page of each level at a time. */
export class PageWriter {
  readonly #pageCharacters: number;
  readonly #append: Append;
  /** From the leaves up. */
  readonly #levels: (OpenPage | undefined)[] = [];

  constructor(pageCharacters: number, append: Append) {
    this.#pageCharacters = pageCharacters;
    this.#append = append;
  }

  /** All the facts of one key, which no page parts. */
  async add(facts: readonly Keyed[]): Promise<void> {
    const page = this.#levels[0] ?? this.#begin(0, at(facts, 0).key);
    for (const { key, row, by } of facts) {
      const stored = row ?? { type: 'cancel', key, hash: by as string };
      page.rows.push(stored);
      page.characters += JSON.stringify(stored).length;
    }
    if (page.characters >= this.#pageCharacters) await this.#close(0);
  }

  /** The link to the top of the tree. */
  async finish(): Promise<PageLink> {
    for (let level = 0; ; level++) {
      const page = this.#levels[level];
      const isTop = level === this.#levels.length - 1 && page?.pages.length === 1;
      if (isTop) return at(page.pages, 0);
      if (page) await this.#close(level);
    }
  }

  #begin(level: number, firstKey: string): OpenPage {
    const page = { rows: [], pages: [], firstKey, characters: 0 };
    this.#levels[level] = page;
    return page;
  }

  async #close(level: number): Promise<void> {
    const { rows, pages, firstKey } = at(this.#levels, level);
    this.#levels[level] = undefined;
    const link: PageLink = [firstKey, ...(await this.#append(await packJson({ rows, pages })))];
    const parent = this.#levels[level + 1] ?? this.#begin(level + 1, firstKey);
    parent.pages.push(link);
    parent.characters += JSON.stringify(link).length;
    const isFull = parent.characters >= this.#pageCharacters && parent.pages.length >= LEAST_LINKS;
    if (isFull) await this.#close(level + 1);
  }
}
