import { type FileMeta, type PartialMeta, splitPath } from '../format/index.ts';
import { byPosition, type FileVersion } from './changes.ts';
import type { PageUse } from './local-store.ts';
import { type FileRow, type FolderRow, type Row, rowId } from './rows.ts';

interface EntryBase {
  name: string;
  path: string;
  /**
   * The ids of the rows that make up this entry.
   * @internal
   */
  records: string[];
}

/** One version of a file. */
export interface Version extends FileVersion {
  /** Tells it from the file's other versions. It changes when the file moves. */
  id: string;
  /** When it was uploaded, in milliseconds since 1970. */
  stored: number;
  /**
   * When it came above the version before it, if that was later.
   * @internal
   */
  placed?: number | undefined;
}

/** A file, as its current version. */
export interface FileEntry extends EntryBase, Version {
  type: 'file';
  /** Versions that it replaced or that were written at the same time, newest first. */
  earlier: readonly Version[];
}

/** Its `modified` is the time that it was uploaded with or, failing that, when it was made. */
export interface FolderEntry extends EntryBase, FileMeta {
  type: 'folder';
  /**
   * Of a bin in the trash: the folder that its entries came from.
   * @internal
   */
  origin?: string | undefined;
}

export type Entry = FileEntry | FolderEntry;

/** The part of a `View` that entries are read from. */
export interface RowSource {
  batches<Found extends Row>(prefix: string, use: PageUse): AsyncIterable<Found[]>;
}

type EntryRow = FileRow | FolderRow;

const FOLDER_FIELDS = new Set(['type', 'hash', 'depth', 'name', 'path', 'origin', 'records']);
const NONE: readonly Version[] = Object.freeze([]);

/** The entries whose keys start with `prefix`, in the order of those, some hundreds at a time. */
export async function* scanEntries(
  view: RowSource,
  prefix: string,
  use: PageUse,
): AsyncGenerator<Entry[]> {
  let open: EntryRow[] = [];
  for await (const rows of view.batches<EntryRow>(prefix, use)) {
    const entries: Entry[] = [];
    for (const row of rows) {
      const [first] = open;
      if (first && (first.path !== row.path || first.type !== row.type)) {
        entries.push(entryOf(open));
        open = [];
      }
      open.push(row);
    }
    yield entries;
  }
  if (open.length > 0) yield [entryOf(open)];
}

/** A file's versions, newest first, without what belongs to the file as a whole. */
export function versionsOf(file: FileEntry): Version[] {
  const { type: _type, name: _name, path: _path, records: _records, earlier, ...current } = file;
  return [current, ...earlier];
}

/** A folder's attributes, with those that only a later Strew knows. */
export function attributesOf(folder: PartialMeta = {}): PartialMeta {
  const isAttribute = ([name, value]: [string, unknown]): boolean =>
    value !== undefined && !FOLDER_FIELDS.has(name);
  return Object.fromEntries(Object.entries(folder).filter(isAttribute));
}

function entryOf(rows: EntryRow[]): Entry {
  const [newest, ...older] = rows.sort(newestFirst) as [EntryRow, ...EntryRow[]];
  const { path } = newest;
  const { name } = splitPath(path);
  const records = rows.map(rowId);
  if (newest.type === 'folder') {
    const { modified, origin } = newest;
    return { ...attributesOf(newest), type: 'folder', name, path, modified, origin, records };
  }
  const earlier = older.length === 0 ? NONE : (older as FileRow[]).map(versionOf);
  // After a spread, V8 would give every entry a hidden class of its own, which doubles its size.
  return Object.assign(versionOf(newest), { type: 'file' as const, name, path, earlier, records });
}

/** `indirect` is always there, so that a version spread over its file replaces the current one's. */
function versionOf(row: FileRow): Version {
  const { version, stored, placed } = row;
  // A parsed list has spare room, and a copy has none.
  const extents = version.extents.slice();
  return { indirect: undefined, ...version, extents, id: rowId(row), stored, placed };
}

export function newestFirst(a: EntryRow, b: EntryRow): number {
  if (a.type === 'file' && b.type === 'file' && a.hash === b.hash)
    return (b.nth ?? 0) - (a.nth ?? 0);
  return byPosition(b, a);
}
