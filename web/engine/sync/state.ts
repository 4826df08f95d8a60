import {
  type Listings,
  type LocalFile,
  type StateListing,
  type StoredVersion,
  versionsAt,
} from './listings.ts';

// How the state follows the steps that have been done.

/** A rollback past so many versions of one file ends as a conflict. */
const OLDER_KEPT = 16;

export type SyncState = StateListing;

export function emptyState(): SyncState {
  return { files: new Map(), folders: new Set(), folderModes: new Map(), sending: new Map() };
}

/** Both sides have `file` at `path`, the vault as `version`. */
export function markSynced(
  { vault, state }: Listings,
  path: string,
  { key, record }: StoredVersion,
  { content, size, mode, stamp }: LocalFile,
): void {
  const before = state.files.get(path);
  const keys = versionsAt(vault, path).map((it) => it.key);
  const below = keys.slice(keys.indexOf(key) + 1).slice(0, OLDER_KEPT);
  const past = before ? [before.content, ...below, ...before.older] : below;
  const older = [...new Set(past)].filter((it) => it !== content).slice(0, 2 * OLDER_KEPT);
  state.files.set(path, { content, size, mode, stamp, version: key, record, older });
}

/** The providers cannot give back the synced version, so the local file may be its last copy. */
export function markLost({ state }: Listings, path: string): void {
  const synced = state.files.get(path);
  if (synced) synced.version = '';
}

/** It must be saved before the upload starts. */
export function beginSending({ vault, state }: Listings, path: string, file: LocalFile): void {
  const { content, size, mode, stamp } = file;
  const known = versionsAt(vault, path).map(({ key }) => key);
  state.sending.set(path, { content, size, mode, stamp, known });
}

/** It must be saved before the file goes to the trash. */
export function beginTrashing({ state }: Listings, path: string): void {
  const synced = state.files.get(path);
  if (synced) synced.isTrashing = true;
}

/** Ends an upload, which made the version `own` or none. */
export function settle(listings: Listings, path: string, own: StoredVersion | undefined): void {
  const sent = listings.state.sending.get(path);
  if (sent && own) markSynced(listings, path, own, sent);
  listings.state.sending.delete(path);
}
