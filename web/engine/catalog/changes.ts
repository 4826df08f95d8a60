import type { FileMeta, PartialMeta } from '../format/index.ts';
import type { Coding } from '../schemes/index.ts';
import type { Extent, Stripe } from '../transfer/index.ts';

// What a record can say. docs/format.md defines each field.
//
// Some stored names, here, in rows.ts and in zone.ts, are not the words that the code uses:
//   verdicts       the collector's tombstones
//   fate           a tombstone's stage: "condemned" (marked), "swept" or "forgotten" (unlinked)
//   pending, note  an unfinished upload's checkpoint
//   tally          a folder's totals in a snapshot
//   seats          a zone's slots

export type EntryType = 'file' | 'folder';

/** Bytes that lie in stripes. */
export interface StoredData {
  size: number;
  extents: Extent[];
  /** `extents` then hold not the bytes, but the list of their extents. */
  indirect?: true | undefined;
}

/** It also carries any fields that a later Strew has stored, which must be passed on. */
export interface FileVersion extends FileMeta, StoredData {
  /** Further data that lives as long as the version, by name. Every collector follows it. */
  attachments?: Record<string, StoredData> | undefined;
}

/** Adds attachments to a version that is there already, or replaces those of the same names. */
export interface Attached {
  path: string;
  /** The version's. See `rowId`. */
  id: string;
  attachments: Record<string, StoredData>;
}

/** What a version keeps when it moves. Both are milliseconds since 1970. */
export interface VersionTimes {
  /** When it was uploaded. By default, its record's time. */
  stored?: number | undefined;
  /** When it came above the version before it, if that was later: by a restore, or by a move. */
  placed?: number | undefined;
}

/** A commit keeps those of the folder's attributes that this leaves out. */
export interface FolderStatement extends PartialMeta {
  path: string;
  /** Of a bin in the trash: the folder that its entries came from. */
  origin?: string | undefined;
}

/** Removes the versions that its writer had seen, so that one written meanwhile survives. */
export interface Removal {
  path: string;
  type: EntryType;
  /** The ids of their rows. See `rowId`. */
  records: string[];
}

/** What an upload set out to store. */
export interface UploadLabel {
  /** The vault's folder that it stores into. */
  folder: string;
  /** The first few names that it puts there. */
  names: string[];
  coding: Coding;
  totalFiles: number;
  totalBytes: number;
}

/** Bytes of an unfinished file, from `fileOffset` on. */
export interface PendingPart extends Extent {
  path: string;
  size: number;
  fileOffset: number;
}

/** An upload's progress. It keeps its stripes from the collector until it is released. */
export interface Checkpoint extends UploadLabel {
  upload: string;
  doneBytes: number;
  stripes: string[];
  parts: PendingPart[];
}

/** Ends those checkpoints of an upload that these records hold. */
export interface Release {
  upload: string;
  records: string[];
}

/** Says that ranges of the stripe `from` have a copy in the stripe `to`. */
export interface Move {
  from: string;
  to: string;
  /** In ascending order, and apart. */
  ranges: [offset: number, length: number, newOffset: number][];
}

/** The stages of a stripe's tombstone, and how each is stored. A stripe only goes down this list. */
export const TOMBSTONE = {
  /** No new reference may rely on the stripe. */
  marked: 'condemned',
  /** Its packs may be deleted. */
  swept: 'swept',
  /** No file is reached through its moves either, so those are dropped. */
  unlinked: 'forgotten',
} as const;
export const TOMBSTONE_STAGES = Object.values(TOMBSTONE);
export type TombstoneStage = (typeof TOMBSTONE_STAGES)[number];

export interface Tombstone {
  stripe: string;
  fate: TombstoneStage;
}

export function tombstoneOf(stripe: string, stage: keyof typeof TOMBSTONE): Tombstone {
  return { stripe, fate: TOMBSTONE[stage] };
}

