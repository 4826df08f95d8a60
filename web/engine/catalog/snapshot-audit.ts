import { isUnreadable } from '../errors.ts';
import { downloadExtents, type Stripe, wholeOf } from '../transfer/index.ts';
import { getOrAdd } from '../util/index.ts';
import { levelsOf, segmentsOf } from './changes.ts';
import type { AuditEvidence } from './evidence.ts';
import type { KnownRecord } from './known-record.ts';
import { hashesOf, withAncestors } from './lineage.ts';
import { withPrefix } from './page-tree.ts';
import { byKey, isMarked, KEYS, sourceOf } from './rows.ts';
import { anyCovers, type CatalogData, type Snapshot } from './snapshot.ts';
import type { Availability } from './stripe-probe.ts';
import { View } from './view.ts';
import { chooseSnapshots, openSnapshot } from './view-builder.ts';

// Decides which snapshots are in force. docs/format.md has the reasons.

export interface SnapshotFindings {
  inForce: Snapshot[];
  setAside: KnownRecord[];
  /** Those of both kinds that the providers cannot serve now. */
  unserved: Map<string, Exclude<Availability, 'readable'>>;
}

/**
 * `pagesOf` tells whether a snapshot's pages can be read. `isAnySkipped`: the providers list records
 * that have not been read, since a snapshot covers them.
 */
export async function auditSnapshots(
  data: CatalogData,
  records: readonly KnownRecord[],
  evidence: AuditEvidence,
  pagesOf: (snapshot: Snapshot) => Promise<Availability>,
  isAnySkipped: boolean,
): Promise<SnapshotFindings> {
  const isListed = ({ hash }: KnownRecord): boolean => evidence.holdingOf(hash).holders > 0;
  const listed = records.filter(isListed);
  const anchored = withAncestors(records, hashesOf(listed));
  const setAside: KnownRecord[] = [];
  const unserved: SnapshotFindings['unserved'] = new Map();
  /** The oldest that was set aside though it can be read. */
  let lastResort: Snapshot | undefined;
  /** Those that may have the only copy of a fact whose data is still there. */
  const partlyLost = new Set<Snapshot>();

  /** A later snapshot that was made without this one stands for the older records, which it replaced. */
  const hasOlder = ({ known }: Snapshot): boolean => {
    const isRival = (it: KnownRecord): boolean => it.depth < known.depth || !setAside.includes(it);
    return (
      isAnySkipped ||
      listed.some((it) => it !== known && (it.depth === 1 || (it.record.snapshot && isRival(it))))
    );
  };

  const givesWay = async (snapshot: Snapshot, state: Availability): Promise<boolean> => {
    const { hash } = snapshot.known;
    if (evidence.isQuorum && !anchored.has(hash)) {
      const isBorneOut = (await witnessOf(snapshot, records, data, evidence)) === 'readable';
      if (!isBorneOut) return true;
    }
    if (state === 'unknown') {
      const isLacked = evidence.holdingOf(hash).lackers > 0;
      return hasOlder(snapshot) && isLacked && !(await readsSomehow(snapshot));
    }
    if (hasOlder(snapshot) || data.malformed.has(hash)) return true;
    // The providers have gone on without it, so the cache is not the catalog's last copy.
    if (!isListed(snapshot.known) && listed.some(({ record }) => record.snapshot)) return true;
    // It hides nothing, so whatever is left of it, here or at the providers, is of use.
    const states = await Promise.all(snapshot.stripes.map(evidence.probe));
    return states.every((it) => it === 'lost') && !(await readsSomehow(snapshot));
  };

  /** Whether the newer snapshots show that no collector has deleted it. The cache's do not count. */
  const keepWitnessOf = async (snapshot: Snapshot): Promise<boolean> => {
    for (const known of setAside.filter(isListed)) {
      const newer = openSnapshot(known, records, data);
      if ((await pagesOf(newer)) !== 'readable') return false;
      if (!(await unmarkedWitness(snapshot, newer, records, data))) return false;
    }
    return true;
  };

  const inForce = await chooseSnapshots(data, { records, doubted: [] }, async (snapshot) => {
    const { known } = snapshot;
    const pages = await pagesOf(snapshot);
    let state = pages === 'readable' ? supportOf(snapshot, setAside, evidence) : pages;
    const isTested = state === 'readable' && hasOlder(snapshot) && (await keepWitnessOf(snapshot));
    const witness = isTested ? await witnessOf(snapshot, records, data, evidence) : undefined;
    if (witness === 'lost') {
      state = 'lost';
      partlyLost.add(snapshot);
    }
    // Once the others answer it may turn out to be lost, and all that was built on it doubted.
    const { holders, lackers } = evidence.holdingOf(known.hash);
    if (witness === 'unknown' && lackers > 0 && holders < evidence.k) state = 'unknown';
    if (state === 'readable') return true;
    // With nothing older to hide, one provider's copy is enough, and a repair spreads it.
    if (pages === 'readable' && state === 'lost' && !hasOlder(snapshot)) return true;
    unserved.set(known.hash, state);
    if (pages === 'readable' && state === 'unknown') return true;
    if (!(await givesWay(snapshot, state))) return true;
    if (pages === 'readable') lastResort = snapshot;
    const { writtenOff: silent } = evidence;
    const mayBeSupported =
      silent > 0 && supportOf(snapshot, setAside, { ...evidence, silent }) !== 'lost';
    setAside.push(known);
    if (pages === 'readable' && (mayBeSupported || areFewBehind(known, setAside, evidence)))
      partlyLost.add(snapshot);
    return false;
  });
  const hasStart = isAnySkipped || listed.some(({ depth }) => depth === 1);
  if (inForce.length > 0 || !lastResort || hasStart) {
    const older = [...inForce];
    for (const snapshot of [...partlyLost].reverse()) {
      const index = setAside.indexOf(snapshot.known);
      if (index < 0) continue;
      try {
        setAside[index] = await withOwnFacts(snapshot, older, records);
        older.push(snapshot);
      } catch (error) {
        if (!isUnreadable(error)) throw error;
      }
    }
    return { inForce, setAside, unserved };
  }
  // What it gave way to cannot be read at all.
  const { known } = lastResort;
  unserved.delete(known.hash);
  return { inForce: [lastResort], setAside: setAside.filter((it) => it !== known), unserved };
}

