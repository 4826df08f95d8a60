import type { Catalog } from '../catalog/catalog.ts';
import type { FileEntry } from '../catalog/entries.ts';
import { stripesOf } from '../catalog/locate.ts';
import type { FileRow, FolderRow } from '../catalog/rows.ts';
import { KEYS, rowId } from '../catalog/rows.ts';
import { findAgain } from '../catalog/tree.ts';
import type { View } from '../catalog/view.ts';
import { isUnreadable } from '../errors.ts';
import { isTrashed } from '../format/paths.ts';
import { count, quote } from '../util/text.ts';
import { TOO_FEW_PACKS } from './pack-repair.ts';

const MOST_LISTED = 1000;
const MOST_NAMED = 10;

/** A file with data in a stripe that cannot be rebuilt. */
export interface LostFile {
  /** In the trash, it starts at the item that was trashed. */
  path: string;
  place: 'current' | 'version' | 'trash';
}

/** The files that stripes which cannot be rebuilt take with them. `losses` is in sentences. */
export async function lossesIn(
  catalog: Catalog,
  stripes: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<{ losses: string[]; lostFiles: LostFile[] }> {
  if (stripes.size === 0) return { losses: [], lostFiles: [] };
  const lostFiles = await filesIn(catalog, stripes, signal);
  return { losses: [`${TOO_FEW_PACKS} ${nameFiles(lostFiles)}.`], lostFiles };
}

/** Up to a thousand of the files, versions and trashed files that have data in these stripes. */
async function filesIn(
  catalog: Catalog,
  stripes: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<LostFile[]> {
  return catalog.read(async (view) => {
    const files = new Map<string, LostFile>();
    for await (const row of view.scan<FileRow | FolderRow>(KEYS.entries, 'once')) {
      signal.throwIfAborted();
      if (row.type === 'folder' || !(await liesIn(view, row, stripes))) continue;
      const file = await lostFileOf(catalog, row);
      if (files.set(`${file.place} ${file.path}`, file).size >= MOST_LISTED) break;
    }
    return [...files.values()];
  });
}

/** Completes "cannot rebuild …". */
export function nameFiles(files: readonly LostFile[]): string {
  if (files.length === 0) return 'data that no file uses, such as an unfinished upload';
  const names = files.slice(0, MOST_NAMED).map(({ path, place }) => {
    if (place === 'current') return quote(path);
    return place === 'trash'
      ? `${quote(path)} in the trash`
      : `an earlier version of ${quote(path)}`;
  });
  const more = count(files.length - names.length, 'more file');
  if (files.length > names.length)
    names.push(files.length < MOST_LISTED ? more : `at least ${more}`);
  return new Intl.ListFormat('en-GB').format(names);
}

async function liesIn(view: View, row: FileRow, stripes: ReadonlySet<string>): Promise<boolean> {
  try {
    for await (const { id } of stripesOf(view, row.version)) if (stripes.has(id)) return true;
  } catch (error) {
    // A list of extents that is lost has been given as a stripe before it fails to be read.
    if (!isUnreadable(error)) throw error;
  }
  return false;
}

async function lostFileOf(catalog: Catalog, row: FileRow): Promise<LostFile> {
  const { path } = row;
  if (isTrashed(path)) return { path: path.split('/').slice(2).join('/'), place: 'trash' };
  const current = await findAgain<FileEntry>(catalog, { path, type: 'file' });
  return { path, place: current?.id === rowId(row) ? 'current' : 'version' };
}
