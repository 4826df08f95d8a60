import { splitPath } from '../format/index.ts';
import { getOrAdd } from '../util/index.ts';
import { newestFirst } from './entries.ts';
import type { FileRow, FolderTotalRow } from './rows.ts';

type Sum = Omit<FolderTotalRow, 'stripes'> & { stripes: Set<string> };

/** Adds up the folders of a new level. */
export class FolderTotals {
  readonly #sums = new Map<string, Sum>();
  #current: FileRow | undefined;

  /** For a level that holds the whole catalog: each version that stands, in the order of keys. */
  add(row: FileRow): void {
    const current = this.#current;
    if (current && current.path !== row.path) add(this.#sums, current);
    if (current?.path !== row.path || newestFirst(row, current) < 0) this.#current = row;
  }

  /** For any other level: a folder whose files it changes. */
  outdate(folder: string): void {
    getOrAdd(this.#sums, folder, () => ({ ...nothingIn(folder), outdated: true as const }));
  }

  /** In the order of their keys, which come last. */
  finish(): FolderTotalRow[] {
    if (this.#current) add(this.#sums, this.#current);
    return [...this.#sums.values()]
      .sort((a, b) => (a.folder < b.folder ? -1 : 1))
      .map((sum) => ({ ...sum, stripes: [...sum.stripes] }));
  }
}

function nothingIn(folder: string): Sum {
  return { type: 'tally', folder, files: 0, bytes: 0, stripes: new Set() };
}

function add(sums: Map<string, Sum>, { path, version }: FileRow): void {
  const { folder } = splitPath(path);
  const sum = getOrAdd(sums, folder, () => nothingIn(folder));
  sum.files += 1;
  // Copies that share their data could add up to more than a reader accepts.
  sum.bytes = Math.min(Number.MAX_SAFE_INTEGER, sum.bytes + version.size);
  if (version.indirect) sum.indirect = true;
  for (const { stripe } of version.extents) sum.stripes.add(stripe);
}
