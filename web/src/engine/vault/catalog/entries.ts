import { splitPath } from '../paths.ts';
import { byPosition, type FileVersion } from './changes.ts';
import type { FileRow, FolderRow } from './rows.ts';

interface EntryBase {
  name: string;
  path: string;
  /** The records whose versions make up this entry. */
  records: string[];
}

/** A file, as its newest version. */
export interface FileEntry extends EntryBase, FileVersion {
  type: 'file';
  /** Versions that it replaced or that were written at the same time, newest first. */
  earlier: FileVersion[];
}

export interface FolderEntry extends EntryBase {
  type: 'folder';
  /** When something was last stored in it. */
  modified: number;
}

export type Entry = FileEntry | FolderEntry;

/** The entries of one folder. A file and a subfolder that were made at once can share a name. */
export class Listing {
  readonly files = new Map<string, FileEntry>();
  readonly folders = new Map<string, FolderEntry>();

  constructor(rows: readonly (FileRow | FolderRow)[]) {
    for (const row of rows.toSorted(byPosition).reverse()) {
      const { name } = splitPath(row.path);
      if (row.type === 'file') this.#addFile(name, row);
      else this.#addFolder(name, row);
    }
  }

  /** Folders, then files, each in code point order. */
  get entries(): Entry[] {
    const byName = (a: Entry, b: Entry): number => (a.name < b.name ? -1 : 1);
    return [...[...this.folders.values()].sort(byName), ...[...this.files.values()].sort(byName)];
  }

  #addFolder(name: string, { path, hash, time }: FolderRow): void {
    const newer = this.folders.get(name);
    if (newer) newer.records.push(hash);
    else this.folders.set(name, { type: 'folder', name, path, modified: time, records: [hash] });
  }

  #addFile(name: string, { path, hash, versions }: FileRow): void {
    for (const version of versions.toReversed()) {
      const newer = this.files.get(name);
      if (newer) newer.earlier.push(version);
      else this.files.set(name, { type: 'file', name, path, ...version, earlier: [], records: [] });
    }
    this.files.get(name)?.records.push(hash);
  }
}
