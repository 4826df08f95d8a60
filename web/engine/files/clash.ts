import type { Entry, EntryType, Listing } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { MAX_NAME_BYTES } from '../format/index.ts';
import { quote, utf8 } from '../util/index.ts';

/** A stem, the number of an earlier copy, and an extension such as ".txt" or ".tar.gz". */
const FILE_NAME = /^(.+?)(?: \(([1-9]\d{0,2})\))?((?:\.tar)?\.[^.\s]{1,10})?$/s;
const FOLDER_NAME = /^(.+?)(?: \(([1-9]\d{0,2})\))?$/s;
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

/** The names in one folder while entries arrive there. */
export class Names {
  readonly listing: Listing;
  /** As the arrivals spell them, and in NFC. */
  readonly #wanted = new Set<string>();
  readonly #taken = new Set<string>();
  readonly #claimed = new Set<Entry>();
  /** How many numbers a name's copies have gone through. */
  readonly #numbers = new Map<string, number>();

  constructor(listing: Listing) {
    this.listing = listing;
  }

  /** Must be called for every arrival before `occupant` or `takeFree` is. */
  expect(name: string): void {
    this.#wanted.add(name);
    this.#taken.add(name.normalize('NFC'));
  }

  /**
   * The entry that an arrival runs into. One in another Unicode spelling counts too, but for one
   * arrival only, so that two spellings which arrive together never become one file.
   */
  occupant(name: string, type: EntryType): Entry | undefined {
    const exact = this.listing.get(name, type) ?? this.listing.get(name);
    if (exact) return exact;
    const twin = this.listing
      .spellings(name)
      .find((it) => !this.#wanted.has(it.name) && !this.#claimed.has(it));
    if (twin) this.#claimed.add(twin);
    return twin;
  }

  /** For an entry of a folder that merges with this one: its name here, and whether it joins another. */
  joining({ name, type }: Entry): { name: string; isJoined: boolean } {
    const isJoined = this.listing.get(name, type) !== undefined;
    const isTaken = !isJoined && this.listing.get(name) !== undefined;
    return { name: isTaken ? this.takeFree(name, type) : name, isJoined };
  }

  /** Takes "plan (2).txt" for "plan.txt", or the next number that is free. */
  takeFree(name: string, type: EntryType): string {
    for (let number = (this.#numbers.get(name) ?? 0) + 1; ; number++) {
      const free = numberedName({ name, type }, number);
      const normal = free.normalize('NFC');
      if (this.#taken.has(normal) || this.listing.spellings(free).length > 0) continue;
      this.#taken.add(normal);
      this.#numbers.set(name, number);
      return free;
    }
  }
}

/** The name of an entry's nth copy: the first of "plan.txt" is "plan (2).txt". */
export function numberedName({ name, type }: Pick<Entry, 'name' | 'type'>, nth: number): string {
  const [, stem = name, copy = '1', extension = ''] =
    (type === 'file' ? FILE_NAME : FOLDER_NAME).exec(name) ?? [];
  return fitted(stem, ` (${Number(copy) + nth})${extension}`);
}

function fitted(stem: string, ending: string): string {
  const characters = [...stem];
  while (utf8(characters.join('') + ending).length > MAX_NAME_BYTES) characters.pop();
  return characters.join('') + ending;
}
