import * as v from 'valibot';
import {
  anyCovers,
  byPosition,
  type FileRow,
  type FolderEntry,
  findAgain,
  KEYS,
  listFolder,
  rowId,
  scanEntries,
  type Version,
  type View,
  versionsOf,
} from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { Edit, type EditParts, Trash } from '../files/index.ts';
import { foldersAbove, isTrashed, TRASH } from '../format/index.ts';
import type { VaultKeys } from '../membership/index.ts';
import { getOrAdd, toHex, utf8 } from '../util/index.ts';
import { type StoredVersion, type VaultListing, versionsAt } from './listings.ts';
import { emptyState, type SyncState } from './state.ts';

const NAME_BYTES = 16;

const FILE_FIELDS = {
  content: v.string(),
  size: v.number(),
  mode: v.optional(v.number()),
  stamp: v.optional(v.string()),
};
const texts = v.array(v.string());
const syncedSchema = v.object({
  ...FILE_FIELDS,
  version: v.string(),
  record: v.string(),
  older: texts,
  isTrashing: v.optional(v.boolean()),
});
const folderSchema = v.object({
  here: v.number(),
  there: v.optional(v.number()),
  record: v.optional(v.string()),
});
const stateSchema = v.object({
  files: v.array(v.tuple([v.string(), syncedSchema])),
  folders: texts,
  folderModes: v.optional(v.array(v.tuple([v.string(), folderSchema]))),
  sending: v.array(v.tuple([v.string(), v.object({ ...FILE_FIELDS, known: texts })])),
});

export interface ListedVersion extends StoredVersion {
  /** What `Vault.read` takes. */
  stored: Version;
}

type Listing = VaultListing<ListedVersion>;
type SyncingParts = EditParts & { keys: VaultKeys };

/** What a sync needs of the vault, beyond reading and uploading. */
export class Syncing {
  readonly #parts: SyncingParts;

  /** @internal */
  constructor(parts: SyncingParts) {
    this.#parts = parts;
  }

  /** `pair` names the two folders. The state is kept, sealed, in the cache. */
  async loadState(pair: string): Promise<SyncState> {
    const { store } = this.#parts.catalog.view.data;
    const saved = await store.value(await this.#keyOf(pair), stateSchema);
    if (!saved) return emptyState();
    return {
      files: new Map(saved.files),
      folders: new Set(saved.folders),
      folderModes: new Map(saved.folderModes),
      sending: new Map(saved.sending),
    };
  }

  async saveState(pair: string, state: SyncState): Promise<void> {
    const { files, folders, sending } = state;
    for (const path of state.folderModes.keys())
      if (!folders.has(path)) state.folderModes.delete(path);
    const folderModes = [...state.folderModes];
    const saved = { files: [...files], folders: [...folders], folderModes, sending: [...sending] };
    await this.#parts.catalog.view.data.store.setValue(await this.#keyOf(pair), saved);
  }

  /** Reads every change that was committed before now. It throws unless the catalog is whole. */
  refresh({ sending }: SyncState, signal: AbortSignal): Promise<void> {
    const { session, catalog } = this.#parts;
    return session.run(signal, async (signal) => {
      await catalog.sync(signal);
      if (catalog.shortfall) throw catalog.shortfall;
      // An upload that was cut off may have left its record at too few providers for others to see.
      if (sending.size > 0) await catalog.spread({ signal });
      if (sending.size > 0 || catalog.missing.length > 0) await catalog.reread({ signal });
      if (catalog.missing.length === 0) return;
      throw new StrewError(
        'damaged',
        'A catalog record is damaged or missing, so files may seem deleted or out of date, and ' +
          'nothing is synced. Bring back the providers that are away, or run "strew verify".',
      );
    });
  }

  /** All that is below `folder`, and all that history knows there, as of the last refresh. */
  list(folder: string, state: SyncState, signal: AbortSignal): Promise<Listing> {
    const { session, catalog } = this.#parts;
    return session.run(signal, (signal) =>
      catalog.read(async (view) => {
        const listing = await listBelow(view, folder, signal);
        await addFateOfSynced(view, listing, state);
        return listing;
      }),
    );
  }

  /** Trashes the files that still have these current versions, by their paths in the vault. */
  async trash(files: ReadonlyMap<string, ListedVersion>, signal: AbortSignal): Promise<string[]> {
    const items = await new Trash(this.#parts).add(
      [...files.keys()].map((path) => ({ path, type: 'file' })),
      { signal, only: (it) => it.type === 'file' && keyOf(it) === files.get(it.path)?.key },
    );
    return items.map(({ path }) => path);
  }

  /** Removes those that hold no others. A file that arrives meanwhile keeps its folder. */
  removeEmptyFolders(paths: readonly string[], signal: AbortSignal): Promise<Set<string>> {
    const { catalog } = this.#parts;
    return Edit.run(this.#parts, { signal }, async (edit) => {
      const removed = new Set<string>();
      for (const path of paths.toSorted().reverse()) {
        const folder = await findAgain<FolderEntry>(catalog, { path, type: 'folder' });
        const { files, folders } = await listFolder(catalog, path);
        if (!folder || files.length > 0 || folders.some((it) => !removed.has(it.path))) continue;
        edit.remove(folder);
        removed.add(path);
        await edit.step();
      }
      return removed;
    });
  }

