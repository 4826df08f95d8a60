import { joinPath } from '../format/index.ts';
import { forEachAhead, getOrAdd } from '../util/index.ts';
import { byPosition, type CatalogRecord, type FileVersion, TOMBSTONE } from './changes.ts';
import { type AuditEvidence, isUnderheld } from './evidence.ts';
import type { KnownRecord } from './known-record.ts';
import { hashesOf, withAncestors, withDescendants } from './lineage.ts';
import { type FileRow, isSwept, type Keyed, placeOfKey, type StripeRow } from './rows.ts';
import { StripeStates } from './stripe-states.ts';
import { View } from './view.ts';

// Decides which of the records outside the snapshots still hold. docs/format.md has the reasons.

const PROBES_AT_ONCE = 4;

export interface RecordFindings {
  /** Only this device has them, and nothing at the providers bears them out. */
  dropped: KnownRecord[];
  /** Each with those of its rows that stay in force. */
  doubted: KnownRecord[];
}

export interface AuditedRecords {
  /** With every record whole. Its `doubted` are the snapshots that have been set aside. */
  view: View;
  /** Records to look at even if the listings do not call for it. */
  suspected: readonly string[];
}

export async function auditRecords(
  { view, suspected }: AuditedRecords,
  evidence: AuditEvidence,
  signal: AbortSignal,
): Promise<RecordFindings> {
  const all = [...view.records.values(), ...view.doubted.values()].sort(byPosition);
  const inForce = new Set(view.snapshots.map(({ known }) => known.hash));
  const underheld = all.filter((it) => isUnderheld(it, evidence.holdingOf(it.hash), evidence));
  const afterLostSnapshot = view.doubted.size > 0 ? [...view.doubted.keys(), ...view.gaps] : [];
  const suspects = withDescendants(all, [
    ...hashesOf(underheld),
    ...suspected,
    ...afterLostSnapshot,
  ]);
  const confirmed = await findConfirmed(view, all, suspects, evidence, signal);
  const listed = all.filter(({ hash }) => evidence.holdingOf(hash).holders > 0);
  const anchored = withAncestors(all, [...hashesOf(listed), ...confirmed]);
  const isKept = ({ hash }: KnownRecord): boolean => anchored.has(hash) || !evidence.isQuorum;
  const kept = all.filter(isKept);

  const states = new StripeStates(view, kept, evidence);
  const parents = new Set(kept.flatMap(({ record }) => record.parents));
  const afterGap = withDescendants(kept, view.gaps);
  let tainted = withDescendants(kept, afterLostSnapshot);
  const isFlagged = async (known: KnownRecord): Promise<boolean> => {
    const { hash, record } = known;
    if (evidence.isThorough && (await movesToLost(record, states))) return true;
    if (!suspects.has(hash)) return false;
    if (await reliesOnLost(record, states)) return true;
    if (confirmed.has(hash)) return false;
    if (tainted.size > 0 && underheld.includes(known) && (await removesData(known, states)))
      return true;
    if (evidence.holdingOf(hash).lackers < Math.max(evidence.k, evidence.providerSet.quorum))
      return false;
    // A record with a child was once at a quorum. One without may still be on its way there.
    if (parents.has(hash) && (await removesData(known, states))) return true;
    return afterGap.has(hash) && (await sweepsData(record, states));
  };

  for (;;) {
    const trusted = kept.filter(({ hash }) => !tainted.has(hash) && !inForce.has(hash));
    states.swept = new Set(trusted.flatMap(({ record }) => sweptBy(record)));
    const flagged: string[] = [];
    for (const known of trusted) if (await isFlagged(known)) flagged.push(known.hash);
    if (flagged.length === 0) break;
    tainted = withDescendants(kept, [...tainted, ...flagged]);
  }
  const isDoubted = ({ hash }: KnownRecord): boolean => tainted.has(hash) && !inForce.has(hash);
  const doubted = await suspendRows(kept.filter(isDoubted), states);
  return { dropped: all.filter((it) => !isKept(it)), doubted };
}

/**
 * Records at or before one that brought a new stripe which can be read. Enough providers were
 * there when that was written, and have not gone back since.
 */
async function findConfirmed(
  view: View,
  all: readonly KnownRecord[],
  suspects: ReadonlySet<string>,
  evidence: AuditEvidence,
  signal: AbortSignal,
): Promise<Set<string>> {
  const base = new View(view.data, { ...view, tail: [] });
  const merged = new StripeStates(view, all, evidence).view;
  const seen = new Set<string>();
  const fresh = new Set<string>();
  const brought: { hash: string; id: string }[] = [];
  for (const { hash, record } of all) {
    const { stripes, pending, proposal, moves, files } = record;
    // A repair states old stripes again, and a move old files.
    const isNewData = suspects.has(hash) && (pending || proposal || moves.length > 0);
    const stated = stripes.map(({ id }) => id).filter((id) => !seen.has(id));
    for (const id of stated) seen.add(id);
    for (const id of isNewData ? stated : []) fresh.add(id);
    const uploaded = files.flatMap(({ stored, extents }) => (stored === undefined ? extents : []));
    for (const id of new Set([...stated, ...uploaded.map(({ stripe }) => stripe)])) {
      if (fresh.has(id)) brought.push({ hash, id });
    }
  }
  const confirming = view.snapshots.map(({ known }) => known.hash);
  await forEachAhead(brought, PROBES_AT_ONCE, signal, async ({ hash, id }) => {
    const { stripe } = await merged.stripeRow(id);
    if (!stripe || (await base.stripeRow(id)).stripe) return;
    if ((await evidence.probe(stripe)) === 'readable') confirming.push(hash);
  });
  return withAncestors(all, confirming);
}

