import type { Stripe } from '../../transfer/stripe.ts';
import { getOrAdd } from '../../util/lists.ts';
import { splitPath } from '../paths.ts';
import {
  type CatalogRecord,
  type Changes,
  type EntryType,
  FATES,
  type Fate,
  type FileVersion,
  type Move,
  type PageLink,
  type PendingNote,
  type Position,
} from './changes.ts';

// The merged catalog is a list of rows, sorted by key. Records add and cancel rows, and a snapshot
// holds those that are left.

/** The versions of one path that one record added, oldest first. */
export interface FileRow extends Position {
  type: 'file';
  path: string;
  versions: FileVersion[];
}

export interface FolderRow extends Position {
  type: 'folder';
  path: string;
  time: number;
}

export interface PendingRow extends Position {
  type: 'pending';
  time: number;
  note: PendingNote;
}

/** All that any record has said of one stripe. */
export interface StripeRow {
  type: 'stripe';
  id: string;
  /** Undefined once it is swept. */
  stripe?: Stripe | undefined;
  moves: Move[];
  fate?: Fate | undefined;
}

export interface ValueRow extends Position {
  type: 'value';
  key: string;
  value: unknown;
}

export interface CoveredRow {
  type: 'covered';
  hash: string;
}

export type Row = FileRow | FolderRow | PendingRow | StripeRow | ValueRow | CoveredRow;

/** Holds rows, or links to further pages. */
export interface Page {
  rows: Row[];
  pages: PageLink[];
}

/** Without a row, it cancels the one that has its key. */
export interface Keyed {
  key: string;
  row: Row | undefined;
}

/** Keys, and the prefixes that find them. No name holds NUL, so a folder's entries lie together. */
export const KEYS = {
  covered: (hash: string): string => `c${hash}`,
  entries: 'e',
  inFolder: (folder: string): string => `e${folder}\0`,
  entry(path: string, type: EntryType, hash = ''): string {
    const { folder, name } = splitPath(path);
    return `e${folder}\0${name}\0${type}${hash}`;
  },
  pending: (upload = '', hash = ''): string => `p${upload}${hash}`,
  stripe: (id = ''): string => `s${id}`,
  values: (prefix: string): string => `v${prefix}`,
  value: (key: string, hash = ''): string => `v${key}\0${hash}`,
};

export function keyed(row: Row): Keyed {
  switch (row.type) {
    case 'covered':
      return { key: KEYS.covered(row.hash), row };
    case 'pending':
      return { key: KEYS.pending(row.note.upload, row.hash), row };
    case 'stripe':
      return { key: KEYS.stripe(row.id), row };
    case 'value':
      return { key: KEYS.value(row.key, row.hash), row };
    default:
      return { key: KEYS.entry(row.path, row.type, row.hash), row };
  }
}

export function byKey(a: Keyed, b: Keyed): number {
  return a.key < b.key ? -1 : Number(a.key > b.key);
}

/** Whatever is stored also states every folder above it. */
export function foldersOf({ files, folders }: Pick<Changes, 'files' | 'folders'>): Set<string> {
  const stated = new Set<string>();
  for (let path of [...folders, ...files.map((file) => splitPath(file.path).folder)]) {
    for (; path !== '' && !stated.has(path); path = splitPath(path).folder) stated.add(path);
  }
  return stated;
}

/** Sorted by key. */
export function rowsOf(hash: string, record: CatalogRecord): Keyed[] {
  const { depth, time, pending } = record;
  const files = new Map<string, FileVersion[]>();
  for (const { path, ...version } of record.files) getOrAdd(files, path, () => []).push(version);
  const about = (id: string, facts: Partial<StripeRow>): Row => ({
    type: 'stripe',
    id,
    moves: [],
    ...facts,
  });
  const rows: Row[] = [
    ...[...files].map(([path, versions]): Row => ({ type: 'file', hash, depth, path, versions })),
    ...[...foldersOf(record)].map((path): Row => ({ type: 'folder', hash, depth, path, time })),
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

/** Of two rows with one key. The result is the same in any order. */
export function mergeRows(one: Row | undefined, other: Row | undefined): Row | undefined {
  if (one?.type !== 'stripe' || other?.type !== 'stripe') return one && other;
  const fate = FATES.findLast((it) => it === one.fate || it === other.fate);
  const stripe =
    one.stripe && other.stripe
      ? mergePlacements(one.stripe, other.stripe)
      : (one.stripe ?? other.stripe);
  const moves = new Map([...one.moves, ...other.moves].map((move) => [move.to, move]));
  return {
    ...one,
    fate,
    stripe: isSwept(fate) ? undefined : stripe,
    moves: fate === 'forgotten' ? [] : [...moves.values()].sort((a, b) => (a.to < b.to ? -1 : 1)),
  };
}

export function isSwept(fate: Fate | undefined): boolean {
  return fate === 'swept' || fate === 'forgotten';
}

export function mergePlacements(one: Stripe, other: Stripe): Stripe {
  const packs = one.packs.map((pack, i) => {
    const holders = new Set([...pack.holders, ...(other.packs[i]?.holders ?? [])]);
    const tried = new Set([...pack.tried, ...(other.packs[i]?.tried ?? [])]);
    return { ...pack, holders: [...holders], tried: [...tried].filter((id) => !holders.has(id)) };
  });
  return { ...one, packs };
}