  /** By their paths in the vault. A folder that has gone is left so. */
  setFolderModes(modes: ReadonlyMap<string, number>, signal: AbortSignal): Promise<void> {
    return Edit.run(this.#parts, { signal, kind: 'stored' }, async (edit) => {
      for (const [path, mode] of modes) {
        if (await findAgain(edit.catalog, { path, type: 'folder' })) edit.addFolder({ path, mode });
        await edit.step();
      }
    });
  }

  async #keyOf(pair: string): Promise<string> {
    const name = await this.#parts.keys.seen(utf8(`sync ${JSON.stringify(pair)}`));
    return `sync/${toHex(name.subarray(0, NAME_BYTES))}`;
  }
}

async function listBelow(view: View, folder: string, signal: AbortSignal): Promise<Listing> {
  const listing: Listing = {
    files: new Map(),
    folders: new Set(),
    folderModes: new Map(),
    formerFolders: new Set(),
    lostRecords: new Set(),
  };
  const prefixes =
    folder === '' ? [KEYS.entries] : [KEYS.inFolder(folder), KEYS.belowFolder(folder)];
  const relative = (path: string): string => (folder === '' ? path : path.slice(folder.length + 1));
  const rows: FileRow[] = [];
  for (const prefix of prefixes) {
    for await (const entries of scanEntries(view, prefix, 'once')) {
      signal.throwIfAborted();
      for (const entry of entries.filter((it) => !isTrashed(it.path))) {
        const path = relative(entry.path);
        for (const above of foldersAbove(path)) listing.folders.add(above);
        if (entry.type === 'folder') {
          listing.folders.add(path);
          listing.folderModes.set(path, { mode: entry.mode, record: entry.records[0] });
        } else {
          const [current, ...others] = versionsOf(entry).map(listed);
          listing.files.set(path, { current, others });
        }
      }
    }
    for await (const facts of view.facts(prefix, { use: 'once', past: true })) {
      signal.throwIfAborted();
      for (const { row } of facts) {
        if (row?.type === 'folder') listing.formerFolders.add(relative(row.path));
        if (row?.type === 'file' && !isTrashed(row.path)) rows.push(row);
      }
    }
  }
  const keys = new Map<string, Set<string>>();
  for (const row of rows.sort((a, b) => byPosition(b, a) || (b.nth ?? 0) - (a.nth ?? 0))) {
    const path = relative(row.path);
    const version = listed({ ...row.version, id: rowId(row), stored: row.stored });
    const known = getOrAdd(
      keys,
      path,
      () => new Set(versionsAt(listing, path).map((it) => it.key)),
    );
    if (!known.has(version.key)) addOther(listing, path, version);
    known.add(version.key);
  }
  return listing;
}

/** Where a synced version is no longer current: whether it was lost, or lies in the trash. */
async function addFateOfSynced(view: View, listing: Listing, state: SyncState): Promise<void> {
  const records = new Set<string>();
  const sought = new Map<string, string[]>();
  for (const [path, { version, record }] of state.files) {
    if (listing.files.get(path)?.current?.key === version) continue;
    records.add(record);
    if (!versionsAt(listing, path).some(({ key }) => key === version))
      getOrAdd(sought, version, () => []).push(path);
  }
  for (const [path, { there, record }] of state.folderModes)
    if (record && listing.folderModes.get(path)?.mode !== there) records.add(record);
  for (const record of records) {
    const isHeld = view.records.has(record) || (await anyCovers(view.snapshots, record));
    if (!isHeld) listing.lostRecords.add(record);
  }
  if (sought.size === 0) return;
  for await (const entries of scanEntries(view, KEYS.belowFolder(TRASH), 'once')) {
    for (const version of entries.flatMap((it) => (it.type === 'file' ? versionsOf(it) : []))) {
      for (const path of sought.get(keyOf(version)) ?? []) addOther(listing, path, listed(version));
    }
  }
}

function addOther({ files }: Listing, path: string, version: ListedVersion): void {
  getOrAdd(files, path, () => ({ current: undefined, others: [] })).others.push(version);
}

function listed(stored: Version): ListedVersion {
  const [record = ''] = stored.id.split('.');
  return { key: keyOf(stored), record, size: stored.size, mode: stored.mode, stored };
}

/** The times only tell versions apart. */
function keyOf({ stored, modified, size, mode, link, extents }: Version): string {
  const ends = new Set([extents[0], extents.at(-1)]);
  const places = [...ends].map((it) => (it ? `${it.stripe}+${it.offset}` : ''));
  return [stored, modified, size, mode, extents.length, ...places, link].join(' ');
}
