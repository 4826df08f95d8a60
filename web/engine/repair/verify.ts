import { type CopyCheck, checkCopies } from '../catalog/copy-repair.ts';
import { neededStripes } from '../catalog/references.ts';
import { auditLinks } from '../links/link-repair.ts';
import { MemberSurvey, problemAt, type Slot } from '../membership/member-survey.ts';
import {
  describeAbandonedRoots,
  describeOldRoots,
  describeSplit,
} from '../membership/root-repair.ts';
import type { VaultParts } from '../parts.ts';
import type { CopyState } from '../transfer/pack-copies.ts';
import { forEachAhead } from '../util/async.ts';
import { type FileReport, type Tallies, tallyFiles } from './file-tally.ts';
import { recordSubject } from './findings.ts';
import { PackCensus } from './pack-census.ts';
import type { Providers } from './pack-listing.ts';
import { catalogGaps } from './repair.ts';
import type { MaintenanceOptions, Run } from './run.ts';
import { type Survival, survivalOf } from './survival.ts';

/** A browser has six connections to a host. */
const STRIPES_AT_ONCE = 4;

export type VerifyDepth =
  /** Reads every root, record and pack. */
  | 'full'
  /** Reads the roots and a sample of each pack, and lists the records. */
  | 'quick'
  /** As `quick`, but it only lists the packs. Damage counts as this device last found it. */
  | 'known';

export interface VerifyOptions extends MaintenanceOptions {
  /** By default `full`. */
  depth?: VerifyDepth | undefined;
  /** Called for every file, where the report lists only the weakest. */
  onFile?: ((file: FileReport) => void | Promise<void>) | undefined;
}

/** Damaged if anything is definitely wrong; otherwise unknown if anything could not be checked. */
export type Verdict = 'sound' | 'damaged' | 'unknown';

export interface ProviderReport {
  id: string;
  label: string;
  verdict: Verdict;
  /** Why it, or some of what it holds, could not be checked. */
  cause: string | undefined;
  root: CopyState;
  records: { missing: number; damaged: number };
  packs: Record<CopyState, number>;
}

export interface VerifyReport extends Survival, Tallies {
  verdict: Verdict;
  depth: VerifyDepth;
  providers: ProviderReport[];
  /** In the providers file, and none of the vault's providers. */
  outsiders: { label: string; cause: string }[];
  stripes: number;
  /** Bytes of packs. */
  downloadedBytes: number;
  /** The further losses that the vault's key survives. No file outlasts it. */
  keySurvives: number;
  /** The same for the catalog's records and pages, up to the vault's r. */
  catalogSurvives: number;
  /** Damage that is no one provider's, in sentences. */
  faults: string[];
  /** Worth knowing, though nothing is damaged. */
  notes: string[];
}

/** Writes nothing to any provider. */
export async function verify(
  parts: VaultParts,
  run: Run,
  { depth = 'full', onFile }: VerifyOptions,
): Promise<VerifyReport> {
  const { catalog, membership, inventory } = parts;
  const { signal } = run;
  run.begin('roots');
  const memberSurvey = await MemberSurvey.take(parts.membership, signal);
  run.begin('records');
  await catalog.sync(signal);
  const records = await checkCopies(catalog, { deep: depth === 'full', repair: false, signal });
  await noteDamagedRecords(parts, records);
  await inventory.relist(await reachable(memberSurvey), signal);
  const census = new PackCensus(parts, run, memberSurvey, depth);
  await run.beginWalk('checking', catalog);
  await forEachAhead(neededStripes(catalog, signal), STRIPES_AT_ONCE, signal, (stripe, signal) =>
    census.add(stripe, signal),
  );
  const links = await auditLinks(parts, run, {
    checkDepth: depth === 'full' ? 'whole' : 'sample',
    repair: false,
  });
  run.begin('files');
  // A provider that failed on one pack still counts for the others, if it answers.
  const failed = [...(await reachable(memberSurvey)).values()].filter(({ fault }) => fault);
  await Promise.all(failed.map((provider) => provider.probe()));
  const evidence = await inventory.ofVault();
  const { misplaced, ...tallies } = await tallyFiles(catalog, evidence, {
    r: memberSurvey.config.r,
    onFile,
    signal,
  });
  const survival = await survivalOf(parts, evidence);
  const providers = memberSurvey.slots.map((slot) =>
    reportOn(
      slot,
      census,
      records.find(({ provider }) => provider === slot.provider),
    ),
  );
  const faults = [
    ...census.faults,
    ...misplaced,
    ...describeOldRoots(memberSurvey),
    ...describeSplit(memberSurvey),
    ...catalogGaps(parts),
  ];
  const verdicts = providers.map(({ verdict }) => verdict);
  return {
    verdict: verdictOf(
      faults.length > 0 || verdicts.includes('damaged'),
      verdicts.includes('unknown'),
    ),
    depth,
    providers,
    outsiders: memberSurvey.outsiders.map((it) => ({
      label: it.label,
      cause: membership.providerSet.causeFor(it) ?? '',
    })),
    stripes: census.stripes,
    downloadedBytes: run.downloadedBytes,
    ...survival,
    keySurvives: evidence.key,
    catalogSurvives: evidence.catalog,
    ...tallies,
    faults,
    // A link is a copy, so its damage leaves the vault's verdict as it is.
    notes: [...describeAbandonedRoots(memberSurvey), ...links.flaws],
  };
}

async function noteDamagedRecords(
  { findings }: VaultParts,
  checks: readonly CopyCheck[],
): Promise<void> {
  for (const { provider, damagedHashes } of checks) {
    const { id } = provider;
    if (id === undefined) continue;
    for (const hash of damagedHashes) {
      await findings.update(recordSubject(hash), (flaws) => (flaws[id] = 'damaged'));
    }
  }
}

/** With those that have lost their root, so that the report counts their missing packs. */
async function reachable(memberSurvey: MemberSurvey): Promise<Providers> {
  const reached = await Promise.all(
    memberSurvey.slots.map(async ({ id }) => {
      const provider = await memberSurvey.reach(id);
      return provider ? [[id, provider] as const] : [];
    }),
  );
  return new Map(reached.flat());
}

function reportOn(
  slot: Slot,
  census: PackCensus,
  copies: ProviderReport['records'] | undefined,
): ProviderReport {
  const { id, label, rootState: root } = slot;
  const packs = census.packsAt(id);
  const records = { missing: copies?.missing ?? 0, damaged: copies?.damaged ?? 0 };
  const flaws = records.missing + records.damaged + packs.missing + packs.damaged;
  const isDamaged = flaws > 0 || root === 'missing' || root === 'damaged';
  const isUnknown = root === 'unknown' || packs.unknown > 0 || (root === 'sound' && !copies);
  const cause = isUnknown ? (census.causes.get(id) ?? problemAt(slot).cause) : undefined;
  return { id, label, verdict: verdictOf(isDamaged, isUnknown), cause, root, records, packs };
}

function verdictOf(isDamaged: boolean, isUnknown: boolean): Verdict {
  if (isDamaged) return 'damaged';
  return isUnknown ? 'unknown' : 'sound';
}
