import { splitPath } from '../format/index.ts';
import { getOrAdd } from '../util/index.ts';
import { newestFirst } from './entries.ts';
import type { FileRow, FolderTotalRow } from './rows.ts';

type Sum = Omit<FolderTotalRow, 'stripes' | 'earlier'> & Record<'stripes' | 'earlier', Set<string>>;

/** Adds up the folders of a new level. */
export class FolderTotals {
  readonly #sums = new Map<string, Sum>();
  #current: FileRow | undefined;

  /** For a level that holds the whole catalog: each version that stands, in the order of keys. */
  add(row: FileRow): void {
    const current = this.#current;
    if (current?.path !== row.path) {
      if (current) add(this.#sums, current);
      this.#current = row;
      return;
    }
    const isNewer = newestFirst(row, current) < 0;
    addStripes(this.#sums, isNewer ? current : row, 'earlier');
    if (isNewer) this.#current = row;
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
      .map((sum) => ({ ...sum, stripes: [...sum.stripes], earlier: [...sum.earlier] }));
  }
}

function nothingIn(folder: string): Sum {
  return { type: 'tally', folder, files: 0, bytes: 0, stripes: new Set(), earlier: new Set() };
}

function add(sums: Map<string, Sum>, row: FileRow): void {
  const sum = addStripes(sums, row, 'stripes');
  sum.files += 1;
  // Copies that share their data could add up to more than a reader accepts.
  sum.bytes = Math.min(Number.MAX_SAFE_INTEGER, sum.bytes + row.version.size);
}

function addStripes(
  sums: Map<string, Sum>,
  { path, version }: FileRow,
  to: 'stripes' | 'earlier',
): Sum {
  const { folder } = splitPath(path);
  const sum = getOrAdd(sums, folder, () => nothingIn(folder));
  if (version.indirect) sum.indirect = true;
  for (const { stripe } of version.extents) sum[to].add(stripe);
  return sum;
}
