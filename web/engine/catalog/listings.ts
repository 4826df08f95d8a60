import { LRUCache } from 'lru-cache';
import { joinPath } from '../format/paths.ts';
import { getOrAdd } from '../util/lists.ts';
import { type Entry, scanEntries } from './entries.ts';
import type { KnownRecord } from './known-record.ts';
import { Listing } from './listing.ts';
import { KEYS, placeOfKey } from './rows.ts';
import type { View } from './view.ts';

const FOLDERS_KEPT = 64;
const ENTRIES_KEPT = 50_000;
/** Past this many changes, listing a folder again is as quick as repairing its listing. */
const MOST_OUTDATED = 200;

interface Kept {
  listing: Listing;
  /** Names whose entries have changed since it was made. */
  outdated: ReadonlySet<string>;
}

/** The folders that were listed lately in one view, or in those before it. */
export class Listings {
  readonly #view: View;
  readonly #loading = new Map<string, Promise<Listing>>();
  readonly #kept = new LRUCache<string, Kept>({
    max: FOLDERS_KEPT,
    maxSize: ENTRIES_KEPT,
    // There is room for two folders of any size, such as a move's two ends, and for those above them.
    sizeCalculation: ({ listing }) => Math.min(listing.size + 1, 0.4 * ENTRIES_KEPT),
  });

  constructor(view: View) {
    this.#view = view;
  }

  /** Whether `of` has next to nothing to read. */
  has(folder: string): boolean {
    return this.#kept.has(folder) || this.#loading.has(folder);
  }

  async of(folder: string): Promise<Listing> {
    const kept = this.#kept.get(folder);
    if (kept?.outdated.size === 0) return kept.listing;
    return getOrAdd(this.#loading, folder, async () => {
      const loading = kept ? this.#repair(folder, kept) : this.#load(folder);
      const listing = await loading.finally(() => this.#loading.delete(folder));
      this.#kept.set(folder, { listing, outdated: new Set() });
      return listing;
    });
  }

  /** Takes over those of the view that lacks only `news`, so that one rename relists no folder. */
  inherit(before: Listings, news: readonly KnownRecord[]): void {
    const changed = new Map<string, string[]>();
    for (const { key } of news.flatMap(({ rows }) => rows)) {
      const place = placeOfKey(key);
      if (place) getOrAdd(changed, place.folder, () => []).push(place.name);
    }
    for (const [folder, kept] of [...before.#kept.entries()].reverse()) {
      const outdated = new Set([...kept.outdated, ...(changed.get(folder) ?? [])]);
      if (outdated.size <= MOST_OUTDATED) this.#kept.set(folder, { ...kept, outdated });
    }
  }

  async #load(folder: string): Promise<Listing> {
    const listing = new Listing();
    for await (const entries of scanEntries(this.#view, KEYS.inFolder(folder), 'often')) {
      listing.append(entries);
    }
    return listing;
  }

  async #repair(folder: string, { listing, outdated }: Kept): Promise<Listing> {
    const changed = new Map<string, Entry[]>();
    for (const name of [...outdated].sort()) {
      const found = getOrAdd(changed, name, () => []);
      const prefix = KEYS.entry(joinPath(folder, name));
      for await (const entries of scanEntries(this.#view, prefix, 'often')) found.push(...entries);
    }
    return listing.with(changed);
  }
}
