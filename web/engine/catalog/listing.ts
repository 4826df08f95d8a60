import { firstIndex, getOrAdd } from '../util/lists.ts';
import type { EntryType } from './changes.ts';
import type { Entry, FileEntry, FolderEntry } from './entries.ts';

/** Text without such a character is in NFC already. */
const MAY_BE_DECOMPOSED = /[\u0300-\uffff]/;

/** The entries of one folder. A file and a subfolder that were made at once can share a name. */
export class Listing {
  /** Each by name, comparing UTF-16 code units. */
  readonly folders: FolderEntry[] = [];
  readonly files: FileEntry[] = [];
  /** The entries whose names are not in NFC, by what those are in it. */
  #unusual: Map<string, Entry[]> | undefined;

  /** Folders, then files. */
  get entries(): Entry[] {
    return (this.folders as Entry[]).concat(this.files);
  }

  get size(): number {
    return this.folders.length + this.files.length;
  }

  /** In the order of their names. */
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

  /** By its exact name. Without a type, a folder comes before a file. */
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
