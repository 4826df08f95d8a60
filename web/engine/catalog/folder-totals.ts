import { splitPath } from '../format/index.ts';
import { getOrAdd } from '../util/index.ts';
import { newestFirst } from './entries.ts';
import type { FileRow, FolderTotalRow, Row } from './rows.ts';

type Sum = Omit<FolderTotalRow, 'stripes'> & { stripes: Set<string> };

/**
 * A whole catalog's rows, with new folder totals in the place of any old ones. Their keys come
 * last.
 */
export async function* withFolderTotals(rows: AsyncIterable<Row>): AsyncGenerator<Row> {
  const sums = new Map<string, Sum>();
  let current: FileRow | undefined;
  for await (const row of rows) {
    if (row.type === 'file') {
      if (current && current.path !== row.path) add(sums, current);
      if (current?.path !== row.path || newestFirst(row, current) < 0) current = row;
    }
    if (row.type !== 'tally') yield row;
  }
  if (current) add(sums, current);
  for (const sum of [...sums.values()].sort((a, b) => (a.folder < b.folder ? -1 : 1))) {
    yield { ...sum, stripes: [...sum.stripes] };
  }
}

function add(sums: Map<string, Sum>, { path, version }: FileRow): void {
  const { folder } = splitPath(path);
  const none = (): Sum => ({ type: 'tally', folder, files: 0, bytes: 0, stripes: new Set() });
  const sum = getOrAdd(sums, folder, none);
  sum.files += 1;
  // Copies that share their data could add up to more than a reader accepts.
  sum.bytes = Math.min(Number.MAX_SAFE_INTEGER, sum.bytes + version.size);
  if (version.indirect) sum.indirect = true;
  for (const { stripe } of version.extents) sum.stripes.add(stripe);
}
