// What a sync compares. Paths are relative to the two folders. No time takes part in a decision.

export interface LocalFile {
  /** A digest, in hexadecimal. Equal digests mean equal bytes, or links to the same target. */
  content: string;
  size: number;
  mode?: number | undefined;
  /** Changes whenever the file does. */
  stamp?: string | undefined;
}

export interface LocalListing {
  files: Map<string, LocalFile>;
  folders: Set<string>;
  folderModes: Map<string, number>;
  /** Excluded or unreadable, each with all below it. Nothing is done to them on either side. */
  leftOut: Set<string>;
}

export interface StoredVersion {
  /** Tells it from other versions, and stays when it is moved. */
  key: string;
  /** The record that put it where it is. */
  record: string;
  size: number;
  mode?: number | undefined;
  /** Known only once it has been read. */
  content?: string | undefined;
}

export interface StoredFile<Version> {
  /** Undefined if the path has no file now. */
  current: Version | undefined;
  /** Its earlier versions, and then those in history or the trash, each newest first. */
  others: Version[];
}

export interface VaultListing<Version> {
  files: Map<string, StoredFile<Version>>;
  folders: Set<string>;
  folderModes: Map<string, { mode: number | undefined; record: string | undefined }>;
  /** The folders that history knows. */
  formerFolders: Set<string>;
  /** Records that the last sync saw, and the providers no longer have. */
  lostRecords: Set<string>;
}

/** A file as both sides had it at the last sync. */
export interface Synced extends LocalFile {
  /** The key of the vault's version. */
  version: string;
  record: string;
  /** Keys and digests of what came before it, to which a rollback may lead. */
  older: string[];
  /** This device began to trash it. A local file that has come back since is not deleted. */
  isTrashing?: boolean | undefined;
}

/** An upload that began, and has not been checked for another device's at the same time. */
export interface Sending extends LocalFile {
  /** The keys of the versions that the path had when the upload was decided. */
  known: string[];
}

/** A folder's modes at the last sync. They differ where a disk cannot hold the vault's. */
export interface SyncedFolder {
  here: number;
  there?: number | undefined;
  record?: string | undefined;
}

export interface StateListing {
  files: Map<string, Synced>;
  folders: Set<string>;
  folderModes: Map<string, SyncedFolder>;
  sending: Map<string, Sending>;
}

export interface Listings<Version extends StoredVersion = StoredVersion> {
  local: LocalListing;
  vault: VaultListing<Version>;
  state: StateListing;
}

/** The current one first. */
export function versionsAt<Version>({ files }: VaultListing<Version>, path: string): Version[] {
  const { current, others = [] } = files.get(path) ?? {};
  return current ? [current, ...others] : others;
}

export function isLeftOut({ leftOut }: LocalListing, path: string): boolean {
  return hasAtOrAbove(leftOut, path);
}

export function hasAtOrAbove(paths: ReadonlySet<string>, path: string): boolean {
  if (paths.size === 0) return false;
  for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1))
    if (paths.has(path.slice(0, end))) return true;
  return false;
}
