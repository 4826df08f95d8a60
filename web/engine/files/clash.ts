import type { EntryType } from '../catalog/changes.ts';
import type { Entry } from '../catalog/entries.ts';
import { StrewError } from '../errors.ts';
import { quote } from '../util/text.ts';

export const CLASH_CHOICES = ['keep-both', 'new-version', 'skip'] as const;

/**
 * 'keep-both' numbers the arrival's name. 'new-version' makes a file the current version of the one
 * that is there, and merges a folder into a folder; where it cannot, it keeps both.
 */
export type ClashChoice = (typeof CLASH_CHOICES)[number];

/** A name that is wanted, and taken. */
export interface Clash {
  /** The path that the arrival wants, and its type. */
  path: string;
  type: EntryType;
  /** What has that name, in some Unicode spelling. */
  existing: Entry;
  /** Whether 'new-version' is possible. */
  canMerge: boolean;
}

/** One choice for all clashes, or one for each. */
export type OnClash = ClashChoice | ((clash: Clash) => ClashChoice);

export function choose(onClash: OnClash | undefined, clash: Clash): ClashChoice {
  const choice = typeof onClash === 'function' ? onClash(clash) : onClash;
  if (choice === undefined) throw alreadyThere(clash.existing.type, clash.path);
  if (!CLASH_CHOICES.includes(choice)) {
    const choices = CLASH_CHOICES.join(', ');
    throw new StrewError('invalid', `${quote(String(choice))} is not one of ${choices}.`);
  }
  return choice === 'new-version' && !clash.canMerge ? 'keep-both' : choice;
}

export function alreadyThere(type: EntryType, path: string): StrewError {
  return new StrewError('exists', `There is already a ${type} ${quote(path)} in the vault.`);
}
