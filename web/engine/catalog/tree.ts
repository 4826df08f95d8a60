import { StrewError } from '../errors.ts';
import { cleanPath, joinPath, splitPath } from '../format/index.ts';
import { quote } from '../util/index.ts';
import type { Catalog } from './catalog.ts';
import type { EntryType } from './changes.ts';
import type { Entry, FolderEntry } from './entries.ts';
import type { Listing } from './listing.ts';

/** The vault as it is, or as it was. */
export type Tree = Pick<Catalog, 'read' | 'breathe'>;

export const TOP: FolderEntry = { type: 'folder', name: '', path: '', modified: 0, records: [] };

export function listFolder(catalog: Tree, path: string): Promise<Listing> {
  return catalog.read((view) => view.listings.of(path));
}

/**
 * Finds a typed path. Each name matches as it is spelled or, failing that, in Unicode's NFC. Where
 * a folder and a file share the name, it gives the folder unless `type` says otherwise.
 */
export async function findEntry(
  catalog: Tree,
  typed: string,
  type?: EntryType,
): Promise<Entry | undefined> {
  const path = cleanPath(typed);
  const names = path === '' ? [] : path.split('/');
  let entry: Entry | undefined = TOP;
  for (const [depth, name] of names.entries()) {
    if (entry?.type !== 'folder') return undefined;
    const wanted = depth === names.length - 1 ? type : 'folder';
    entry = matchName(await listFolder(catalog, entry.path), name, wanted);
  }
  return entry;
}

/** What an entry has become: the one at exactly its path, and of its type. */
export async function findAgain<Found extends Entry>(
  catalog: Tree,
  { path, type }: Pick<Found, 'path' | 'type'>,
): Promise<Found | undefined> {
  const { folder, name } = splitPath(path);
  return (await listFolder(catalog, folder)).get(name, type) as Found | undefined;
}

export function notFound(path: string, doubt = ''): StrewError {
  return new StrewError('not-found', `There is no ${quote(path)} in the vault.${doubt}`);
}

export function matchName(listing: Listing, name: string, type?: EntryType): Entry | undefined {
  const exact = listing.get(name, type);
  if (exact) return exact;
  const matches = listing.spellings(name).filter((entry) => entry.type === (type ?? entry.type));
  if (matches.length <= 1) return matches[0];
  throw new StrewError(
    'invalid',
    `${quote(name)} matches ${matches.length} names that differ only in Unicode spelling. ` +
      'Give one of them exactly.',
  );
}

/** Everything below a folder, each folder before its contents. */
export async function* walkFolder(
  catalog: Tree,
  folder: Pick<FolderEntry, 'path'>,
): AsyncGenerator<Entry> {
  for (const entry of (await listFolder(catalog, folder.path)).entries) {
    yield entry;
    await catalog.breathe();
    if (entry.type === 'folder') yield* walkFolder(catalog, entry);
  }
}

/** Why storing at a valid path would set a file against a folder; undefined when it would not. */
export async function findClash(
  catalog: Tree,
  path: string,
  type: EntryType,
): Promise<string | undefined> {
  await catalog.breathe();
  const place = splitPath(path);
  // The usual case needs no look at the folders above.
  const beside = await listFolder(catalog, place.folder);
  if (beside.get(place.name)?.type === type) return undefined;
  const names = path.split('/');
  let folder = '';
  for (const [depth, name] of names.entries()) {
    const listing = await listFolder(catalog, folder);
    const isFolder = listing.get(name, 'folder') !== undefined;
    folder = joinPath(folder, name);
    if (type === 'file' && depth === names.length - 1) {
      return isFolder ? 'the vault has a folder of that name' : undefined;
    }
    if (!isFolder) return listing.get(name) ? `${quote(folder)} is a file in the vault` : undefined;
  }
  return undefined;
}
