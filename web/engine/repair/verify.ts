import {
  type Catalog,
  type CopyCheck,
  checkCopies,
  findDisputed,
  neededStripes,
} from '../catalog/index.ts';
import { isUnreadable } from '../errors.ts';
import {
  describeOldRoots,
  describeSplit,
  describeStrayRoots,
  MemberSurvey,
  problemOfSlot,
  type Slot,
} from '../membership/index.ts';
import type { CopyState, Stripe } from '../transfer/index.ts';
import { count, getOrAdd } from '../util/index.ts';
import { CheckLog } from './check-log.ts';
import { countFiles, type FileCountsByKind, type FileReport } from './file-reports.ts';
import { type Findings, recordSubject } from './findings.ts';
import type { Inventory, ProvidersById } from './inventory.ts';
import { phrasesFor, recheckRepaired } from './last-verify.ts';
import {
  type CopyResult,
  checkPacks,
  isSound,
  type PackStore,
  type StripeResult,
  type VerifyDepth,
} from './pack-check.ts';
import { describeCatalogGaps } from './repair.ts';
import type { MaintenanceOptions, MaintenanceRun } from './run.ts';
import {
  excuseMissingFindings,
  type SharingParts,
  shareVerify,
  type VerifyResult,
} from './sharing.ts';
import { type Survival, type SurvivalParts, survivalOf } from './survival.ts';
import { VaultPacks, type VaultPacksParts } from './vault-packs.ts';

const NOT_SHARED =
  'This could not be recorded in the vault, so other devices do not know of it. Repair from this ' +
  'device, or without --quick.';

const FALSE_SNAPSHOT =
  'The catalog’s snapshot does not agree with the records that it replaces, so files may be hidden. ' +
  'If a discard or a gc was cut short, run it again. If files are missing, "strew history" and "strew discard" bring them back. If none is, "strew gc --now" ends this.';

export interface VerifyOptions extends MaintenanceOptions {
  /** By default `full`. */
  depth?: VerifyDepth | undefined;
  /**
   * Which stripes to read whole, by id. The others are sampled. With `full`, the caller vouches
   * that its earlier verifies have read those.
   */
  readsWhole?: ((stripeId: string) => boolean) | undefined;
  /** Called for every file, where the report lists only the weakest. */
  onFile?: ((file: FileReport) => void | Promise<void>) | undefined;
}

/** Damaged if anything is definitely wrong; otherwise unknown if anything could not be checked. */
export type Condition = 'sound' | 'damaged' | 'unknown';

export interface ProviderReport {
  id: string;
  label: string;
  verdict: Condition;
  /** Why it, or some of what it holds, could not be checked. */
  cause: string | undefined;
  root: CopyState;
  records: { missing: number; damaged: number };
  packs: Record<CopyState, number>;
}

