import { LRUCache } from 'lru-cache';
import { joinPath } from '../format/index.ts';
import { firstIndex, getOrAdd } from '../util/index.ts';
import type { EntryType } from './changes.ts';
import {
  type Entry,
  type FileEntry,
  type FolderEntry,
  type RowSource,
  scanEntries,
} from './entries.ts';
import type { KnownRecord } from './known-record.ts';
import { KEYS, placeOfKey } from './rows.ts';

const FOLDERS_KEPT = 64;
const ENTRIES_KEPT = 50_000;
/** Past this many changes, listing a folder again is as quick as updating its listing. */
const MOST_OUTDATED = 200;
/** Text without such a character is in NFC already. */
const MAY_BE_DECOMPOSED = /[\u0300-\uffff]/;

/** The entries of one folder. A file and a subfolder that were made at once can share a name. */
export class Listing {
  /** Both lists are sorted by name, comparing UTF-16 code units. */
  readonly folders: FolderEntry[] = [];
  readonly files: FileEntry[] = [];
  /** The entries whose names are not in NFC, by the NFC form of their names. */
  #unusual: Map<string, Entry[]> | undefined;

  /** Folders, then files. */
  get entries(): Entry[] {
    return (this.folders as Entry[]).concat(this.files);
  }

  get size(): number {
    return this.folders.length + this.files.length;
  }

  /** The entries must come in the order of their names. */
  append(entries: readonly Entry[]): void {
    for (const entry of entries) this.#listOf(entry.type).push(entry);
  }

  /** A copy in which these names have just these entries. */
  with(changed: ReadonlyMap<string, readonly Entry[]>): Listing {
    const copy = new Listing();
    copy.append(this.entries.filter(({ name }) => !changed.has(name)));
    for (const entry of [...changed.values()].flat()) {
      const list = copy.#listOf(entry.type);
      list.splice(indexOf(list, entry.name), 0, entry);
    }
    return copy;
  }

  /** Finds an entry by its exact name. Without a type, a folder comes before a file. */
  get(name: string, type?: EntryType): Entry | undefined {
    if (!type) return this.get(name, 'folder') ?? this.get(name, 'file');
    const list = this.#listOf(type);
    const entry = list[indexOf(list, name)];
    return entry?.name === name ? entry : undefined;
  }

  /** The entries whose names are this one in any Unicode spelling. */
  spellings(name: string): Entry[] {
    const normal = name.normalize('NFC');
    this.#unusual ??= this.#findUnusual();
    const usual = [this.get(normal, 'folder'), this.get(normal, 'file')];
    return [...usual.filter((it) => it !== undefined), ...(this.#unusual.get(normal) ?? [])];
  }

  #listOf(type: EntryType): Entry[] {
    return type === 'file' ? this.files : this.folders;
  }

  #findUnusual(): Map<string, Entry[]> {
    const unusual = new Map<string, Entry[]>();
    for (const entry of this.entries) {
      const normal = MAY_BE_DECOMPOSED.test(entry.name) ? entry.name.normalize('NFC') : entry.name;
      if (normal !== entry.name) getOrAdd(unusual, normal, () => []).push(entry);
    }
    return unusual;
  }
}

function indexOf(list: readonly Entry[], name: string): number {
  return firstIndex(list, (entry) => entry.name >= name);
}

interface Kept {
  listing: Listing;
  /** Names whose entries have changed since it was made. */
  outdated: ReadonlySet<string>;
}

/** The folders that were listed lately in one view, or in those before it. */
export class ListingCache {
  readonly #view: RowSource;
  readonly #loading = new Map<string, Promise<Listing>>();
  readonly #kept = new LRUCache<string, Kept>({
    max: FOLDERS_KEPT,
    maxSize: ENTRIES_KEPT,
    // There is room for two folders of any size, such as a move's two ends, and for those above
    // them.
    sizeCalculation: ({ listing }) => Math.min(listing.size + 1, 0.4 * ENTRIES_KEPT),
  });

  constructor(view: RowSource) {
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
      const loading = kept ? this.#update(folder, kept) : this.#load(folder);
      const listing = await loading.finally(() => this.#loading.delete(folder));
      this.#kept.set(folder, { listing, outdated: new Set() });
      return listing;
    });
  }

  /**
   * Takes over the listings of the view that lacks only `added`, so that one rename relists no
   * folder.
   */
  inherit(before: ListingCache, added: readonly KnownRecord[]): void {
    const changed = new Map<string, string[]>();
    for (const { key } of added.flatMap(({ rows }) => rows)) {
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

  async #update(folder: string, { listing, outdated }: Kept): Promise<Listing> {
    const changed = new Map<string, Entry[]>();
    for (const name of [...outdated].sort()) {
      const found = getOrAdd(changed, name, () => []);
      const prefix = KEYS.entry(joinPath(folder, name));
      for await (const entries of scanEntries(this.#view, prefix, 'often')) found.push(...entries);
    }
    return listing.with(changed);
  }
}
