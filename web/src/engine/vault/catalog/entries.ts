import { getOrAdd } from '../../util/lists.ts';
import { joinPath, splitPath } from '../paths.ts';
import type { CatalogRecord, EntryType, FileVersion } from './record.ts';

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

/** A record's place in the order that all devices agree on. */
export interface Position {
  hash: string;
  depth: number;
}

/** What one record does to the entries of one folder. */
export interface Segment extends Position {
  time: number;
  files: (FileVersion & { name: string })[];
  folders: string[];
  removals: { name: string; type: EntryType; records: string[] }[];
}

export function byPosition(a: Position, b: Position): number {
  return a.depth - b.depth || (a.hash < b.hash ? -1 : 1);
}

/** By the folder's path. Whatever is stored also states every folder above it. */
export function splitIntoSegments(hash: string, record: CatalogRecord): Map<string, Segment> {
  const { depth, time } = record;
  const segments = new Map<string, Segment>();
  const segmentOf = (folder: string): Segment =>
    getOrAdd(segments, folder, () => ({ hash, depth, time, files: [], folders: [], removals: [] }));
  const stated = new Set(['']);
  const stateFolder = (path: string): void => {
    if (stated.has(path)) return;
    stated.add(path);
    const { folder, name } = splitPath(path);
    segmentOf(folder).folders.push(name);
    stateFolder(folder);
  };
  for (const path of record.folders) stateFolder(path);
  for (const { path, ...version } of record.files) {
    const { folder, name } = splitPath(path);
    segmentOf(folder).files.push({ name, ...version });
    stateFolder(folder);
  }
  for (const { path, ...removal } of record.removals) {
    const { folder, name } = splitPath(path);
    segmentOf(folder).removals.push({ name, ...removal });
  }
  return segments;
}

/** The entries of one folder. A file and a subfolder that were made at once can share a name. */
export class Listing {
  readonly files = new Map<string, FileEntry>();
  readonly folders = new Map<string, FolderEntry>();

  /** The result is the same whatever order the segments come in. */
  constructor(folder: string, segments: readonly Segment[]) {
    const removed = new Set<string>();
    for (const { type, name, records } of segments.flatMap(({ removals }) => removals)) {
      for (const record of records) removed.add(`${type}/${record}/${name}`);
    }
    for (const { hash, time, files, folders } of segments.toSorted(byPosition)) {
      for (const name of folders) {
        if (removed.has(`folder/${hash}/${name}`)) continue;
        const records = this.folders.get(name)?.records ?? [];
        records.push(hash);
        const path = joinPath(folder, name);
        this.folders.set(name, { type: 'folder', name, path, modified: time, records });
      }
      for (const { name, ...version } of files) {
        if (!removed.has(`file/${hash}/${name}`)) this.#addFile(folder, name, hash, version);
      }
    }
  }

  /** Folders, then files, each in code point order. */
  get entries(): Entry[] {
    const byName = (a: Entry, b: Entry): number => (a.name < b.name ? -1 : 1);
    return [...[...this.folders.values()].sort(byName), ...[...this.files.values()].sort(byName)];
  }

  #addFile(folder: string, name: string, record: string, version: FileVersion): void {
    const previous = this.files.get(name);
    const { records = [], earlier = [] } = previous ?? {};
    records.push(record);
    if (previous) {
      earlier.unshift({
        size: previous.size,
        modified: previous.modified,
        extents: previous.extents,
      });
    }
    const path = joinPath(folder, name);
    this.files.set(name, { type: 'file', name, path, ...version, earlier, records });
  }
}
