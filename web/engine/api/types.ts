// The types of "strew/engine". Each name and field here is a promise to scripts, so they are stated
// apart from the engine's own, which may change. Times are milliseconds since 1970.

import type { ProvidersFile } from '../providers/index.ts';
import type { Source } from '../transfer/index.ts';

export type { ErrorCode } from '../errors.ts';
export type { ProviderConfig, ProvidersFile } from '../providers/index.ts';
export type { FileSource, FolderSource, Source } from '../transfer/index.ts';

/** A providers file or a recovery kit: its text, or what that parses to. */
export type Providers = string | ProvidersFile;

export interface Abortable {
  signal?: AbortSignal | undefined;
}

/** Its `signal` ends everything that the vault is doing. */
export interface OpenOptions extends Abortable {
  /** A keyless vault is refused if one is given. */
  passphrase?: string | undefined;
  /** In Node, a folder for the catalog's cache, which is otherwise in memory. A page uses IndexedDB. */
  cache?: string | undefined;
  /** Told of each damaged or missing pack, root or record that is met, of an outdated kit, and of a new provider's risks. */
  onWarning?: ((message: string) => void) | undefined;
  /** Passes over changes in a newer format. The vault can then only be read, or cut back by `history`. */
  ignoreNewer?: boolean | undefined;
}

export interface EditedKit {
  /** The new recovery kit. Save it in place of the old one. */
  kit: string;
  /** Such as that the credentials cannot write. */
  warnings: string[];
}

export interface CreateOptions extends OpenOptions {
  /** In place of a passphrase: any k providers together can then open the vault. */
  keyless?: boolean | undefined;
  /** The providers that it takes to read, and those that may be lost. By default 4 and 2, or what fits. */
  k?: number | undefined;
  r?: number | undefined;
}

export interface FileEntry {
  type: 'file';
  name: string;
  path: string;
  /** The target, if it is a symbolic link. It is then empty. */
  link?: string;
  size: number;
  modified: number;
}

export interface FolderEntry {
  type: 'folder';
  name: string;
  path: string;
  modified: number;
}

export type Entry = FileEntry | FolderEntry;

export interface ClashOptions extends Abortable {
  /** What to do when the name is taken. 'new-version' merges two folders. */
  onClash?: 'keep-both' | 'new-version' | 'skip' | undefined;
}

/** Without `onClash`, a file that is there gets a new version: the current one, unless it is older. */
export interface UploadOptions extends ClashOptions {
  /** What is left out comes from the vault's default. A lower r than that must be stated. */
  scheme?: string | undefined;
  k?: number | undefined;
  r?: number | undefined;
  z?: number | undefined;
  /** How many providers must take the data. By default n − r + 1. */
  threshold?: number | undefined;
  /** Called a few times a second, and at the end. */
  onProgress?: ((progress: { doneBytes: number; totalBytes: number }) => void) | undefined;
}

export interface UploadReport {
  /** Where each stored file is, in the order of the sources. */
  paths: string[];
  bytes: number;
  /** How many providers the weakest of them can lose. */
  survives: number;
  /** Present if providers did not take all of their shares, which lowers `survives`. */
  lacking?: { provider: string; cause: string }[];
  /** Sources that could not be read or stored. The others are stored. */
  failed: { path: string; cause: string }[];
  /** Those of `paths` that are stored as an earlier version, since the vault has newer work. */
  notCurrent: string[];
}

export interface ReadOptions extends Abortable {
  range?: { offset: number; length: number } | undefined;
}

export interface Version {
  /** It changes when the file is moved, or the version restored. */
  id: string;
  size: number;
  modified: number;
  /** When it was uploaded. */
  stored: number;
}

export interface TrashItem {
  id: string;
  type: 'file' | 'folder';
  /** Where it was. */
  path: string;
  trashed: number;
  /** From then on `gc` deletes it. */
  expires: number | null;
}

/** After how many days `gc` deletes things. With null it never does. */
export interface Retention {
  trashDays: number | null;
  versionDays: number | null;
  /** How long history then keeps them. A shorter time takes effect once the earlier one has passed. */
  historyDays: number;
}

/** Milliseconds since 1970, or text: ISO 8601, an age such as "3d", a change's id, or "before:ID". */
export type Point = number | string;

