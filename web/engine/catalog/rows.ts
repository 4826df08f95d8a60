import type { FileMeta } from '../format/index.ts';
import { splitPath } from '../format/index.ts';
import type { Stripe } from '../transfer/index.ts';
import { isSameJson } from '../util/index.ts';
import {
  type Action,
  type Attached,
  type Checkpoint,
  type EntryType,
  type FileVersion,
  type FolderStatement,
  type Move,
  type PageLink,
  type Position,
  TOMBSTONE,
  TOMBSTONE_STAGES,
  type TombstoneStage,
  type VersionTimes,
} from './changes.ts';

// The catalog is a set of facts, sorted by key: rows, and cancellations of rows. Each comes from one
// record. The facts of one key merge into the row that stands, if any does.

/** One version of a file. */
export interface FileRow extends Position, VersionTimes {
  type: 'file';
  path: string;
  /** How many versions of this path come before it in its record, unless none does. */
  nth?: number | undefined;
  stored: number;
  version: FileVersion;
}

/** It has the key of its version's row, and so is cancelled with that. Alone it says nothing. */
export interface AttachedRow extends Position, Attached {
  type: 'attached';
}

export interface FolderRow extends Position, FileMeta, Pick<FolderStatement, 'path' | 'origin'> {
  type: 'folder';
}

export interface PendingRow extends Position {
  type: 'pending';
  time: number;
  note: Checkpoint;
}

/** As a fact, one thing that one record said of a stripe. Merged, all that any has said. */
export interface StripeRow {
  type: 'stripe';
  id: string;
  /** Of a fact's record. Format 1's snapshots did not keep it. */
  hash?: string | undefined;
  /** Undefined once the stripe is swept. */
  stripe?: Stripe | undefined;
  /** What `stripe` was, until a collector has itself swept it. Any writer can claim a sweep. */
  former?: Stripe | undefined;
  /** Records state it in ways that differ by more than its placement. */
  isDisputed?: boolean | undefined;
  moves: Move[];
  fate?: TombstoneStage | undefined;
}

export interface ValueRow extends Position {
  type: 'value';
  key: string;
  value: unknown;
}

/** Adds up the current versions right in one folder, as its snapshot has them. */
export interface FolderTotalRow {
  type: 'tally';
  folder: string;
  files: number;
  bytes: number;
  /** The stripes that their `extents` name. */
  stripes: string[];
  /** Those that the earlier versions name. Version 1 does not say. */
  earlier?: string[] | undefined;
  /** Some version is `indirect`, and so lies in further stripes. */
  indirect?: true | undefined;
  /** The folder has changed since the oldest level added it up. */
  outdated?: true | undefined;
}

/** Entries that one change added or removed. */
export interface Touched {
  files: number;
  /** The longest path that they all lie at or below. */
  path: string;
}

/** One record, as history remembers it. */
export interface ChangeRow extends Position {
  type: 'change';
  time: number;
  parents: string[];
  action?: Action | undefined;
  added?: Touched | undefined;
  removed?: Touched | undefined;
  /** How many of the removed files it adds again, if any. */
  replaced?: number | undefined;
}

/** A cancellation, as a page holds it. */
export interface CancelRow {
  type: 'cancel';
  key: string;
  hash: string;
}

export interface CoveredRow {
  type: 'covered';
  hash: string;
}

export type Row =
  | FileRow
  | AttachedRow
  | FolderRow
  | PendingRow
  | StripeRow
  | ValueRow
  | FolderTotalRow
  | ChangeRow
  | CoveredRow;

/** Holds rows, or links to further pages. */
export interface Page {
  rows: (Row | CancelRow)[];
  pages: PageLink[];
}

/** A fact with its key. Where `row` is undefined, it cancels the row that has this key. */
export interface Keyed {
  key: string;
  row: Row | undefined;
  /** The record that cancels it. */
  by?: string;
}

/** Keys, and the prefixes that find them. No name holds NUL, so a folder's entries lie together. */
export const KEYS = {
  covered: (hash: string): string => `c${hash}`,
  changes: 'h',
  entries: 'e',
  inFolder: (folder: string): string => `e${folder}\0`,
  /** The entries of all the folders below one, which is not the top. */
  belowFolder: (folder: string): string => `e${folder}/`,
  entry(path: string, type: EntryType | '' = '', id = ''): string {
    const { folder, name } = splitPath(path);
    return `e${folder}\0${name}\0${type}${id}`;
  },
  pending: (upload = '', hash = ''): string => `p${upload}${hash}`,
  stripe: (id = ''): string => `s${id}`,
  folderTotal: (folder = ''): string => `z${folder}`,
  values: (prefix: string): string => `v${prefix}`,
  value: (key: string, hash = ''): string => `v${key}\0${hash}`,
};

/** Where the entry that a key belongs to lies; undefined for other keys. */
export function placeOfKey(
  key: string,
): { folder: string; name: string; isFile: boolean } | undefined {
  if (!key.startsWith(KEYS.entries)) return undefined;
  const [folder = '', name = '', rest = ''] = key.slice(KEYS.entries.length).split('\0');
  return { folder, name, isFile: rest.startsWith('file') };
}

