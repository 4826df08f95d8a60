import { downloadVersions, inStorageOrder } from '../catalog/download.ts';
import type { Entry, FileEntry } from '../catalog/entries.ts';
import { walkFolder } from '../catalog/tree.ts';
import { StrewError } from '../errors.ts';
import { metaOf } from '../format/file-meta.ts';
import type { VaultParts } from '../parts.ts';
import type { Coding } from '../schemes/registry.ts';
import { pieceCount } from '../schemes/scheme.ts';
import type { FileSource } from '../transfer/source.ts';
import { stripeBytesOf } from '../transfer/stripe-plan.ts';
import { utf8 } from '../util/bytes.ts';
import { at } from '../util/lists.ts';
import { count, formatBytes } from '../util/text.ts';
import { MAX_LINK_ENTRIES, MAX_MANIFEST_JSON_BYTES, type Manifest } from './manifest.ts';
import { Row } from './row.ts';

/** The names may take half of a manifest, and the stripes the other half. */
const MOST_JSON_BYTES = MAX_MANIFEST_JSON_BYTES / 2;
const STRIPE_JSON_BYTES = { own: 160, aPack: 67 };
const TOP_FOLDER_NAME = 'Files';

/** What a link is to hold. */
export interface Contents {
  listing: Pick<Manifest, 'type' | 'name' | 'folders' | 'files'>;
  files: Row<FileEntry>;
}

export async function contentsOf(
  { catalog }: VaultParts,
  shared: Entry,
  signal: AbortSignal,
): Promise<Contents> {
  const entries: Entry[] = [];
  for await (const entry of shared.type === 'file' ? [shared] : walkFolder(catalog, shared)) {
    signal.throwIfAborted();
    if (entries.push(entry) > MAX_LINK_ENTRIES) {
      throw tooMuch(count(MAX_LINK_ENTRIES, 'file or folder', 'files and folders'));
    }
  }
  const prefixLength = shared.path === '' ? 0 : shared.path.length + 1;
  const pathOf = ({ name, path }: Entry): string =>
    shared.type === 'file' ? name : path.slice(prefixLength);
  const files = inStorageOrder(entries.filter((entry) => entry.type === 'file'));
  const listing = {
    type: shared.type,
    name: shared.name || TOP_FOLDER_NAME,
    folders: entries
      .filter((entry) => entry.type === 'folder')
      .map((folder) => ({ path: pathOf(folder), ...metaOf(folder) })),
    files: files.map((file) => ({ path: pathOf(file), size: file.size, ...metaOf(file) })),
  };
  if (utf8(JSON.stringify(listing)).length > MOST_JSON_BYTES) {
    throw tooMuch(`${formatBytes(MOST_JSON_BYTES)} of names`);
  }
  return { listing, files: new Row(files, ({ size }) => size) };
}

export function checkRoom({ files }: Contents, coding: Coding): void {
  const jsonBytes = STRIPE_JSON_BYTES.own + pieceCount(coding) * STRIPE_JSON_BYTES.aPack;
  const mostBytes = Math.floor(MOST_JSON_BYTES / jsonBytes) * stripeBytesOf(coding);
  if (files.length > mostBytes) throw tooMuch(`${formatBytes(mostBytes)} on these providers`);
}

/** The files end to end, read from the vault a stripe at a time. */
export function sourceOf(
  { catalog, context }: VaultParts,
  { files }: Contents,
  signal: AbortSignal,
): FileSource {
  return {
    type: 'file',
    path: '',
    size: files.length,
    modified: 0,
    async read(offset, target) {
      const parts = [...files.partsOf({ offset, length: target.length })];
      const versions = parts.map(({ item }) => item);
      const range = { offset: at(parts, 0).offset, length: target.length };
      const options = { signal, reuseBuffers: true };
      let filled = 0;
      for await (const bytes of downloadVersions(catalog, context, versions, range, options)) {
        target.set(bytes, filled);
        filled += bytes.length;
      }
      if (filled < target.length) throw new StrewError('damaged', 'A file ended early.');
    },
  };
}

function tooMuch(limit: string): StrewError {
  return new StrewError('invalid', `A link holds at most ${limit}. Share smaller folders.`);
}
