import type { Stripe, TransferContext } from '../transfer/index.ts';
import type { Breathe } from '../util/index.ts';
import type { Level, SnapshotRoot } from './changes.ts';
import type { RecordCopies } from './copies.ts';
import type { KnownRecord } from './known-record.ts';
import type { LocalStore, PageUse } from './local-store.ts';
import type { Keyed } from './rows.ts';
import type { Stopwatch } from './stopwatch.ts';

/** What it takes to read the parts of the catalog that lie outside its records. */
export interface CatalogData {
  store: LocalStore;
  stopwatch: Stopwatch;
  context: TransferContext;
  copies: RecordCopies;
  /** The snapshots whose pages have turned out to be wrong as they were written. */
  malformed: Set<string>;
  breathe: Breathe;
  signal: AbortSignal;
}

export interface ScanOptions {
  use: PageUse;
  /** Also gives the rows that only history needs, with their cancellations. */
  past?: boolean | undefined;
  /** Leaves out these levels. */
  without?: readonly Level[] | undefined;
}

/** The facts of many records. Each page is fetched when it is first needed. */
export interface Snapshot {
  readonly known: KnownRecord;
  readonly root: SnapshotRoot;
  /** In format 1, the stripes that hold its pages end to end. */
  readonly stripes: Stripe[];
  /** Given the record's `depth`, it reads no page for a record that is newer than the snapshot. */
  covers(hash: string, depth?: number): Promise<boolean>;
  /** The facts whose keys start with `prefix`, in order, some hundreds at a time. */
  scan(prefix: string, options: ScanOptions): AsyncGenerator<Keyed[]>;
}

export async function anyCovers(
  snapshots: readonly Snapshot[],
  hash: string,
  depth?: number,
): Promise<boolean> {
  for (const snapshot of snapshots) if (await snapshot.covers(hash, depth)) return true;
  return false;
}
