import type { Catalog } from '../catalog/index.ts';
import { checkCopies } from '../catalog/index.ts';
import { TooFewProvidersError } from '../errors.ts';
import type { Membership } from '../membership/index.ts';
import {
  CHANGING_THE_VAULT,
  describeSplit,
  describeStrayRoots,
  type MemberSurvey,
  problemOfSlot,
  repairRoots,
} from '../membership/index.ts';
import { count, formatBytes } from '../util/index.ts';
import { CheckLog, type RecordDamage } from './check-log.ts';
import { type LostFile, lossesIn } from './file-reports.ts';
import type { MaintenanceOptions, MaintenanceRun } from './run.ts';
import { type SharingParts, shareRepair } from './sharing.ts';
import { PacksWithSuspects } from './suspect-packs.ts';
import type { VaultPacksParts, VaultRepairOptions } from './vault-packs.ts';

const UNCHECKED =
  'The contents of packs were not checked. A repair without --quick checks them, as verify does.';

export interface RepairOptions extends MaintenanceOptions {
  /** Checks only that each pack and record is there, and not what it contains. */
  quick?: boolean | undefined;
  /** Also fills providers that hold nothing at all, which may be disks that are not mounted. */
  refill?: boolean | undefined;
}

export interface RepairReport {
  repaired: { roots: number; records: number; packs: number };
  /** Bytes of packs. */
  downloadedBytes: number;
  /** What is still wrong, in sentences. Empty when the vault is whole, as far as repair can see. */
  remaining: string[];
  /** Worth knowing, though it leaves nothing lacking. In sentences. */
  notes: string[];
  /** The labels of the wholly empty providers, which only `refill` fills. */
  empty: string[];
  /** Up to a thousand of the files that cannot be rebuilt. `remaining` names them too. */
  lostFiles: LostFile[];
}

export interface CatalogOutcome {
  survey: MemberSurvey;
  roots: number;
  records: number;
  obstacles: string[];
  /** The damaged copies of records that are left. */
  damage: RecordDamage[];
}

interface CatalogRepairOptions {
  /** Reads every copy of every record. */
  deep?: boolean;
  /** Which wholly empty providers to fill, by id. */
  mayFill?: (id: string) => boolean;
  /** Too few providers to commit a record are expected, and no error. */
  lacksQuorum?: boolean;
}

export interface RepairParts extends VaultPacksParts, SharingParts {
  membership: Membership;
}

/** What a repair needs of the share links. */
interface RepairableLinks {
  /** Gives the objects that it put back, and in sentences what is still wrong. */
  repair(
    run: MaintenanceRun,
    quick: boolean,
    log: CheckLog,
  ): Promise<{ repaired: number; remaining: string[] }>;
}

/** Repairs the vault's own data and then its share links, and clears the findings that it has put right. */
export async function repairVault(
  parts: RepairParts & { links: RepairableLinks },
  run: MaintenanceRun,
  options: RepairOptions,
): Promise<RepairReport> {
  const { signal } = run;
  await parts.catalog.sync(signal);
  const log = await CheckLog.begin(parts.catalog);
  const { report, survey } = await repairLogged(parts, run, log, options);
  const { repaired, remaining } = await parts.links.repair(run, options.quick ?? false, log);
  report.repaired.packs += repaired;
  report.remaining.push(...remaining);
  await log.supersedeHints(parts.findings);
  await shareRepair(parts, log, {
    signal,
    isComplete: report.remaining.length === 0,
    mayWrite: describeSplit(survey).length === 0,
  });
  return { ...report, downloadedBytes: run.downloadedBytes };
}

type OwnDataOptions = Pick<RepairOptions, 'quick' | 'refill'>;
type Replacement = Pick<VaultRepairOptions, 'oldProvider' | 'preferred'>;

/** Roots, records and packs. It acts on the shared findings, and leaves them as they are. */
export async function repairOwnData(
  parts: RepairParts,
  run: MaintenanceRun,
  options: OwnDataOptions,
  replacement: Replacement = {},
): Promise<RepairReport> {
  const log = await CheckLog.begin(parts.catalog);
  return (await repairLogged(parts, run, log, options, replacement)).report;
}