/** Whether the providers that have none of these snapshots are so few that all may have missed a commit. */
function areFewBehind(
  { hash }: KnownRecord,
  snapshots: readonly KnownRecord[],
  { holdingOf, soundHoldersOf, providerSet }: AuditEvidence,
): boolean {
  const { holders, lackers } = holdingOf(hash);
  const further = new Set(snapshots.flatMap((it) => soundHoldersOf(it.hash)));
  const behind = holders + lackers - further.size;
  return holders > 0 && behind <= providerSet.ids.length - providerSet.quorum;
}

/** Its record, with the facts that only it has. They are then doubted one by one, as a record's are. */
async function withOwnFacts(
  snapshot: Snapshot,
  older: readonly Snapshot[],
  records: readonly KnownRecord[],
): Promise<KnownRecord> {
  const isElsewhere = new Map<string, boolean | Promise<boolean>>(
    records.map(({ hash }) => [hash, true]),
  );
  const rows = [...snapshot.known.rows];
  const without = older.flatMap(({ known }) => levelsOf(known.record));
  for await (const facts of snapshot.scan('', { use: 'once', past: true, without })) {
    for (const fact of facts) {
      const source = sourceOf(fact);
      if (source && !(await getOrAdd(isElsewhere, source, () => anyCovers(older, source))))
        rows.push(fact);
    }
  }
  return { ...snapshot.known, rows: rows.sort(byKey) };
}

/**
 * Whether enough providers have got as far as a snapshot for the data that it describes to be
 * there. One that holds a `newer` snapshot has got further.
 */
export function supportOf(
  { root, known }: Snapshot,
  newer: readonly KnownRecord[],
  { soundHoldersOf, silent }: AuditEvidence,
): Availability {
  if (!('needed' in root)) return 'readable';
  const further = newer.flatMap(({ hash }) => soundHoldersOf(hash));
  const counts = segmentsOf(known.record).map(
    (it) => new Set([...soundHoldersOf(it), ...further]).size,
  );
  const support = Math.min(root.needed, ...counts);
  if (support >= root.needed) return 'readable';
  return support + silent >= root.needed ? 'unknown' : 'lost';
}

/** Undefined if the snapshot names no witness, or one of `records` has marked it. */
export async function witnessOf(
  snapshot: Snapshot,
  records: Iterable<KnownRecord>,
  data: CatalogData,
  { probe }: AuditEvidence,
): Promise<Availability | undefined> {
  const stripe = await unmarkedWitness(snapshot, snapshot, records, data);
  return stripe && probe(stripe);
}

/** A snapshot's witness as `judge` and the records state it, unless they have marked it. */
async function unmarkedWitness(
  { root }: Snapshot,
  judge: Snapshot,
  records: Iterable<KnownRecord>,
  data: CatalogData,
): Promise<Stripe | undefined> {
  const id = 'witness' in root ? root.witness : undefined;
  if (id === undefined) return undefined;
  const tail = [...records].flatMap(({ rows }) => withPrefix(rows, KEYS.stripe(id)));
  const view = new View(data, { ...new View(data), snapshots: [judge], tail });
  const row = await view.stripeRow(id).catch((error) => {
    if (!isUnreadable(error)) throw error;
  });
  return row && !isMarked(row) ? row.stripe : undefined;
}

/** Whether some provider lists each of a snapshot's segments. */
export function segmentsAvailable(
  { known }: Snapshot,
  { soundHoldersOf, silent }: AuditEvidence,
): Availability {
  if (segmentsOf(known.record).every((it) => soundHoldersOf(it).length > 0)) return 'readable';
  return silent > 0 ? 'unknown' : 'lost';
}

export function worstOf(states: readonly Availability[]): Availability {
  if (states.includes('lost')) return 'lost';
  return states.includes('unknown') ? 'unknown' : 'readable';
}

/** Whether every page of format 1 can be read from the providers. The cache has no part in it. */
export function readsWhole(
  { context }: CatalogData,
  { stripes }: Snapshot,
  signal: AbortSignal,
): Promise<boolean> {
  const find = async (id: string) => stripes.find((it) => it.id === id) as (typeof stripes)[0];
  return drains(downloadExtents(context, wholeOf(stripes), find, { signal, onProblem() {} }));
}

/** From the cache or from the providers. Only for a snapshot that those cannot serve whole. */
function readsSomehow(snapshot: Snapshot): Promise<boolean> {
  return drains(snapshot.scan('', { use: 'once' }));
}

async function drains(parts: AsyncIterable<unknown>): Promise<boolean> {
  try {
    for await (const _ of parts);
    return true;
  } catch (error) {
    if (isUnreadable(error)) return false;
    throw error;
  }
}
