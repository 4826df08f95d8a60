import type { Bytes } from '../util/index.ts';
import { at } from '../util/index.ts';
import type { PageLink } from './changes.ts';
import { packJson } from './record.ts';
import { keyed, type Page, type Row } from './rows.ts';

/** Even of the longest keys, a page of links holds this many, so that the tree narrows. */
const LEAST_LINKS = 4;

interface OpenPage extends Page {
  firstKey: string;
  characters: number;
}

/** Builds a tree from rows that come in order. It holds one page of each level at a time. */
export class PageWriter {
  readonly #pageCharacters: number;
  readonly #append: (bytes: Bytes) => Promise<void>;
  /** From the leaves up. */
  readonly #levels: (OpenPage | undefined)[] = [];
  #offset = 0;

  constructor(pageCharacters: number, append: (bytes: Bytes) => Promise<void>) {
    this.#pageCharacters = pageCharacters;
    this.#append = append;
  }

  async add(row: Row): Promise<void> {
    const page = this.#levels[0] ?? this.#begin(0, keyed(row).key);
    page.rows.push(row);
    page.characters += JSON.stringify(row).length;
    if (page.characters >= this.#pageCharacters) await this.#close(0);
  }

  /** The links at the top of the tree. */
  async finish(): Promise<PageLink[]> {
    for (let level = 0; level === 0 || level < this.#levels.length - 1; level++) {
      if (this.#levels[level]) await this.#close(level);
    }
    return this.#levels.at(-1)?.pages ?? [];
  }

  #begin(level: number, firstKey: string): OpenPage {
    const page = { rows: [], pages: [], firstKey, characters: 0 };
    this.#levels[level] = page;
    return page;
  }

  async #close(level: number): Promise<void> {
    const { rows, pages, firstKey } = at(this.#levels, level);
    this.#levels[level] = undefined;
    const bytes = await packJson({ rows, pages });
    const link: PageLink = [firstKey, this.#offset, bytes.length];
    this.#offset += bytes.length;
    await this.#append(bytes);
    const parent = this.#levels[level + 1] ?? this.#begin(level + 1, firstKey);
    parent.pages.push(link);
    parent.characters += JSON.stringify(link).length;
    const isFull = parent.characters >= this.#pageCharacters && parent.pages.length >= LEAST_LINKS;
    if (isFull) await this.#close(level + 1);
  }
}