async function repairLogged(
  parts: RepairParts,
  run: MaintenanceRun,
  log: CheckLog,
  { quick, refill = false }: OwnDataOptions,
  replacement: Replacement = {},
): Promise<{ report: RepairReport; survey: MemberSurvey }> {
  const { survey, roots, records, obstacles, damage } = await repairCatalog(parts, run, {
    deep: !quick || log.suspectsRecords,
    mayFill: () => refill,
  });
  log.noteRecords(damage, survey.config.providers);
  const packs = await new PacksWithSuspects(parts, run, survey, log).repairAll({
    ...replacement,
    checkDepth: quick ? 'length' : 'contents',
  });
  await parts.catalog.settled();
  const { losses, lostFiles } = await lossesIn(parts.catalog, packs.lost, run.signal);
  const absent = survey.slots
    .filter(
      ({ holding, label }) => !holding && !packs.obstacles.some((it) => it.startsWith(`${label}:`)),
    )
    .map(problemOfSlot)
    .map(({ provider, cause }) => `${provider}: ${cause}.`);
  const strays = describeStrayRoots(survey);
  parts.session.forgetProblems();
  await parts.catalog.sync(run.signal);
  const report = {
    repaired: { roots, records, packs: packs.repaired },
    downloadedBytes: run.downloadedBytes,
    remaining: [
      ...describeSplit(survey),
      ...strays.faults,
      ...losses,
      ...absent,
      ...packs.obstacles,
      ...obstacles,
      ...describeCatalogGaps(parts.catalog),
    ],
    notes: [...strays.notes, ...packs.refusals, ...(quick ? [UNCHECKED] : [])],
    lostFiles,
    empty: survey.empty,
  };
  return { report, survey };
}

/** Roots, and then records. Throws when too few providers answer for anything more to be safe. */
export async function repairCatalog(
  parts: RepairParts,
  run: MaintenanceRun,
  { deep = false, mayFill, lacksQuorum }: CatalogRepairOptions = {},
): Promise<CatalogOutcome> {
  const { catalog } = parts;
  const { signal } = run;
  run.begin('roots');
  const roots = await repairRoots(parts.membership, signal, mayFill);
  const { memberSurvey: survey, obstacles } = roots;
  run.begin('records');
  await catalog.sync(signal);
  let records = 0;
  const checks = await checkCopies(catalog, { deep, repair: true, signal });
  for (const { provider, missing, damaged, repaired, refusal } of checks) {
    records += repaired;
    const left = missing + damaged - repaired;
    if (left === 0) continue;
    const cause = refusal ? `: ${refusal}` : '';
    obstacles.push(`${provider.label} did not take ${count(left, 'catalog record')}${cause}.`);
  }
  const shortfall = shortfallOf(catalog, survey);
  if (shortfall && !lacksQuorum) throw shortfall;
  if (!shortfall && catalog.unserved.length > 0) await parts.snapshots.makeIfDue(signal);
  const damage = checks.map(({ provider, damagedHashes }) => ({
    id: provider.id,
    hashes: damagedHashes.filter((hash) => !catalog.copies.heldBy(provider).has(hash)),
  }));
  return { survey, roots: roots.repaired, records, obstacles, damage };
}

/** Why the vault is read-only as of the last sync, with the empty providers named as such. */
export function shortfallOf(
  { shortfall }: Catalog,
  { slots }: MemberSurvey,
): TooFewProvidersError | undefined {
  if (!shortfall || !slots.some(({ isEmpty }) => isEmpty)) return shortfall;
  const missing = shortfall.missing.map((problem) => {
    const slot = slots.find(({ isEmpty, label }) => isEmpty && label === problem.provider);
    return slot ? problemOfSlot(slot) : problem;
  });
  return new TooFewProvidersError(
    CHANGING_THE_VAULT,
    shortfall.needed,
    shortfall.available,
    missing,
  );
}

/** Empty unless some of the catalog cannot be read. */
export function describeCatalogGaps(catalog: Catalog): string[] {
  if (catalog.view.doubted.size > 0) {
    return [
      'Changes made after the time that providers went back to cannot be read. Bring back newer ' +
        'copies of those providers, or give the changes up with "strew gc --accept-loss".',
    ];
  }
  if (catalog.missing.length === 0) return [];
  return [
    `No provider within reach has a sound copy of ${count(catalog.missing.length, 'catalog record')}, ` +
      'so files may be missing or out of date. Repair from a device that used the vault lately.',
  ];
}

export function describeRepair({ repaired, downloadedBytes }: RepairReport): string {
  const amounts = { pack: repaired.packs, root: repaired.roots, record: repaired.records };
  const parts = Object.entries(amounts).flatMap(([noun, amount]) =>
    amount > 0 ? count(amount, noun) : [],
  );
  if (parts.length === 0) return 'Nothing was repaired.';
  const list = new Intl.ListFormat('en-GB').format(parts);
  return `Repaired ${list}, and downloaded ${formatBytes(downloadedBytes)} for it.`;
}