export interface Change {
  id: string;
  time: number;
  /** Set if its device's clock is not believed. `time` is then an estimate. */
  statedTime: number | null;
  /** Such as 'stored', 'removed', 'moved', 'trashed' or 'restored'. More may be added. */
  kind: string;
  files: number;
  /** The longest path that all its files lie at or below. */
  path: string;
  /** Of a move. */
  to: string | null;
  /** The point just before it. Null if history no longer holds that. */
  before: string | null;
  description: string;
}

/** The vault as it was. */
export interface PastVault extends Omit<Files, 'close'> {
  readonly time: number;
}

export interface RestoreOptions extends ClashOptions {
  /** The folder to restore into. By default it goes where it was. */
  to?: string | undefined;
  /** Also removes from a restored folder what it did not hold then. */
  removeOthers?: boolean | undefined;
}

export interface RestoreReport {
  /** Where it is now. Null if it was skipped. */
  path: string | null;
  files: number;
  unchangedFiles: number;
  removedFiles: number;
  skipped: string[];
  /** Files whose data has been freed, or may be. The others are restored. */
  failed: { path: string; cause: string }[];
}

export interface RecodeOptions extends Abortable {
  /** A folder or file. Without one, the key's shares, the catalog and the default follow. */
  path?: string | undefined;
  /** Without one, each file keeps its own. */
  scheme?: string | undefined;
  /** What is left out comes from the vault's default. A lower r than that must be stated. */
  k?: number | undefined;
  r?: number | undefined;
  z?: number | undefined;
  /** Only reports the plan. */
  dryRun?: boolean | undefined;
  onProgress?: ((progress: { doneBytes: number; totalBytes: number }) => void) | undefined;
}

export interface RecodeReport {
  /** What it set out to do, in sentences, and the bytes that takes. */
  plan: string[];
  bytes: number;
  movedBytes: number;
  /** What the same call has still to do, in sentences. */
  remaining: string[];
}

export interface GcReport {
  freedBytes: number;
  /** What history still holds at the providers, and when the last of it can be freed. */
  waiting: { bytes: number; until: number } | null;
  remaining: string[];
}

export interface LastVerify {
  time: number;
  quick: boolean;
  verdict: 'sound' | 'damaged' | 'unknown';
  /** What was wrong or could not be checked, in sentences. */
  found: string[];
  /** Of the last verify that was not quick. */
  fullTime: number | null;
  /** When a repair put right the damage that it found. */
  repairedTime: number | null;
}

export interface Link {
  id: string;
  /** Of what was copied. For several paths, a folder above them all. */
  path: string;
  created: number;
  /** Null for never. */
  expires: number | null;
  /** The providers that go on serving it after its expiry, until `gc` deletes it. */
  notEnforcedBy: string[];
  /** Null for a link that has expired or is unfinished, or whose revoking is. */
  url: string | null;
}

/** Files to list and read: a vault's, or a link's. A path is names joined by "/", and the top is "". */
export interface Files {
  find(path: string): Promise<Entry | undefined>;
  /** Folders first, then files, by name. */
  list(folder?: string): Promise<Entry[]>;
  /** Everything below a folder, each folder before its contents. */
  walk(folder?: string): AsyncGenerator<Entry>;
  /** A file's verified bytes, in buffers that the caller may keep. */
  read(path: string, options?: ReadOptions): AsyncGenerator<Uint8Array<ArrayBuffer>>;
  /** Cancels whatever is running, and stops the workers. */
  close(): Promise<void>;
}

export interface Vault extends Files {
  readonly id: string;
  /** A providers file that names this vault. It holds every provider's credentials. */
  recoveryKit(): string;
  /** Says how the kit in use differs from the vault's providers. Undefined when it does not. */
  readonly outdatedKit: string | undefined;
  /** Set once providers have gone back in time. `files` are up to 1,000 whose latest state is gone. */
  readonly rollback: { message: string; files: string[] } | undefined;
  /** Ends the notice of changes that no provider has any more. */
  dismissRollback(): Promise<void>;
  /** Reads what other devices have changed. Every change does this first. */
  refresh(): Promise<void>;
  /** Entries whose names hold every word of `text`, in any case and with any accents. */
  search(
    text: string,
    options?: Abortable & { folder?: string | undefined; limit?: number | undefined },
  ): AsyncGenerator<Entry>;
  /** Resolves once every provider that answers has its share. The same call resumes one that stopped. */
  upload(sources: readonly Source[], options?: UploadOptions): Promise<UploadReport>;
  makeFolder(path: string, options?: Abortable): Promise<void>;
  /** `to` is the whole new path. Gives the path that it has now, or undefined if it was skipped. */
  move(from: string, to: string, options?: ClashOptions): Promise<string | undefined>;
  /** As `move`, but `from` stays. No data is sent. */
  copy(from: string, to: string, options?: ClashOptions): Promise<string | undefined>;
  /** Removes a file with its versions, or a folder with all in it. History can undo that. */
  remove(path: string, options?: Abortable): Promise<void>;

