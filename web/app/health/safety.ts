import type { LastVerify, Survival, SurvivalPart } from '../../engine/index.ts';
import { count, DAY_MS, describeVaultSurvival } from '../../engine/index.ts';

export const SAMPLE_DUE_DAYS = 7;
const MOST_NAMED = 2;

export interface SafetyFacts {
  survival: Survival;
  /** The names of the providers that cannot be used now. */
  away: readonly string[];
  /** Whether all of those answer, and have lost their part of the vault. */
  isOnlyEmptied: boolean;
  /** Whether damage is known, which the figure may not show: at a spare provider, for one. */
  isDamaged: boolean;
  last: LastVerify | undefined;
  /** Whether this device's kit lacks some of the vault's providers. */
  isKitLacking: boolean;
  /** Its providers are all on this computer. */
  isTryOut: boolean;
  now: number;
}

export interface NextStep {
  words: string;
  /** The task of the health page that does it, if one does. */
  task?: 'repair' | 'verify';
}

/** Whether the user's files are safe, for someone who reads nothing else. */
export interface Safety {
  tone: 'good' | 'warn' | 'bad';
  headline: string;
  /** The vault's one figure, in a sentence. */
  figure: string;
  next: NextStep | undefined;
}

const WHEN_UNREADABLE: Record<SurvivalPart, [headline: string, step: string]> = {
  key: ['The vault may not open again', 'Download the files that you need, and then repair.'],
  catalog: ['Some files may be missing', 'Download the files that you need, and then repair.'],
  files: [
    'Some files cannot be read',
    'Upload those files again, or restore a provider from a backup.',
  ],
  trash: ['A file in the trash cannot be read', 'Delete it from the trash.'],
  versions: ['An earlier version cannot be read', 'Delete that version.'],
  history: [
    'A deleted file cannot be brought back',
    'Erase history, or restore a provider from a backup.',
  ],
  links: ['A share link may not open', 'Revoke it, and share again.'],
};

export function safetyOf(facts: SafetyFacts): Safety {
  const { survival, away, isDamaged } = facts;
  const { survives } = survival;
  const isWeakened = survival.isWeakened || away.length > 0;
  return {
    tone: survives < 0 ? 'bad' : survives === 0 || isWeakened || isDamaged ? 'warn' : 'good',
    headline: headlineOf(facts),
    // With every provider there, another would not help.
    figure:
      survives < 0 && away.length === 0 && !facts.isKitLacking
        ? 'Too many shares are lost or damaged.'
        : `${describeVaultSurvival({ ...survival, isWeakened })}.`,
    next: nextStepOf(facts),
  };
}

function headlineOf({ survival, isTryOut }: SafetyFacts): string {
  const { survives, limitedBy, isWeakened } = survival;
  if (survives < 0) return WHEN_UNREADABLE[limitedBy][0];
  if (limitedBy === 'links') return 'A share link is weakened';
  if (survives === 0) return 'Your files are at risk';
  if (isWeakened) return 'Your files are less protected';
  return isTryOut ? 'Your files are intact' : 'Your files are safe';
}

/** Only the most urgent. Nothing can be judged or repaired in full while a provider is away. */
function nextStepOf(facts: SafetyFacts): NextStep | undefined {
  const { survival, away, isDamaged, last, now } = facts;
  const { survives, limitedBy, isWeakened } = survival;
  if (facts.isKitLacking) return { words: 'Open the newest recovery kit.' };
  if (away.length > 0) {
    const who = away.length > MOST_NAMED ? count(away.length, 'provider') : away.join(' and ');
    if (facts.isOnlyEmptied && survives >= 0)
      return { words: `Repair what ${who} lost.`, task: 'repair' };
    return { words: `Bring ${who} back, or replace what is gone for good.` };
  }
  if (survives < 0) return { words: WHEN_UNREADABLE[limitedBy][1] };
  if (limitedBy === 'links')
    return { words: 'Repair it, or revoke it and share again.', task: 'repair' };
  if (isWeakened || isDamaged)
    return { words: 'Repair what is damaged or missing.', task: 'repair' };
  if (survives === 0)
    return { words: 'Choose a protection with spare shares, and upload those files again.' };
  // Damage that is no longer in the figure may be gone, or may lie where the figure does not look.
  const isInDoubt = last?.verdict !== 'sound' && last?.repairedTime === undefined;
  const isDue = !last || isInDoubt || now - last.time >= SAMPLE_DUE_DAYS * DAY_MS;
  return isDue ? { words: 'Check what your providers hold.', task: 'verify' } : undefined;
}
