// Commits findings to the catalog, where this device may. Nothing here fails a verify or a repair.

import {
  type Catalog,
  type CommitParts,
  type CopyCheck,
  latestNow,
  type SnapshotMaker,
} from '../catalog/index.ts';
import { ProviderError, StrewError } from '../errors.ts';
import type { Session } from '../membership/index.ts';
import { abandonOnAbort, getOrAdd } from '../util/index.ts';
import type { CheckLog } from './check-log.ts';
import { type Findings, readOrNone } from './findings.ts';
import {
  type Assignments,
  Damage,
  holdsOnlyFindings,
  isStripe,
  newFindingId,
  replaceDamage,
  type SharedFindings,
  setRepaired,
  setVerified,
  type VerifyRecord,
} from './shared-findings.ts';

/** A verify that finds the same as one this recent is not worth a record. */
const REPEAT_MS = 3_600_000;

export interface SharingParts {
  session: Session;
  catalog: Catalog;
  snapshots: SnapshotMaker;
  findings: Findings;
}

export type VerifyResult = Omit<VerifyRecord, 'id' | 'time'>;

/** Gives false if the result stays on this device. With `mayWrite` false, it does. */
export async function shareVerify(
  parts: SharingParts,
  log: CheckLog,
  result: VerifyResult,
  { signal, mayWrite }: { signal: AbortSignal; mayWrite: boolean },
): Promise<boolean> {
  const { catalog, findings } = parts;
  const now = await readOrNone(catalog);
  const time = latestNow(catalog.providerSet);
  const damage = replaceDamage(log.seen, log.damage);
  const repeated = damage.length === 0 ? repeatedBy(now, result, time) : undefined;
  const verify = { ...result, time, id: repeated?.id ?? newFindingId() };
  const isShared =
    repeated !== undefined ||
    (mayWrite && (await commit(parts, [...setVerified(verify), ...damage], signal)));
  await findings.remember({
    last: { verify, over: now.last?.id, isShared },
    ...(result.depth === 'full' && { fullTime: time }),
  });
  return isShared;
}

/** The catalog's last verify, if it is recent and says all that `result` does. */
function repeatedBy(
  { last, repair }: SharedFindings,
  result: VerifyResult,
  time: number,
): VerifyRecord | undefined {
  if (!last || Math.abs(time - last.time) >= REPEAT_MS || repair?.after === last.id) return;
  if (result.depth === 'full' && last.depth !== 'full') return;
  const found = (it: VerifyResult): string => JSON.stringify([it.verdict, it.providers, it.faults]);
  return found(last) === found(result) ? last : undefined;
}

/** Clears what the repair has put right. One that `isComplete` answers the verify before it. */
export async function shareRepair(
  parts: SharingParts,
  log: CheckLog,
  { signal, isComplete, mayWrite }: { signal: AbortSignal; isComplete: boolean; mayWrite: boolean },
): Promise<void> {
  const { catalog, findings } = parts;
  const time = latestNow(catalog.providerSet);
  const { last, repair } = log.seen;
  const answers = isComplete && last?.verdict === 'damaged' && repair?.after !== last.id;
  const values = [
    ...replaceDamage(log.seen, log.damage),
    ...(answers ? setRepaired({ time, after: last.id }) : []),
  ];
  if (mayWrite) await commit(parts, values, signal);
  const own = (await findings.memory()).last;
  if (isComplete && own?.verify.verdict === 'damaged' && own.repaired === undefined) {
    await findings.remember({ last: { ...own, repaired: time } });
  }
}

/** Drops the findings on stripes that have been collected, and on providers that have left. */
export async function dropObsoleteFindings(
  parts: SharingParts,
  signal: AbortSignal,
): Promise<void> {
  const { catalog, findings } = parts;
  const isCollected = async (subject: string): Promise<boolean> =>
    isStripe(subject) && !(await catalog.stripe(subject));
  const seen = await readOrNone(catalog);
  const kept = new Map<string, Damage>();
  try {
    for (const [id, { subjects, allStripes }] of seen.damage) {
      if (!catalog.providerSet.ids.includes(id)) continue;
      const damage = getOrAdd(kept, id, () => new Damage());
      if (allStripes) damage.addAllStripes();
      for (const subject of subjects) if (!(await isCollected(subject))) damage.add(subject);
    }
    if (!isWhole(catalog)) return;
    for (const subject of await findings.subjects()) {
      if (await isCollected(subject)) await findings.save(subject, {});
    }
  } catch (error) {
    if (error instanceof StrewError) return;
    throw error;
  }
  await commit(parts, replaceDamage(seen, kept), signal);
}

/**
 * A provider that was away during a verify lacks that verify's record, which is no damage. This
 * takes such records off each check's `missing`, and with `put` gives them to the provider.
 */
export async function excuseMissingFindings(
  parts: SharingParts,
  checks: readonly CopyCheck[],
  { put }: { put: boolean },
): Promise<void> {
  const { copies, view } = parts.catalog;
  const records = [...view.records.values()].filter(({ record }) => holdsOnlyFindings(record));
  const excuse = async (check: CopyCheck): Promise<void> => {
    const { provider, damagedHashes } = check;
    const lacking = records.filter(
      ({ hash }) => !copies.heldBy(provider).has(hash) && !damagedHashes.includes(hash),
    );
    check.missing = Math.max(0, check.missing - lacking.length);
    try {
      if (put && mayCommitUnasked(parts))
        for (const known of lacking) await copies.put(provider, known);
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      await provider.probe();
    }
  };
  await Promise.all(checks.map(excuse));
}

function isWhole({ missing, unserved, notice }: Catalog): boolean {
  return missing.length + unserved.length === 0 && !notice.current;
}

/** Findings and thumbnails never upgrade a vault, and are not written to copies or to a catalog that is in doubt. */
export function mayCommitUnasked({ session, catalog }: CommitParts): boolean {
  return catalog.format === 2 && !session.fromCopies && !catalog.shortfall && isWhole(catalog);
}

async function commit(
  parts: SharingParts,
  values: Assignments,
  signal: AbortSignal,
): Promise<boolean> {
  if (values.length === 0) return true;
  if (!mayCommitUnasked(parts)) return false;
  return commitIfAllowed(parts, signal, () =>
    parts.catalog.commitAll('values', values, { signal }),
  );
}

/** Gives false if the providers refuse what `write` sends, as they do with read-only credentials. */
export async function commitIfAllowed(
  { catalog, snapshots }: CommitParts,
  signal: AbortSignal,
  write: () => Promise<void>,
): Promise<boolean> {
  const { providerSet } = catalog;
  const answering = providerSet.providers.filter(({ fault }) => !fault);
  let isCommitted = true;
  try {
    await write();
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof StrewError)) throw error;
    isCommitted = false;
  }
  await abandonOnAbort(catalog.settled(), signal);
  // A provider that lacks a snapshot needs a repair, and a verify must not cause that.
  if (isCommitted && providerSet.ids.every((id) => providerSet.isUsable(id))) {
    await snapshots.makeIfDue(signal);
    await abandonOnAbort(catalog.settled(), signal);
  }
  // One that refuses writes still serves reads, and so still counts.
  await Promise.all(answering.map((provider) => provider.fault && provider.probe()));
  return isCommitted;
}
