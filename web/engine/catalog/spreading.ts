import { StrewError } from '../errors.ts';
import type { Auditor } from './auditor.ts';
import { byPosition } from './changes.ts';
import type { RecordCopies } from './copies.ts';
import type { KnownRecord } from './known-record.ts';
import type { Quorum } from './quorums.ts';
import { anyCovers } from './snapshot.ts';
import type { View } from './view.ts';

/** The catalog, whose view may move on during any of these steps. */
interface Spreader {
  readonly view: View;
  readonly copies: RecordCopies;
  readonly auditor: Auditor;
  read<Result>(task: (view: View) => Promise<Result>): Promise<Result>;
}

/** Gives false if a listing has meanwhile put one of the view's records in doubt. */
export async function spreadView(
  catalog: Spreader,
  view: View,
  quorum: Quorum,
  signal: AbortSignal,
): Promise<boolean> {
  const { copies, auditor } = catalog;
  for (const known of [...view.records.values()].sort(byPosition)) {
    if (copies.holdingOf(known.hash).holders >= quorum.wanted()) continue;
    if (auditor.availabilityOf(known.hash) !== 'readable') continue;
    const isLeft = !catalog.view.records.has(known.hash);
    if (isLeft && (await isTrusted(catalog, known.hash))) continue;
    if (isLeft || auditor.isSuspect(known)) return false;
    await copies.spread(known, quorum, signal);
  }
  return true;
}

export async function checkParents(catalog: Spreader, { record }: KnownRecord): Promise<void> {
  for (const parent of record.parents) {
    if (await isTrusted(catalog, parent)) continue;
    throw new StrewError(
      'failed',
      'The providers lost changes that this one builds on while it was being made. Make it again.',
    );
  }
}

function isTrusted(catalog: Spreader, hash: string): Promise<boolean> {
  return catalog.read(async (view) => view.records.has(hash) || anyCovers(view.snapshots, hash));
}