  readonly versions: {
    /** Newest first. The first is the current one. */
    list(path: string): Promise<Version[]>;
    read(path: string, id: string, options?: ReadOptions): AsyncGenerator<Uint8Array<ArrayBuffer>>;
    /** Makes it the current one, and keeps the others. */
    restore(path: string, id: string, options?: Abortable): Promise<void>;
    /** Removes an earlier one. */
    remove(path: string, id: string, options?: Abortable): Promise<void>;
  };

  readonly trash: {
    add(path: string, options?: Abortable): Promise<TrashItem>;
    /** Newest first. */
    list(options?: { at?: Point | undefined }): Promise<TrashItem[]>;
    /** Gives the path that it has now, or undefined if it was skipped. With `at`, it comes from history. */
    restore(
      id: string,
      options?: ClashOptions & { at?: Point | undefined },
    ): Promise<string | undefined>;
    remove(id: string, options?: Abortable): Promise<void>;
    empty(options?: Abortable): Promise<void>;
  };

  readonly history: {
    /** Newest first. */
    list(
      options?: Abortable & { path?: string | undefined; limit?: number | undefined },
    ): Promise<Change[]>;
    /** The earliest time that `at` can show. Undefined for a vault that has never been changed. */
    since(): Promise<number | undefined>;
    at(point: Point, options?: Abortable): Promise<PastVault>;
    /** A new change, which sends no data. Folders merge, and only a file that differs is a clash. */
    restore(path: string, point: Point, options?: RestoreOptions): Promise<RestoreReport>;
    /** Destroys, for good, every change after this one. It needs the right to delete. */
    discardAfter(id: string, options?: Abortable): Promise<void>;
  };

  readonly retention: {
    get(): Promise<Retention>;
    /** For every device. What is left out stays as it is. */
    set(retention: Partial<Retention>): Promise<void>;
  };

  /** Whether new data is compressed, on every device. */
  readonly compression: { get(): Promise<boolean>; set(isOn: boolean): Promise<void> };

  readonly links: {
    /**
     * Copies files or folders for whoever has the URL. `app` is where the web app is served.
     * `expires` is a time, or a duration such as "7d".
     */
    create(
      path: string | readonly string[],
      options: Abortable & {
        app: string;
        password?: string | undefined;
        expires?: Date | number | string | null | undefined;
      },
    ): Promise<Link & { url: string }>;
    /** Newest first. */
    list(): Promise<Link[]>;
    /** Deletes the copy. It `mayStillOpen` while too many providers that hold it are out of reach. */
    revoke(id: string, options?: Abortable): Promise<{ mayStillOpen: boolean }>;
  };

  /** Reads everything or, with `quick`, a sample. It `survives` so many further lost providers. */
  verify(
    options?: Abortable & { quick?: boolean | undefined },
  ): Promise<{ verdict: 'sound' | 'damaged' | 'unknown'; survives: number }>;
  /** By any device, as of the last refresh. Undefined if none is on record. */
  lastVerify(): Promise<LastVerify | undefined>;
  /**
   * Repairs what is missing or damaged. `remaining` says, in sentences, what it could not. A wholly
   * empty provider may be a disk that is not mounted, and is filled only with `refill`.
   */
  repair(
    options?: Abortable & { quick?: boolean | undefined; refill?: boolean | undefined },
  ): Promise<{ remaining: string[] }>;
  /** Applies the retention, and frees the space that nothing needs. `now` erases history too, for good. */
  gc(options?: Abortable & { now?: boolean | undefined }): Promise<GcReport>;
  /** Takes stored data to another k, r or scheme. If it stops, the same call goes on from there. */
  recode(options?: RecodeOptions): Promise<RecodeReport>;
}

export interface OpenLinkOptions extends Abortable {
  password?: string | undefined;
}
