import type { Catalog, Entry, FileEntry } from '../catalog/index.ts';
import { inStorageOrder, walkFolder } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { numberedName, outermost, thumbnailOf } from '../files/index.ts';
import { foldersAbove, isWithin, sharedMetaOf } from '../format/index.ts';
import { type Coding, pieceCount } from '../schemes/index.ts';
import { stripeBytesOf } from '../transfer/index.ts';
import { count, formatBytes, utf8 } from '../util/index.ts';
import {
  Concatenation,
  type ListedThumbnail,
  MAX_LINK_ENTRIES,
  MAX_MANIFEST_JSON_BYTES,
  type Manifest,
} from './manifest.ts';
import type { LinkRecord } from './records.ts';

/** The names may take half of a manifest, and the stripes the other half. */
const MOST_JSON_BYTES = MAX_MANIFEST_JSON_BYTES / 2;
const STRIPE_JSON_BYTES = { own: 160, aPack: 67 };
const TOP_FOLDER_NAME = 'Files';
/** Not that of the folder above, which is not shared. */
const SELECTION_NAME = 'Shared files';
const MOST_RECORDED_NAMES = 3;

/** What a link is to hold. */
export interface Contents {
  /** For its owner's list. */
  origin: Pick<LinkRecord, 'path' | 'selection'>;
  listing: Pick<Manifest, 'type' | 'name' | 'folders' | 'files'>;
  files: Concatenation<FileEntry>;
  /** Those of the same files, which follow them. */
  thumbnails: Concatenation<FileEntry>;
}

/** One folder is the link's top. Several entries lie side by side there, wherever they came from. */
export async function contentsOf(
  catalog: Catalog,
  chosen: readonly Entry[],
  signal: AbortSignal,
): Promise<Contents> {
  const tops = outermost(chosen.map((entry) => ({ entry }))).map(({ entry }) => entry);
  const [first] = tops;
  if (!first) throw new StrewError('invalid', 'A link needs a file or a folder to share.');
  const isSelection = tops.length > 1;
  const paths = new Map<Entry, string>();
  const add = (entry: Entry, path: string): void => {
    signal.throwIfAborted();
    if (paths.set(entry, path).size > MAX_LINK_ENTRIES) {
      throw tooMuch(count(MAX_LINK_ENTRIES, 'file or folder', 'files and folders'));
    }
  };
  for (const [top, name] of distinctNames(tops)) {
    const isListed = isSelection || top.type === 'file';
    if (isListed) add(top, name);
    if (top.type === 'file') continue;
    const start = top.path === '' ? 0 : top.path.length + 1;
    for await (const entry of walkFolder(catalog, top)) {
      add(entry, (isListed ? `${name}/` : '') + entry.path.slice(start));
    }
  }
  const entries = [...paths.keys()];
  const listed = (entry: Entry) => ({ path: paths.get(entry) as string, ...sharedMetaOf(entry) });
  const files = inStorageOrder(entries.filter((entry) => entry.type === 'file'));
  const listing: Contents['listing'] = {
    type: isSelection ? 'folder' : first.type,
    name: isSelection ? SELECTION_NAME : first.name || TOP_FOLDER_NAME,
    folders: entries.filter((entry) => entry.type === 'folder').map(listed),
    files: files.map((file) => ({
      ...listed(file),
      size: file.size,
      thumbnail: listedThumbnailOf(file),
    })),
  };
  if (utf8(JSON.stringify(listing)).length > MOST_JSON_BYTES) {
    throw tooMuch(`${formatBytes(MOST_JSON_BYTES)} of names`);
  }
  const origin = isSelection ? originOf(first, tops) : { path: first.path };
  return {
    origin,
    listing,
    files: new Concatenation(files, ({ size }) => size),
    thumbnails: new Concatenation(files, (file) => thumbnailOf(file)?.size ?? 0),
  };
}

function listedThumbnailOf(file: FileEntry): ListedThumbnail | undefined {
  const { size, seconds } = thumbnailOf(file) ?? {};
  return size ? { size, seconds } : undefined;
}

function originOf(first: Entry, tops: readonly Entry[]): Contents['origin'] {
  const holdsAll = (folder: string): boolean => tops.every(({ path }) => isWithin(path, folder));
  const names = tops.slice(0, MOST_RECORDED_NAMES).map(({ name }) => name);
  return {
    path: [...foldersAbove(first.path)].find(holdsAll) ?? '',
    selection: { items: tops.length, names },
  };
}

/** Entries from several folders may share a name. The later ones get a number. */
function* distinctNames(entries: readonly Entry[]): Generator<[Entry, string]> {
  const taken = new Set(entries.map(({ name }) => name));
  const lastNumbers = new Map<string, number>();
  for (const entry of entries) {
    const last = lastNumbers.get(entry.name);
    let [name, number] = [entry.name, last ?? 0];
    while (last !== undefined && taken.has(name)) name = numberedName(entry, ++number);
    taken.add(name);
    lastNumbers.set(entry.name, number);
    yield [entry, name];
  }
}

export function checkRoom({ files, thumbnails }: Contents, coding: Coding): void {
  const jsonBytes = STRIPE_JSON_BYTES.own + pieceCount(coding) * STRIPE_JSON_BYTES.aPack;
  const mostBytes = Math.floor(MOST_JSON_BYTES / jsonBytes) * stripeBytesOf(coding);
  if (files.length + thumbnails.length > mostBytes)
    throw tooMuch(`${formatBytes(mostBytes)} on these providers`);
}

function tooMuch(limit: string): StrewError {
  return new StrewError('invalid', `A link holds at most ${limit}. Share smaller folders.`);
}