async function reliesOnLost(record: CatalogRecord, states: StripeStates): Promise<boolean> {
  const stripes = [
    // Those that come with `attached` hold thumbnails, which may be lost.
    ...(record.attached ? [] : record.stripes.map(({ id }) => id)),
    ...(record.pending?.stripes ?? []),
    ...record.moves.map(({ to }) => to),
    ...record.files.flatMap(({ extents }) => extents.map(({ stripe }) => stripe)),
  ];
  return someOf(new Set(stripes), async (id) => (await states.withCopies(id)) === 'lost');
}

/** A device that trusted its cache may have spread such a move to every provider. */
function movesToLost({ moves }: CatalogRecord, states: StripeStates): Promise<boolean> {
  return someOf(
    moves,
    async ({ from, to }) => (await states.withCopies(to)) === 'lost' && states.holdsPacks(from),
  );
}

function removesData(known: KnownRecord, states: StripeStates): Promise<boolean> {
  return someOf(known.rows, async ({ key, row }) => !row && isRemovalOfData(key, known, states));
}

function sweepsData(record: CatalogRecord, states: StripeStates): Promise<boolean> {
  return someOf(sweptBy(record), (id) => states.holdsPacks(id));
}

/** Whether the key is a version's that can be read, and that the record does not merely move. */
async function isRemovalOfData(
  key: string,
  { record }: KnownRecord,
  states: StripeStates,
): Promise<boolean> {
  if (!placeOfKey(key)?.isFile) return false;
  const [found] = await states.view.rows<FileRow>(key);
  if (!found || versionsIn(record).has(identityOf(found.version))) return false;
  return (await states.ofExtents(found.version.extents)) === 'there';
}

/** The doubted records, each with only the rows that stay in force. */
async function suspendRows(
  records: readonly KnownRecord[],
  states: StripeStates,
): Promise<KnownRecord[]> {
  const suspended: KnownRecord[] = [];
  for (const known of records) {
    const stated = new Set(known.rows.map(({ row }) => row?.type === 'folder' && row.path));
    const rows: Keyed[] = [];
    for (const keyed of known.rows) {
      const place = !keyed.row && placeOfKey(keyed.key);
      // A removed folder may have files again, since what emptied it may be suspended or lost.
      if (place && !place.isFile && !stated.has(joinPath(place.folder, place.name))) continue;
      rows.push(...(await inForceOf(keyed, known, states)));
    }
    suspended.push({ ...known, rows });
  }
  return suspended;
}

/** What stays of a doubted record's row: nothing that is lost, or that hides what is not. */
async function inForceOf(keyed: Keyed, known: KnownRecord, states: StripeStates): Promise<Keyed[]> {
  const { key, row } = keyed;
  const isLost = async (id: string): Promise<boolean> => (await states.withCopies(id)) === 'lost';
  switch (row?.type) {
    case undefined:
      return (await isRemovalOfData(key, known, states)) ? [] : [keyed];
    case 'file':
      return (await states.ofExtents(row.version.extents)) === 'there' ? [keyed] : [];
    case 'pending':
      return (await someOf(row.note.stripes, isLost)) ? [] : [keyed];
    case 'stripe': {
      const standing = await standingOf(row, states);
      return standing ? [{ key, row: standing }] : [];
    }
    default:
      return [keyed];
  }
}

/** A record's row has one fact: a placement, a move or a tombstone. */
async function standingOf(row: StripeRow, states: StripeStates): Promise<StripeRow | undefined> {
  const [move] = row.moves;
  if (move) return (await states.withCopies(move.to)) === 'lost' ? undefined : row;
  if (row.stripe) return (await states.own(row.id)) === 'lost' ? undefined : row;
  if (!isSwept(row)) return row;
  // Still marked, so that nothing new relies on it if the sweep comes back into force.
  return {
    ...row,
    fate: (await states.own(row.id)) === 'there' ? TOMBSTONE.marked : TOMBSTONE.swept,
  };
}

function sweptBy({ verdicts }: CatalogRecord): string[] {
  return verdicts.filter(isSwept).map(({ stripe }) => stripe);
}

const versionSets = new WeakMap<CatalogRecord, Set<string>>();

function versionsIn(record: CatalogRecord): Set<string> {
  return getOrAdd(versionSets, record, () => new Set(record.files.map(identityOf)));
}

function identityOf({ size, modified, extents }: FileVersion): string {
  return [size, modified, ...extents.map((it) => `${it.stripe}@${it.offset}`)].join();
}

async function someOf<Item>(
  items: Iterable<Item>,
  test: (item: Item) => Promise<boolean>,
): Promise<boolean> {
  for (const item of items) if (await test(item)) return true;
  return false;
}