/** Tells apart the rows of one path and type. */
export function rowId({ hash, nth }: { hash: string; nth?: number | undefined }): string {
  return nth ? `${hash}.${nth}` : hash;
}

export function keyed(row: Row | CancelRow): Keyed {
  switch (row.type) {
    case 'cancel':
      return { key: row.key, row: undefined, by: row.hash };
    case 'attached':
      return { key: KEYS.entry(row.path, 'file', row.id), row };
    case 'change':
      return { key: KEYS.changes + row.depth.toString(16).padStart(14, '0') + row.hash, row };
    case 'covered':
      return { key: KEYS.covered(row.hash), row };
    case 'pending':
      return { key: KEYS.pending(row.note.upload, row.hash), row };
    case 'stripe':
      return { key: KEYS.stripe(row.id), row };
    case 'tally':
      return { key: KEYS.folderTotal(row.folder), row };
    case 'value':
      return { key: KEYS.value(row.key, row.hash), row };
    default:
      return { key: KEYS.entry(row.path, row.type, rowId(row)), row };
  }
}

/** The hash of the record that a fact comes from, where that is known. */
export function sourceOf({ row, by }: Keyed): string | undefined {
  return row?.type === 'tally' ? undefined : (row?.hash ?? by);
}

export function byKey(a: Keyed, b: Keyed): number {
  return a.key < b.key ? -1 : Number(a.key > b.key);
}

/** Merges two rows that have one key. Unless they contradict each other, the order does not matter. */
export function mergeRows(one: Row | undefined, other: Row | undefined): Row | undefined {
  if (one?.type === 'tally' && one.outdated) return one;
  if (one?.type !== 'stripe' || other?.type !== 'stripe') return one && other;
  const fate = TOMBSTONE_STAGES.findLast((it) => it === one.fate || it === other.fate);
  const [first, second] = [statementOf(one), statementOf(other)];
  const differ = first && second && !isSameStripe(first, second);
  const stated = first && second && !differ ? mergePlacements(first, second) : (first ?? second);
  const moves = new Map([...other.moves, ...one.moves].map((move) => [move.to, move]));
  return {
    type: 'stripe',
    id: one.id,
    fate,
    stripe: isSwept({ fate }) ? undefined : stated,
    former: isSwept({ fate }) ? stated : undefined,
    isDisputed: one.isDisputed || other.isDisputed || differ,
    moves: [...moves.values()].sort((a, b) => (a.to < b.to ? -1 : 1)),
  };
}

/** The stripe as it was stated, whether or not it is swept. */
export function statementOf({ stripe, former }: StripeRow): Stripe | undefined {
  return stripe ?? former;
}

/** Whether they differ in nothing but their placements. */
export function isSameStripe(one: Stripe, other: Stripe): boolean {
  const unplaced = (it: Stripe): unknown => ({ ...it, packs: it.packs.map(({ hash }) => hash) });
  return isSameJson(unplaced(one), unplaced(other));
}

/** Of two facts of one stripe: whether `one` says all that `other` does. */
export function implies(one: StripeRow, other: StripeRow): boolean {
  const stageOf = ({ fate }: StripeRow): number => (fate ? TOMBSTONE_STAGES.indexOf(fate) : -1);
  if (other.moves.length > 0 || stageOf(one) < stageOf(other)) return false;
  return !other.stripe || (one.stripe !== undefined && placesAll(one.stripe, other.stripe));
}

function placesAll(one: Stripe, other: Stripe): boolean {
  return (
    isSameStripe(one, other) &&
    other.packs.every(({ holders, tried }, i) => {
      const pack = one.packs[i];
      const isHolder = (id: string): boolean => pack?.holders.includes(id) ?? false;
      return (
        holders.every(isHolder) && tried.every((id) => isHolder(id) || pack?.tried.includes(id))
      );
    })
  );
}

/** Whether the stripe has a tombstone, at any stage. Nothing new may rely on it then. */
export function isMarked({ fate }: Pick<StripeRow, 'fate'>): boolean {
  return fate !== undefined;
}

/** Whether the stripe's packs may have been deleted. */
export function isSwept({ fate }: Pick<StripeRow, 'fate'>): boolean {
  return fate === TOMBSTONE.swept || fate === TOMBSTONE.unlinked;
}

export function mergePlacements(one: Stripe, other: Stripe): Stripe {
  const packs = one.packs.map((pack, i) => {
    const holders = new Set([...pack.holders, ...(other.packs[i]?.holders ?? [])]);
    const tried = new Set([...pack.tried, ...(other.packs[i]?.tried ?? [])]);
    return { ...pack, holders: [...holders], tried: [...tried].filter((id) => !holders.has(id)) };
  });
  return { ...one, packs };
}

export function isSameFact(one: Keyed, other: Keyed): boolean {
  return one.key === other.key && one.by === other.by && isSameJson(one.row, other.row);
}
