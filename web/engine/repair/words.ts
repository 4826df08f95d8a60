import { count, formatBytes } from '../util/text.ts';
import type { ChangeReport } from './provider-changes.ts';
import type { RepairReport } from './repair.ts';
import type { MaintenanceProgress } from './run.ts';
import type { Survival, SurvivalPart } from './survival.ts';
import type { ProviderReport } from './verify.ts';

// What the page and the command line both say of maintenance.

export const STAGE_WORDS: Record<MaintenanceProgress['stage'], string> = {
  roots: 'Looking at the key shares',
  records: 'Looking at the catalog',
  checking: 'Checking packs',
  repairing: 'Checking and repairing packs',
  moving: 'Moving packs',
  files: 'Counting files',
};

/** "root missing, 2 packs damaged", or "12 packs sound". */
export function describeFindings({ root, records, packs, cause }: ProviderReport): string {
  const tally = (amount: number, noun: string, state: string): string[] =>
    amount > 0 ? [`${count(amount, noun)} ${state}`] : [];
  const findings = [
    ...(cause === undefined ? [] : [cause]),
    ...(root === 'missing' || root === 'damaged' ? [`root ${root}`] : []),
    ...tally(records.missing, 'record', 'missing'),
    ...tally(records.damaged, 'record', 'damaged'),
    ...tally(packs.missing, 'pack', 'missing'),
    ...tally(packs.damaged, 'pack', 'damaged'),
    ...tally(packs.unknown, 'pack', 'not checked'),
  ];
  return findings.join(', ') || `holds ${count(packs.sound, 'pack')}`;
}

/** Follows a file, or a number of files. */
export function describeSurvival(survives: number): string {
  if (survives < 0) return `cannot be read: ${count(-survives, 'share')} short`;
  return survives === 0 ? 'no further loss' : count(survives, 'more loss', 'more losses');
}

const WEAKEST_PARTS: Record<SurvivalPart, string> = {
  key: 'the vault’s key',
  catalog: 'the catalog',
  files: 'a file',
  trash: 'a file in the trash',
  versions: 'an earlier version of a file',
  links: 'a share link',
};

/** The vault's figure as a sentence without its full stop. A weakened vault's names the cause. */
export function describeVaultSurvival({ survives, limitedBy, isWeakened }: Survival): string {
  const part = WEAKEST_PARTS[limitedBy];
  if (survives < 0) {
    if (limitedBy === 'key') return 'Too few providers answer to open the vault again';
    if (limitedBy === 'files')
      return `Reading every file needs ${count(-survives, 'more provider')}`;
    return `Something cannot be read in full now: ${part}`;
  }
  const losses = survives === 1 ? 'one provider' : `${survives} providers`;
  // With a provider away all parts are as weak, and none is worth naming.
  const cause =
    isWeakened && !['key', 'files'].includes(limitedBy) ? `. The weakest part is ${part}` : '';
  if (survives === 0) return `Your files can be read, but some survive no further loss${cause}`;
  return `Your files ${isWeakened ? 'still ' : ''}survive the loss of any ${losses}${cause}`;
}

/** What the user vouches for by giving a provider up as gone for good. */
export const GONE_FOR_GOOD =
  'You vouch that this provider is lost for good, and that no other device still uses it. What ' +
  'only it holds is given up. If another device goes on with it, the vault splits into two halves ' +
  'that can never be merged.';

/** After a retirement. The old provider's packs may be needed until the vault is whole. */
export function describeMove({ packs, remaining }: ChangeReport): string {
  const when = remaining.length > 0 ? ' once the vault is sound again' : '';
  return `Moved ${count(packs, 'pack')}. What is left at the old provider can be erased${when}.`;
}

export function describeRepairing({ repaired, downloadedBytes }: RepairReport): string {
  const amounts = { pack: repaired.packs, root: repaired.roots, record: repaired.records };
  const parts = Object.entries(amounts).flatMap(([noun, amount]) =>
    amount > 0 ? count(amount, noun) : [],
  );
  if (parts.length === 0) return 'Nothing was repaired.';
  const list = new Intl.ListFormat('en-GB').format(parts);
  return `Repaired ${list}, and downloaded ${formatBytes(downloadedBytes)} for it.`;
}
