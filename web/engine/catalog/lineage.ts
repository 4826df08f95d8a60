import { byPosition } from './changes.ts';
import type { KnownRecord } from './known-record.ts';

/** These hashes, and those of the records that build on them, directly or not. */
export function withDescendants(
  records: readonly KnownRecord[],
  hashes: Iterable<string>,
): Set<string> {
  const found = new Set(hashes);
  for (const { hash, record } of records.toSorted(byPosition)) {
    if (record.parents.some((parent) => found.has(parent))) found.add(hash);
  }
  return found;
}

/** These hashes, and those of the records that they build on, directly or not. */
export function withAncestors(
  records: readonly KnownRecord[],
  hashes: Iterable<string>,
): Set<string> {
  const found = new Set(hashes);
  for (const { hash, record } of records.toSorted(byPosition).reverse()) {
    if (found.has(hash)) for (const parent of record.parents) found.add(parent);
  }
  return found;
}

export function hashesOf(records: readonly { hash: string }[]): string[] {
  return records.map(({ hash }) => hash);
}
