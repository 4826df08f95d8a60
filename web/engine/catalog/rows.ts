import type { FileMeta } from '../format/index.ts';
import { foldersAbove, splitPath, TRASH } from '../format/index.ts';
import type { Stripe } from '../transfer/index.ts';
import {
  type CatalogRecord,
  type Changes,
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

// The merged catalog is a list of rows, sorted by key. Records add and cancel rows, and a snapshot
// holds those that are left.

/** One version of a file. */
export interface FileRow extends Position, VersionTimes {
  type: 'file';
  path: string;
  /** How many versions of this path come before it in its record, unless none does. */
  nth?: number | undefined;
  stored: number;
  version: FileVersion;
}

export interface FolderRow extends Position, FileMeta, Pick<FolderStatement, 'path' | 'origin'> {
  type: 'folder';
}

export interface PendingRow extends Position {
  type: 'pending';
  time: number;
  note: Checkpoint;
}

/** All that any record has said of one stripe. */
export interface StripeRow {
  type: 'stripe';
  id: string;
  /** Undefined once the stripe is swept. */
  stripe?: Stripe | undefined;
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
  /** Some of them are `indirect`, and so lie in further stripes. */
  indirect?: true | undefined;
}

export interface CoveredRow {
  type: 'covered';
  hash: string;
}

export type Row =
  FileRow | FolderRow | PendingRow | StripeRow | ValueRow | FolderTotalRow | CoveredRow;

/** Holds rows, or links to further pages. */
export interface Page {
  rows: Row[];
  pages: PageLink[];
}

/** A row with its key. Where `row` is undefined, it cancels the row that has this key. */
export interface Keyed {
  key: string;
  row: Row | undefined;
}

/** Keys, and the prefixes that find them. No name holds NUL, so a folder's entries lie together. */
export const KEYS = {
  covered: (hash: string): string => `c${hash}`,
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

export function keyed(row: Row): Keyed {
  switch (row.type) {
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

export function byKey(a: Keyed, b: Keyed): number {
  return a.key < b.key ? -1 : Number(a.key > b.key);
}

/** The folders that the changes state, and all folders above those and above their files. */
export function foldersOf({
  files,
  folders,
}: Pick<Changes, 'files' | 'folders'>): FolderStatement[] {
  const stated = new Map(folders.map((it) => [it.path, it]));
  const followed = new Set([TRASH]);
  for (const { path } of [...folders, ...files]) {
    for (const above of foldersAbove(path)) {
      if (followed.has(above)) break;
      followed.add(above);
      if (!stated.has(above)) stated.set(above, { path: above });
    }
  }
  return [...stated.values()];
}

/** The rows that a record adds or cancels, sorted by key. */
export function rowsOf(hash: string, record: CatalogRecord): Keyed[] {
  const { depth, time, pending } = record;
  const counts = new Map<string, number>();
  const fileRows = record.files.map(({ path, stored = time, placed, ...version }): Row => {
    const nth = counts.get(path);
    counts.set(path, (nth ?? 0) + 1);
    return { type: 'file', hash, depth, path, nth, stored, placed, version };
  });
  const folderRows = foldersOf(record).map(
    ({ modified = time, ...folder }): Row => ({ type: 'folder', hash, depth, modified, ...folder }),
  );
  const about = (id: string, facts: Partial<StripeRow>): Row => ({
    type: 'stripe',
    id,
    moves: [],
    ...facts,
  });
  const rows: Row[] = [
    ...fileRows,
    ...folderRows,
    ...record.stripes.map((stripe) => about(stripe.id, { stripe })),
    ...record.moves.map((move) => about(move.from, { moves: [move] })),
    ...record.verdicts.map(({ stripe, fate }) => about(stripe, { fate })),
  ];
  if (pending) rows.push({ type: 'pending', hash, depth, time, note: pending });
  for (const [key, value] of new Map(record.values.map((it) => [it.key, it.value]))) {
    if (value !== undefined) rows.push({ type: 'value', hash, depth, key, value });
  }
  const cancelled = [
    ...record.values.flatMap(({ key, records }) => records.map((it) => KEYS.value(key, it))),
    ...record.removals.flatMap(({ path, type, records }) =>
      records.map((it) => KEYS.entry(path, type, it)),
    ),
    ...record.releases.flatMap(({ upload, records }) =>
      records.map((it) => KEYS.pending(upload, it)),
    ),
  ];
  return [...rows.map(keyed), ...cancelled.map((key) => ({ key, row: undefined }))].sort(byKey);
}

/** Merges two rows that have one key. The result is the same in any order. */
export function mergeRows(one: Row | undefined, other: Row | undefined): Row | undefined {
  if (one?.type !== 'stripe' || other?.type !== 'stripe') return one && other;
  const fate = TOMBSTONE_STAGES.findLast((it) => it === one.fate || it === other.fate);
  const stripe =
    one.stripe && other.stripe
      ? mergePlacements(one.stripe, other.stripe)
      : (one.stripe ?? other.stripe);
  const moves = new Map([...one.moves, ...other.moves].map((move) => [move.to, move]));
  return {
    ...one,
    fate,
    stripe: isSwept({ fate }) ? undefined : stripe,
    moves:
      fate === TOMBSTONE.unlinked ? [] : [...moves.values()].sort((a, b) => (a.to < b.to ? -1 : 1)),
  };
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
