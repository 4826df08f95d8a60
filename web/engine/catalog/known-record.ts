import type { Bytes } from '../util/index.ts';
import type { CatalogRecord, Position } from './changes.ts';
import { rowsOf } from './record-rows.ts';
import type { Keyed } from './rows.ts';

/** A record that this device has read or written, and that no snapshot covers yet. */
export interface KnownRecord extends Position {
  record: CatalogRecord;
  /** As the providers hold it. */
  sealed: Bytes;
  rows: Keyed[];
  /** The length of its JSON. */
  characters: number;
}

/** A doubted record with all its rows, also those that the audit left out. */
export function wholeRecord(known: KnownRecord): KnownRecord {
  return { ...known, rows: rowsOf(known.hash, known.record) };
}

export function knownRecord(hash: string, record: CatalogRecord, sealed: Bytes): KnownRecord {
  const characters = JSON.stringify(record).length;
  return { hash, depth: record.depth, record, sealed, rows: rowsOf(hash, record), characters };
}
