import type { Catalog, FileVersion, NewRecords, View } from '../catalog/index.ts';
import {
  type Entry,
  type FolderTotalRow,
  KEYS,
  type Keyed,
  placeOfKey,
  StripeTable,
  scanEntries,
  stripesOf,
} from '../catalog/index.ts';
import { isUnreadable } from '../errors.ts';
import { splitPath } from '../format/index.ts';
import { getOrAdd } from '../util/index.ts';

/** Past this many folders, one pass that keeps no page takes less memory than counting each. */
const MOST_RECOUNTS = 500;

/** The current versions, or else the earlier ones, of the files that lie right in one folder. */
export interface FolderCount {
  files: number;
  bytes: number;
  /** The ids of the stripes that hold them now. */
  stripes: Set<string>;
  /** Whether it cannot be told where one of them lies. */
  hasLost: boolean;
}

/**
 * A count for every folder that holds a file. It starts from the snapshot's totals, and goes through
 * the files only of folders that have changed since, or whose totals there do not tell enough.
 */
export class FolderCounter {
  readonly #catalog: Catalog;
  readonly #versions: 'current' | 'earlier';
  #counts = new Map<string, FolderCount>();
  /** The folders to count again. Undefined when all must be. */
  #outdated: Set<string> | undefined;

  /** Of earlier versions only the stripes and losses are exact, since a snapshot's totals tell no more. */
  constructor(catalog: Catalog, versions: 'current' | 'earlier') {
    this.#versions = versions;
    this.#catalog = catalog;
    catalog.index.changes.listen((added) => this.#invalidate(added));
  }

  /** Brings the counts up to date. Calls must not overlap. */
  async counts(): Promise<ReadonlyMap<string, FolderCount>> {
    const outdated = this.#outdated;
    this.#outdated = new Set();
    try {
      await this.#catalog.read((view) =>
        outdated ? this.#recount(view, outdated) : this.#countAll(view),
      );
    } catch (error) {
      this.#outdated = undefined;
      throw error;
    }
    return this.#counts;
  }

  /** Counts again the folders with lost files, which may be back with their providers. */
  recheckLosses(): void {
    for (const [folder, { hasLost }] of this.#counts) if (hasLost) this.#outdated?.add(folder);
  }

  #invalidate(added: NewRecords): void {
    const hasCollected = added?.some(
      ({ record }) => record.moves.length + record.verdicts.length > 0,
    );
    if (!added || hasCollected) this.#outdated = undefined;
    if (!added || !this.#outdated) return;
    for (const folder of foldersChangedBy(added.flatMap(({ rows }) => rows)))
      this.#outdated.add(folder);
  }

  async #countAll(view: View): Promise<void> {
    this.#counts = new Map();
    const table = await StripeTable.read(view);
    if (view.snapshots.length === 1) {
      const outdated = await this.#readTotals(table);
      if (outdated.size <= MOST_RECOUNTS) return this.#recount(view, outdated, table);
      this.#counts = new Map();
    }
    await this.#count(view, scanEntries(view, KEYS.entries, 'once'), table);
  }

  /** Gives the folders for which the snapshot's totals do not hold. */
  async #readTotals(table: StripeTable): Promise<Set<string>> {
    const { view } = table;
    const outdated = new Set(foldersChangedBy(view.tail));
    for await (const rows of view.batches<FolderTotalRow>(KEYS.folderTotal(), 'once')) {
      for (const { folder, files, bytes, indirect, ...row } of rows) {
        const ids = this.#versions === 'current' ? row.stripes : row.earlier;
        const stripes = new Set(ids?.flatMap((id) => table.unmoved(id) ?? []));
        if (row.outdated || indirect || stripes.size !== ids?.length) outdated.add(folder);
        else this.#counts.set(folder, { files, bytes, stripes, hasLost: false });
      }
    }
    return outdated;
  }

  async #recount(view: View, folders: ReadonlySet<string>, table?: StripeTable): Promise<void> {
    for (const folder of [...folders].sort()) {
      this.#counts.delete(folder);
      const batches = view.listings.has(folder)
        ? [(await view.listings.of(folder)).files]
        : scanEntries(view, KEYS.inFolder(folder), 'often');
      await this.#count(view, batches, table);
    }
  }

  /** Without a `table`, it looks each stripe up. */
  async #count(
    view: View,
    batches: AsyncIterable<Entry[]> | Entry[][],
    table: StripeTable | undefined,
  ): Promise<void> {
    const empty = (): FolderCount => ({ files: 0, bytes: 0, stripes: new Set(), hasLost: false });
    /** Stripes that are known to be where their extents say, by id. */
    const unmoved = new Map<string, string>();
    for await (const entries of batches) {
      for (const file of entries) {
        if (file.type !== 'file') continue;
        for (const version of this.#versions === 'current' ? [file] : file.earlier) {
          const count = getOrAdd(this.#counts, splitPath(file.path).folder, empty);
          const { size, indirect, extents } = version;
          count.files += 1;
          count.bytes += size;
          if (table) {
            const isFound = await table.follow(version, ({ stripe }) => count.stripes.add(stripe));
            if (!isFound) await locate(view, version, count, unmoved);
          } else if (indirect || !extents.every(({ stripe }) => unmoved.has(stripe))) {
            await locate(view, version, count, unmoved);
          } else {
            // The one string for each id, not a copy for each folder.
            for (const { stripe } of extents) count.stripes.add(unmoved.get(stripe) ?? stripe);
          }
          if (count.files % 1000 === 0) await view.data.breathe();
        }
      }
    }
  }
}

function* foldersChangedBy(rows: readonly Keyed[]): Generator<string> {
  for (const { key } of rows) {
    const place = placeOfKey(key);
    if (place?.isFile) yield place.folder;
  }
}

async function locate(
  view: View,
  version: FileVersion,
  count: FolderCount,
  unmoved: Map<string, string>,
): Promise<void> {
  try {
    for await (const { id } of stripesOf(view, version)) {
      count.stripes.add(id);
      if (!unmoved.has(id) && (await view.stripeRow(id)).moves.length === 0) unmoved.set(id, id);
    }
  } catch (error) {
    if (!isUnreadable(error)) throw error;
    count.hasLost = true;
  }
  await view.data.breathe();
}
