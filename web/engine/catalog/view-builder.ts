import type { KnownRecord } from './known-record.ts';
import { LevelledSnapshot } from './levelled-snapshot.ts';
import { byKey } from './rows.ts';
import { anyCovers, type CatalogData, type Snapshot } from './snapshot.ts';
import { StripedSnapshot } from './striped-snapshot.ts';
import { View } from './view.ts';

/** A view that is not in use yet, and the records that its snapshots have replaced. */
export interface Draft {
  view: View;
  covered: KnownRecord[];
}

export interface Sources {
  records: readonly KnownRecord[];
  /** Doubted records, with only the rows that are in force. Their snapshots are never used. */
  doubted: readonly KnownRecord[];
}

export function openSnapshot(
  known: KnownRecord,
  beside: readonly KnownRecord[],
  data: CatalogData,
): Snapshot {
  const isLevelled = 'levels' in (known.record.snapshot ?? {});
  return isLevelled ? new LevelledSnapshot(known, data) : new StripedSnapshot(known, beside, data);
}

/**
 * A snapshot gives way to one that covers its proposal. That one covers more records, so in this
 * order no page is read of a snapshot that has given way, and that may have been collected.
 */
export async function chooseSnapshots(
  data: CatalogData,
  { records, doubted }: Sources,
  isUsable: (snapshot: Snapshot) => Promise<boolean> = async () => true,
): Promise<Snapshot[]> {
  const candidates = records
    .filter(({ record }) => record.snapshot)
    .map((known) => openSnapshot(known, [...records, ...doubted], data))
    .sort((a, b) => b.root.covers - a.root.covers);
  const chosen: Snapshot[] = [];
  for (const it of candidates) {
    if (!(await anyCovers(chosen, it.root.proposal)) && (await isUsable(it))) chosen.push(it);
  }
  // The exception: one that gave up a lost snapshot covers fewer records than that did.
  const standing: Snapshot[] = [];
  for (const [i, it] of chosen.entries()) {
    if (!(await anyCovers(chosen.slice(i + 1), it.root.proposal))) standing.push(it);
  }
  return standing;
}

/**
 * Builds a view from nothing. It reads pages of the snapshots, to learn which records they cover.
 */
export async function buildView(
  data: CatalogData,
  sources: Sources,
  snapshots: readonly Snapshot[],
): Promise<Draft> {
  const covered: KnownRecord[] = [];
  const uncovered = async (all: readonly KnownRecord[]): Promise<Map<string, KnownRecord>> => {
    const kept = new Map<string, KnownRecord>();
    for (const it of all) {
      if (await anyCovers(snapshots, it.hash, it.depth)) covered.push(it);
      else kept.set(it.hash, it);
    }
    return kept;
  };
  const records = await uncovered(sources.records);
  const doubted = await uncovered(sources.doubted);
  const kept = [...records.values(), ...doubted.values()];
  const known = new Set([...kept, ...covered].map(({ hash }) => hash));
  const gaps: string[] = [];
  for (const parent of new Set(kept.flatMap(({ record }) => record.parents))) {
    if (!known.has(parent) && !(await anyCovers(snapshots, parent))) gaps.push(parent);
  }
  const view = new View(data, {
    records,
    doubted,
    snapshots: snapshots.map((it) => openSnapshot(it.known, kept, data)),
    tail: kept.flatMap(({ rows }) => rows).sort(byKey),
    gaps,
  });
  return { view, covered };
}

/** `before` with more records. `isKnown` saves asking the snapshots about their parents. */
export async function extendView(
  before: View,
  added: readonly KnownRecord[],
  isKnown: (hash: string) => boolean,
): Promise<Draft> {
  const { data } = before;
  const all = [...before.records.values(), ...added];
  const sources = { records: all, doubted: [...before.doubted.values()] };
  if (added.some(({ record }) => record.snapshot)) {
    return buildView(data, sources, await chooseSnapshots(data, sources));
  }
  const beside = [...all, ...sources.doubted];
  const snapshots = before.snapshots.map(({ known }) => openSnapshot(known, beside, data));
  const covered: KnownRecord[] = [];
  const fresh: KnownRecord[] = [];
  for (const it of added)
    ((await anyCovers(snapshots, it.hash, it.depth)) ? covered : fresh).push(it);
  const offered = new Set(added.map(({ hash }) => hash));
  const gaps: string[] = [];
  for (const parent of new Set([...before.gaps, ...fresh.flatMap((it) => it.record.parents)])) {
    if (offered.has(parent) || isKnown(parent)) continue;
    if (!(await anyCovers(snapshots, parent))) gaps.push(parent);
  }
  const view = new View(data, {
    records: new Map([...before.records, ...fresh.map((it) => [it.hash, it] as const)]),
    doubted: before.doubted,
    snapshots,
    tail: before.tail.concat(fresh.flatMap(({ rows }) => rows)).sort(byKey),
    gaps,
  });
  return { view, covered };
}
