import type { Catalog, Entry, FolderEntry, Tree } from '../catalog/index.ts';
import { findAgain, latestNow, listFolder, notFound } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { BIN_ID_BYTES, isTrashed, joinPath, splitPath, TRASH } from '../format/index.ts';
import { getOrAdd, quote, randomBytes, toHex } from '../util/index.ts';
import { Edit, type EditOptions, type EditParts } from './edit.ts';
import { carryOut, type MoveOptions, type MoveReport } from './move.ts';
import { outermost, planMoves, type Request, spellFolder } from './move-plan.ts';
import { removeEntries } from './removal.ts';
import { endOf, retentionOf } from './retention.ts';

// The trash is a folder of bins. A bin holds what was trashed from one folder at one time.

export interface TrashItem {
  id: string;
  /** Where it was. */
  path: string;
  /** As it lies in the trash. It can be listed and read like any other. */
  entry: Entry;
  /** Milliseconds since 1970. */
  trashed: number;
  /** From then on a collection deletes it. Undefined if the trash is kept for ever. */
  expires: number | undefined;
}

/** Files and folders that keep their space, and can come back, until they are deleted. */
export class Trash {
  readonly #parts: EditParts;

  /** @internal */
  constructor(parts: EditParts) {
    this.#parts = parts;
  }

  /**
   * Moves files with their versions, and folders with all in them, to the trash. With `only`, it
   * passes over the entries that are missing by then, or that `only` refuses.
   */
  add(
    entries: readonly Pick<Entry, 'path' | 'type'>[],
    { only, ...options }: EditOptions & { only?: (entry: Entry) => boolean } = {},
  ): Promise<TrashItem[]> {
    const { catalog } = this.#parts;
    return Edit.run(this.#parts, options, async (edit) => {
      const found: { entry: Entry }[] = [];
      for (const { path, type } of entries) {
        if (path === '') throw new StrewError('invalid', 'The top folder cannot go to the trash.');
        const entry = isTrashed(path) ? undefined : await findAgain(catalog, { path, type });
        if (only && !(entry && only(entry))) continue;
        if (!entry) throw notFound(path);
        found.push({ entry });
        await catalog.breathe();
      }
      const modified = latestNow(catalog.providerSet);
      const bins = new Map<string, string>();
      const steps = outermost(found).map(({ entry }) => {
        const origin = splitPath(entry.path).folder;
        const bin = getOrAdd(bins, origin, () => joinPath(TRASH, toHex(randomBytes(BIN_ID_BYTES))));
        return { entry, from: entry.path, to: joinPath(bin, entry.name), isMerged: false };
      });
      for (const [origin, path] of bins) {
        edit.addFolder({ path, modified, origin });
        await edit.step();
      }
      edit.total = bins.size;
      await carryOut(edit, { steps, skipped: [] });
      const filled = new Set(bins.values());
      return itemsOf(
        catalog,
        (await binsOf(catalog)).filter(({ path }) => filled.has(path)),
      );
    });
  }

  /** Newest first. */
  async list(): Promise<TrashItem[]> {
    return itemsOf(this.#parts.catalog, await binsOf(this.#parts.catalog));
  }

  /** Puts items back where they were, and makes any folder above them that has gone. */
  restore(items: readonly TrashItem[], options: MoveOptions = {}): Promise<MoveReport> {
    const { catalog } = this.#parts;
    return Edit.run(this.#parts, options, async (edit) => {
      const requests = await restoringRequests(catalog, items);
      const bins = await binsEmptiedOf(catalog, items);
      const plan = await planMoves(catalog, requests, options.onClash);
      const report = await carryOut(edit, plan);
      for (const bin of bins) {
        if ((await listFolder(catalog, bin.path)).size === 0) edit.remove(bin);
        await edit.step();
      }
      return report;
    });
  }

  /** Deletes items, which history still holds for a time. Gives the number of files. */
  async delete(items: readonly TrashItem[], options: EditOptions = {}): Promise<number> {
    const stray = items.find(({ entry }) => !isTrashed(entry.path));
    if (stray) throw notInTrash(stray);
    const bins = await binsEmptiedOf(this.#parts.catalog, items);
    const entries = outermost([...bins.map((entry) => ({ entry })), ...items]);
    return removeEntries(
      this.#parts,
      entries.map(({ entry }) => entry),
      options,
    );
  }

  /** Deletes what `list` gives now. Gives the number of files. */
  async empty(options: EditOptions = {}): Promise<number> {
    return removeEntries(this.#parts, await binsOf(this.#parts.catalog), options);
  }
}

/** Newest first. */
export async function itemsOf(tree: Tree, bins: readonly FolderEntry[]): Promise<TrashItem[]> {
  const { trashDays } = await retentionOf(tree);
  const items: TrashItem[] = [];
  for (const { path, origin = '', modified: trashed } of bins) {
    const expires = endOf(trashed, trashDays);
    for (const entry of (await listFolder(tree, path)).entries) {
      const id = entry.path.slice(TRASH.length + 1) + (entry.type === 'folder' ? '/' : '');
      items.push({ id, path: joinPath(origin, entry.name), entry, trashed, expires });
      await tree.breathe();
    }
  }
  return items.sort((a, b) => b.trashed - a.trashed);
}

export async function binsOf(catalog: Tree): Promise<FolderEntry[]> {
  return (await listFolder(catalog, TRASH)).folders;
}

/**
 * The moves that restore the items, oldest first, so that of two from one path the later can become
 * the current version.
 */
export async function restoringRequests(
  catalog: Catalog,
  items: readonly TrashItem[],
): Promise<Request[]> {
  const requests: Request[] = [];
  const folders = new Map<string, Promise<string>>();
  for (const item of items.toSorted((a, b) => a.trashed - b.trashed)) {
    const entry = isTrashed(item.entry.path) ? await findAgain(catalog, item.entry) : undefined;
    if (!entry) throw notInTrash(item);
    const { folder, name } = splitPath(item.path);
    // A file may have taken a folder's name, and must not keep the item in the trash for ever.
    const above = await getOrAdd(folders, folder, () =>
      spellFolder(catalog, folder, (file, names) => names.takeFree(file.name, 'folder')),
    );
    requests.push({ entry, from: item.path, to: joinPath(above, name) });
    await catalog.breathe();
  }
  return outermost(requests);
}

/** The bins that hold nothing but these items. */
async function binsEmptiedOf(
  catalog: Catalog,
  items: readonly TrashItem[],
): Promise<FolderEntry[]> {
  const leaving = new Set(items.map(({ entry }) => `${entry.type} ${entry.path}`));
  const paths = new Set(items.map(({ entry }) => splitPath(entry.path).folder));
  const emptied: FolderEntry[] = [];
  for (const bin of (await binsOf(catalog)).filter(({ path }) => paths.has(path))) {
    const { entries } = await listFolder(catalog, bin.path);
    if (entries.every(({ type, path }) => leaving.has(`${type} ${path}`))) emptied.push(bin);
  }
  return emptied;
}

function notInTrash({ path }: TrashItem): StrewError {
  return new StrewError('not-found', `${quote(path)} is no longer in the trash.`);
}
