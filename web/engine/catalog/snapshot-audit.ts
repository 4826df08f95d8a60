import { isUnreadable } from '../errors.ts';
import { downloadExtents, wholeOf } from '../transfer/index.ts';
import type { AuditEvidence } from './evidence.ts';
import type { KnownRecord } from './known-record.ts';
import { hashesOf, withAncestors } from './lineage.ts';
import type { CatalogData, Snapshot } from './snapshot.ts';
import type { Availability } from './stripe-probe.ts';
import { chooseSnapshots } from './view-builder.ts';

// Decides which snapshots are in force. docs/format.md has the reasons.

export interface SnapshotFindings {
  inForce: Snapshot[];
  setAside: KnownRecord[];
  /** Those of both kinds that the providers cannot serve now. */
  unserved: Map<string, Exclude<Availability, 'readable'>>;
}

export async function auditSnapshots(
  data: CatalogData,
  records: readonly KnownRecord[],
  evidence: AuditEvidence,
  availabilityOf: (snapshot: Snapshot) => Promise<Availability>,
): Promise<SnapshotFindings> {
  const listed = records.filter(({ hash }) => evidence.holdingOf(hash).holders > 0);
  const anchored = withAncestors(records, hashesOf(listed));
  const setAside: KnownRecord[] = [];
  const unserved: SnapshotFindings['unserved'] = new Map();

  const givesWay = async (snapshot: Snapshot, state: Availability): Promise<boolean> => {
    const { hash, depth } = snapshot.known;
    if (evidence.isQuorum && !anchored.has(hash)) return true;
    const hasOlder = listed.some(
      (it) => it.depth === 1 || (it.record.snapshot && it.depth < depth),
    );
    if (state === 'unknown') {
      return hasOlder && evidence.holdingOf(hash).lackers > 0 && !(await isCached(snapshot));
    }
    if (hasOlder) return true;
    // It hides nothing, so whatever is left of it, here or at the providers, is of use.
    const states = await Promise.all(snapshot.stripes.map(evidence.probe));
    return states.every((it) => it === 'lost') && !(await isCached(snapshot));
  };

  const inForce = await chooseSnapshots(data, { records, doubted: [] }, async (snapshot) => {
    const state = await availabilityOf(snapshot);
    if (state === 'readable') return true;
    unserved.set(snapshot.known.hash, state);
    if (!(await givesWay(snapshot, state))) return true;
    setAside.push(snapshot.known);
    return false;
  });
  return { inForce, setAside, unserved };
}

export function worstOf(states: readonly Availability[]): Availability {
  if (states.includes('lost')) return 'lost';
  return states.includes('unknown') ? 'unknown' : 'readable';
}

/** Whether every page can be read from the providers. The cache has no part in it. */
export function readsWhole(
  { context }: CatalogData,
  { stripes }: Snapshot,
  signal: AbortSignal,
): Promise<boolean> {
  const find = async (id: string) => stripes.find((it) => it.id === id) as (typeof stripes)[0];
  return drains(downloadExtents(context, wholeOf(stripes), find, { signal, onProblem() {} }));
}

/** Only for a snapshot that the providers cannot serve. */
function isCached(snapshot: Snapshot): Promise<boolean> {
  return drains(snapshot.scan('', 'once'));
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
