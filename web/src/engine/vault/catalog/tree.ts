import { StrewError } from '../../errors.ts';
import { quote } from '../../util/text.ts';
import { cleanPath, joinPath } from '../paths.ts';
import type { Catalog } from './catalog.ts';
import type { EntryType } from './changes.ts';
import type { Entry, FolderEntry, Listing } from './entries.ts';

export const TOP: FolderEntry = { type: 'folder', name: '', path: '', modified: 0, records: [] };

export function listFolder(catalog: Catalog, path: string): Promise<Listing> {
  return catalog.read((view) => view.listing(path));
}

/** Finds a typed path. Each name matches as it is spelled or, failing that, in Unicode's NFC. */
export async function findEntry(catalog: Catalog, typed: string): Promise<Entry | undefined> {
  const path = cleanPath(typed);
  let entry: Entry | undefined = TOP;
  for (const name of path === '' ? [] : path.split('/')) {
    if (entry?.type !== 'folder') return undefined;
    entry = matchName(await listFolder(catalog, entry.path), name);
  }
  return entry;
}

function matchName(listing: Listing, name: string): Entry | undefined {
  const exact = listing.folders.get(name) ?? listing.files.get(name);
  if (exact) return exact;
  const normal = name.normalize('NFC');
  const matches = listing.entries.filter((entry) => entry.name.normalize('NFC') === normal);
  if (matches.length <= 1) return matches[0];
  throw new StrewError(
    'invalid',
    `${quote(name)} matches ${matches.length} names that differ only in Unicode spelling. ` +
      'Give one of them exactly.',
  );
}

/** Everything below a folder, each folder before its contents. */
export async function* walkFolder(catalog: Catalog, folder: FolderEntry): AsyncGenerator<Entry> {
  for (const entry of (await listFolder(catalog, folder.path)).entries) {
    yield entry;
    if (entry.type === 'folder') yield* walkFolder(catalog, entry);
  }
}

/** Why storing at a valid path would set a file against a folder; undefined when it would not. */
export async function findClash(
  catalog: Catalog,
  path: string,
  type: EntryType,
): Promise<string | undefined> {
  const names = path.split('/');
  let folder = '';
  for (const [depth, name] of names.entries()) {
    const { files, folders } = await listFolder(catalog, folder);
    folder = joinPath(folder, name);
    if (type === 'file' && depth === names.length - 1) {
      return folders.has(name) ? 'the vault has a folder of that name' : undefined;
    }
    if (!folders.has(name))
      return files.has(name) ? `${quote(folder)} is a file in the vault` : undefined;
  }
  return undefined;
}