/** Sets a key or, without `value`, clears it. */
export interface Assignment {
  key: string;
  value?: unknown;
  /** The records whose values it replaces. A commit fills in those that its writer has seen. */
  records: string[];
}

/** A page's first key, and where the page lies in its segment. */
export type PageLink = [firstKey: string, offset: number, length: number];

/** A record's place in the order that all devices agree on. */
export interface Position {
  hash: string;
  depth: number;
}

/** An object that holds a tree of pages, for one range of keys. Every provider has all of it. */
export interface Segment {
  hash: string;
  /** Random. It ties each sealed page to its segment. */
  id: string;
  bytes: number;
  top: PageLink;
}

/** The facts of some changes, as two sorted runs of segments. */
export interface Level {
  live: Segment[];
  /** Rows together with their cancellations. Only history reads them. */
  past: Segment[];
  rows: number;
}

interface RootFields {
  /** The record that proposed it. */
  proposal: string;
  /** How many records it covers, and how many rows it has. */
  covers: number;
  rows: number;
  /** The last default that a covered record chose. */
  choice?: (Position & { coding: Coding }) | undefined;
}

/** Format 1. It covers its proposal too. */
export interface StripedRoot extends RootFields {
  /** End to end, these stripes hold its pages. */
  stripes: string[];
  pages: PageLink[];
}

export interface LevelledRoot extends RootFields {
  /** Oldest first. The next snapshot keeps most of them as they are. */
  levels: Level[];
  /** If fewer providers hold its segments, the data that it describes may be gone too. */
  needed: number;
  /** The newest stripe that it needs. If that is lost, the providers' packs are older than it is. */
  witness?: string | undefined;
  /** The greatest depth among the records that it covers. */
  deepest: number;
  /** Segments that providers held when it was made, and that it does not use. */
  obsolete: string[];
  /** It leaves out the changes that came after this one. */
  discardsAfter?: string | undefined;
}

export type SnapshotRoot = StripedRoot | LevelledRoot;

export interface Lists {
  /** A stripe may be stated again, when more providers have come to hold its packs. */
  stripes: Stripe[];
  files: (FileVersion & VersionTimes & { path: string })[];
  folders: FolderStatement[];
  removals: Removal[];
  releases: Release[];
  moves: Move[];
  verdicts: Tombstone[];
  values: Assignment[];
}

export interface Changes extends Lists {
  /** The vault's default from now on. */
  coding?: Coding | undefined;
  pending?: Checkpoint | undefined;
  attached?: Attached[] | undefined;
  /** A snapshot may follow. In format 1, the record's `stripes` hold its pages. */
  proposal?: true | undefined;
  snapshot?: SnapshotRoot | undefined;
}

/** What a user did, which may take many records. It serves only to describe history. */
export interface Action {
  /** Random, and the same in all of those records. */
  id: string;
  /** Where the changes themselves do not show it. */
  kind?: string | undefined;
}

export interface CatalogRecord extends Changes {
  action?: Action | undefined;
  /** The newest records that its writer had seen. */
  parents: string[];
  /** One more than the deepest record seen. It orders versions, with no clock. */
  depth: number;
  /** From `latestNow`. Only the expiry of uploads, trash and earlier versions goes by it. */
  time: number;
}

export function noChanges(): Changes {
  return {
    stripes: [],
    files: [],
    folders: [],
    removals: [],
    releases: [],
    moves: [],
    verdicts: [],
    values: [],
  };
}

export function byPosition(a: Position, b: Position): number {
  return a.depth - b.depth || (a.hash < b.hash ? -1 : 1);
}

export function levelsOf({ snapshot }: CatalogRecord): Level[] {
  return snapshot && 'levels' in snapshot ? snapshot.levels : [];
}

/** The hashes of the segments that a record's snapshot is made of. */
export function segmentsOf(record: CatalogRecord): string[] {
  return segmentsIn(levelsOf(record));
}

export function segmentsIn(levels: readonly Level[]): string[] {
  return levels.flatMap(({ live, past }) => [...live, ...past].map(({ hash }) => hash));
}