export interface VerifyReport extends Survival, FileCountsByKind {
  verdict: Condition;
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

type VerifyParts = VaultPacksParts &
  SharingParts &
  SurvivalParts & {
    inventory: Inventory;
    /** `check` gives what is wrong with the share links, in sentences. */
    links: { check(run: MaintenanceRun, depth: VerifyDepth, log: CheckLog): Promise<string[]> };
  };

/** It writes only its findings, and those only where it may. */
export async function verifyVault(
  parts: VerifyParts,
  run: MaintenanceRun,
  { depth = 'full', readsWhole, onFile }: VerifyOptions,
): Promise<VerifyReport> {
  const { signal } = run;
  run.begin('roots');
  const survey = await MemberSurvey.take(parts.membership, signal);
  run.begin('records');
  await parts.catalog.sync(signal);
  const log = await CheckLog.begin(parts.catalog);
  const mayWrite = depth !== 'known' && describeSplit(survey).length === 0;
  const report = await check(parts, run, { survey, log, depth, readsWhole, onFile, mayWrite });
  if (depth === 'known') return report;
  const isShared = await shareVerify(parts, log, resultOf(report, depth), { signal, mayWrite });
  // Other devices find missing objects for themselves, but not altered bytes.
  const hasAltered = report.providers.some(({ packs, records }) => packs.damaged + records.damaged);
  if (!isShared && hasAltered && !parts.session.fromCopies) report.notes.push(NOT_SHARED);
  return report;
}

/** It looks twice, since another device's collection deletes what it has left out only afterwards. */
async function hasFalseSnapshot(catalog: Catalog, signal: AbortSignal): Promise<boolean> {
  try {
    if ((await findDisputed(catalog, signal)).length === 0) return false;
    await catalog.sync(signal);
    return (await findDisputed(catalog, signal)).length > 0;
  } catch (error) {
    // Pages that cannot be read are reported as such.
    if (isUnreadable(error)) return false;
    throw error;
  }
}

function resultOf(report: VerifyReport, depth: VerifyResult['depth']): VerifyResult {
  const providers = report.providers
    .filter(({ verdict }) => verdict !== 'sound')
    .map(({ id, root, records, packs: { missing, damaged, unknown } }) => ({
      id,
      root,
      records,
      packs: { missing, damaged, unknown },
    }));
  return { depth, verdict: report.verdict, providers, faults: report.faults.length };
}

interface Check {
  survey: MemberSurvey;
  log: CheckLog;
  depth: VerifyDepth;
  readsWhole: VerifyOptions['readsWhole'];
  onFile: VerifyOptions['onFile'];
  mayWrite: boolean;
}

async function check(
  parts: VerifyParts,
  run: MaintenanceRun,
  { survey, log, depth, readsWhole, onFile, mayWrite }: Check,
): Promise<VerifyReport> {
  const { catalog, membership, inventory } = parts;
  const { signal } = run;
  const records = await checkCopies(catalog, {
    deep: depth === 'full' || (depth === 'quick' && log.suspectsRecords),
    thorough: depth !== 'known',
    signal,
  });
  await saveDamagedRecords(parts.findings, records);
  log.noteRecords(
    records.map(({ provider, damagedHashes }) => ({ id: provider.id, hashes: damagedHashes })),
    survey.config.providers,
  );
  await excuseMissingFindings(parts, records, { put: mayWrite });
  if (depth === 'known') await recheckRepaired(parts);
  await inventory.relist(await reachable(survey), signal);
  const packs = await checkVaultPacks(parts, run, { survey, log, depth, readsWhole });
  const linkFlaws = await parts.links.check(run, depth, log);
  if (depth !== 'known') await log.supersedeHints(parts.findings);
  run.begin('files');
  // A provider that failed on one pack still counts for the others, if it answers.
  const failed = [...(await reachable(survey)).values()].filter(({ fault }) => fault);
  await Promise.all(failed.map((provider) => provider.probe()));
  const evidence = await inventory.ofVault();
  const { misplaced, ...fileCounts } = await countFiles(catalog, evidence, {
    r: survey.config.r,
    onFile,
    signal,
  });
  const survival = await survivalOf(parts, evidence);
  const providers = survey.slots.map((slot) =>
    reportOn(
      slot,
      packs,
      records.find(({ provider }) => provider === slot.provider),
    ),
  );
  const strays = describeStrayRoots(survey);
  const faults = [
    ...(packs.unplaced > 0
      ? [`No provider of this vault has taken ${count(packs.unplaced, 'pack')}.`]
      : []),
    ...misplaced,
    ...describeOldRoots(survey),
    ...strays.faults,
    ...describeSplit(survey),
    ...describeCatalogGaps(catalog),
    ...(depth !== 'known' && (await hasFalseSnapshot(catalog, signal)) ? [FALSE_SNAPSHOT] : []),
  ];
  const verdicts = providers.map(({ verdict }) => verdict);
  return {
    verdict: conditionOf(
      faults.length > 0 || verdicts.includes('damaged'),
      verdicts.includes('unknown'),
    ),
    depth,
    providers,
    outsiders: survey.outsiders.map((it) => ({
      label: it.label,
      cause: membership.providerSet.causeFor(it) ?? '',
    })),
    stripes: packs.stripes,
    downloadedBytes: run.downloadedBytes,
    ...survival,
    keySurvives: evidence.key,
    catalogSurvives: evidence.catalog,
    ...fileCounts,
    faults,
    // A link is a copy, so its damage leaves the vault's verdict as it is.
    notes: [...strays.notes, ...linkFlaws],
  };
}

interface PackCounts {
  stripes: number;
  /** Packs that no provider of the vault holds. */
  unplaced: number;
  byProvider: Map<string, ProviderReport['packs']>;
  /** By provider id: why a pack there could not be checked. */
  causes: Map<string, string>;
}

function noPacks(): ProviderReport['packs'] {
  return { sound: 0, missing: 0, damaged: 0, unknown: 0 };
}

/** Checks every stripe that the vault needs, and saves the flaws that it finds. */
async function checkVaultPacks(
  parts: VaultPacksParts,
  run: MaintenanceRun,
  { survey, log, depth, readsWhole }: Pick<Check, 'survey' | 'log' | 'depth' | 'readsWhole'>,
): Promise<PackCounts> {
  const { catalog, findings } = parts;
  const store = new VaultPacks(parts, run, survey);
  // A pack that is said to be damaged is read whole, as one that is known to be.
  const withSuspects: PackStore = {
    context: store.context,
    readsWhole,
    has: (id) => store.has(id),
    reach: (id) => store.reach(id),
    async knownFlaws(stripe) {
      if (depth === 'known') return findings.of(stripe.id);
      const suspects = log.suspects(stripe.id).map((id) => [id, 'damaged'] as const);
      return { ...Object.fromEntries(suspects), ...(await store.knownFlaws(stripe)) };
    },
  };
  const counts: PackCounts = { stripes: 0, unplaced: 0, byProvider: new Map(), causes: new Map() };
  const isLoss = ({ id, isHolder, state }: CopyResult): boolean =>
    isHolder && state === 'missing' && survey.slot(id)?.rootState === 'sound';
  const thumbnailStripes = new WeakSet<Stripe>();
  const isLost = (stripe: Stripe): Promise<boolean> => {
    thumbnailStripes.add(stripe);
    return store.writeOffIfLost(stripe, depth === 'full' ? 'contents' : 'length');
  };
  const onChecked = async (
    { stripe, results, known, flaws }: StripeResult,
    signal: AbortSignal,
  ): Promise<void> => {
    if (depth !== 'known') {
      // A sample finds damage that the packs' lengths did not show.
      const isDoubted = thumbnailStripes.has(stripe) && Object.keys(flaws).length > 0;
      if (isDoubted && (await store.writeOffIfLost(stripe, 'contents')))
        return store.onDone(stripe);
      for (const { id, cause } of results.flat()) if (cause) counts.causes.set(id, cause);
      // The collector may have deleted the stripe since the walk began. That is no damage.
      if (results.flat().some(isLoss)) {
        await catalog.sync(signal);
        if (!(await catalog.stripe(stripe.id))) return store.onDone(stripe);
      }
      // A pack that was listed and cannot be fetched is damaged, or the next listing would clear it.
      for (const [id, flaw] of Object.entries(flaws)) {
        if (flaw === 'missing' && known[id] !== 'missing') flaws[id] = 'damaged';
      }
      const isUnchecked = (id: string): boolean =>
        results.flat().some((it) => it.id === id && it.state === 'unknown');
      // What another device says of a pack that gave no answer is still only its word.
      for (const id of log.suspects(stripe.id).filter(isUnchecked)) {
        if (!(await store.knownFlaws(stripe))[id]) delete flaws[id];
      }
      log.note(stripe.id, flaws, isUnchecked);
      await store.saveFlaws(stripe, flaws);
    }
    counts.stripes += 1;
    for (const copies of results) {
      // A pack with one sound copy is whole, whatever has become of its other copies.
      const counted = copies.filter(copies.some(isSound) ? isSound : ({ isHolder }) => isHolder);
      if (counted.length === 0 && !store.hasSurplus(stripe)) counts.unplaced += 1;
      for (const { id, state } of counted) getOrAdd(counts.byProvider, id, noPacks)[state] += 1;
    }
    store.onDone(stripe);
  };
  await run.beginWalk('checking', catalog);
  const stripes = neededStripes(catalog, run.signal, isLost);
  await checkPacks(withSuspects, stripes, depth, run, onChecked);
  return counts;
}

async function saveDamagedRecords(findings: Findings, checks: readonly CopyCheck[]): Promise<void> {
  for (const { provider, damagedHashes } of checks) {
    const { id } = provider;
    if (id === undefined) continue;
    for (const hash of damagedHashes) {
      await findings.update(recordSubject(hash), (flaws) => (flaws[id] = 'damaged'));
    }
  }
}

/** Includes providers that have lost their root, so that the report counts their missing packs. */
async function reachable(survey: MemberSurvey): Promise<ProvidersById> {
  const reached = await Promise.all(
    survey.slots.map(async ({ id }) => {
      const provider = await survey.reach(id);
      return provider ? [[id, provider] as const] : [];
    }),
  );
  return new Map(reached.flat());
}

function reportOn(
  slot: Slot,
  { byProvider, causes }: PackCounts,
  copies: ProviderReport['records'] | undefined,
): ProviderReport {
  const { id, label, rootState: root } = slot;
  const packs = byProvider.get(id) ?? noPacks();
  const records = { missing: copies?.missing ?? 0, damaged: copies?.damaged ?? 0 };
  const flaws = records.missing + records.damaged + packs.missing + packs.damaged;
  const isDamaged = flaws > 0 || root === 'missing' || root === 'damaged';
  const isUnknown = root === 'unknown' || packs.unknown > 0 || (root === 'sound' && !copies);
  const cause = isUnknown ? (causes.get(id) ?? problemOfSlot(slot).cause) : undefined;
  return { id, label, verdict: conditionOf(isDamaged, isUnknown), cause, root, records, packs };
}

function conditionOf(isDamaged: boolean, isUnknown: boolean): Condition {
  if (isDamaged) return 'damaged';
  return isUnknown ? 'unknown' : 'sound';
}

/** "root missing, 2 packs damaged", or "12 packs sound". */
export function describeFindings(report: ProviderReport): string {
  const findings = [...(report.cause === undefined ? [] : [report.cause]), ...phrasesFor(report)];
  return findings.join(', ') || `holds ${count(report.packs.sound, 'pack')}`;
}

/** What a repair would do for a damaged vault. */
export function describeRepairable(report: VerifyReport): string {
  const { survives, limitedBy, providers } = report;
  if (survives >= 0 || limitedBy === 'links')
    return 'A repair rebuilds it from the other providers.';
  return providers.some(({ verdict }) => verdict === 'unknown')
    ? 'A repair cannot rebuild all of it unless more providers answer.'
    : 'A repair cannot rebuild all of it: too little is left of what cannot be read.';
}
