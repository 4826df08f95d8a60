import { foldersAbove } from '../format/index.ts';
import { conflictPath } from './conflict-name.ts';
import {
  hasAtOrAbove,
  isLeftOut,
  type Listings,
  type LocalFile,
  type StoredVersion,
  versionsAt,
} from './listings.ts';

const OTHERS_BITS = 0o077;

/** A version that is to be written to this device under a conflict name. */
export interface Copy<Version> {
  version: Version;
  to: string;
}

export type Step<Version = StoredVersion> = {
  path: string;
} & ( // With `mode`, which the other side has set, the file gets that first.
  | { type: 'upload'; file: LocalFile; mode?: number | undefined }
  // It replaces any local file, once the providers have given that back as `held`. A `mode`
  // that was set here stays.
  | { type: 'download'; version: Version; held?: Version; mode?: number | undefined }
  | { type: 'delete'; held: Version }
  | { type: 'trash'; version: Version }
  // Both sides are alike, and only the state changes.
  | { type: 'adopt'; version: Version; file: LocalFile }
  | { type: 'forget' }
  // The local file takes a conflict name.
  | { type: 'set-aside'; to: string }
  // The vault's file gives way to a folder. Once it is copied, it counts as deleted here.
  | { type: 'give-way'; version: Version; file: LocalFile; copies: Copy<Version>[] }
  // Ends an upload, once the versions that it hid, or was hidden as, are copied.
  | { type: 'settle'; own: Version | undefined; copies: Copy<Version>[] }
  | { type: 'make-folder' | 'upload-folder' | 'delete-folder' | 'remove-folder' }
  | { type: 'adopt-folder' | 'forget-folder' }
);

/**
 * The next steps that bring both sides together. Some make way for others, so a sync plans again
 * until none is left. Any of them may fail or be left undone, and nothing is lost by that.
 */
export function planSync<Version extends StoredVersion>(
  listings: Listings<Version>,
): Step<Version>[] {
  return new Planner(listings).plan();
}

/** The versions whose `content` the plan needs, by path. */
export function versionsToRead<Version extends StoredVersion>(
  listings: Listings<Version>,
): Map<Version, string> {
  const { local, vault, state } = listings;
  const wanted = new Map<Version, string>();
  for (const [path, { current }] of vault.files) {
    if (isLeftOut(local, path)) continue;
    const [file, synced] = [local.files.get(path), state.files.get(path)];
    if (state.sending.has(path)) {
      for (const version of freshVersions(listings, path)) wanted.set(version, path);
    } else if (current && (local.folders.has(path) || vault.folders.has(path))) {
      wanted.set(current, path);
    } else if (current && file && current.key !== synced?.version) {
      const isEdited = file.content !== synced?.content;
      const mayBeAlike = current.size === file.size || (isEdited && current.size === synced?.size);
      if (mayBeAlike || (synced && !heldVersion(listings, path))) wanted.set(current, path);
    }
  }
  return wanted;
}

/** The synced version, if the vault has moved on from it rather than lost it. */
function heldVersion<Version extends StoredVersion>(
  { vault, state }: Listings<Version>,
  path: string,
): Version | undefined {
  const synced = state.files.get(path);
  if (!synced || synced.isTrashing || vault.lostRecords.has(synced.record)) return undefined;
  return versionsAt(vault, path).find(({ key }) => key === synced.version);
}

/** Those that have come since an upload was decided, newest first. */
export function freshVersions<Version extends StoredVersion>(
  { vault, state }: Listings<Version>,
  path: string,
): Version[] {
  const known = new Set(state.sending.get(path)?.known);
  return versionsAt(vault, path).filter(({ key }) => !known.has(key));
}

class Planner<Version extends StoredVersion> {
  readonly #listings: Listings<Version>;
  /** The conflict names that this plan fills. */
  readonly #claimed = new Set<string>();

  constructor(listings: Listings<Version>) {
    this.#listings = listings;
  }

  plan(): Step<Version>[] {
    const { local, vault, state } = this.#listings;
    const steps: Step<Version>[] = [];
    const staying = new Set<string>();
    const paths = [local.files, vault.files, state.files, state.sending].flatMap((it) => [
      ...it.keys(),
    ]);
    const decided = new Map<string, Step<Version> | undefined>();
    for (const path of [...new Set(paths)].sort()) {
      const step = isLeftOut(local, path) ? undefined : this.#decideFile(path);
      decided.set(path, step);
      const exists = local.files.has(path) || vault.files.get(path)?.current !== undefined;
      const isGoing = step?.type === 'delete' || step?.type === 'trash';
      if ((exists && !isGoing) || step?.type === 'settle') staying.add(path);
    }
    const { needed, folderSteps } = this.#decideFolders(staying);
    for (const [path, step] of decided) {
      const yields = staying.has(path) && needed.has(path) && step?.type !== 'settle';
      const final = yields && !isLeftOut(local, path) ? this.#yieldToFolder(path) : step;
      if (final) steps.push(final);
    }
    return this.#possible([...steps, ...folderSteps]);
  }

  #decideFile(path: string): Step<Version> | undefined {
    const { local, vault, state } = this.#listings;
    if (state.sending.has(path)) return this.#settle(path);
    const [file, synced] = [local.files.get(path), state.files.get(path)];
    const version = vault.files.get(path)?.current;
    if (!file) {
      if (!version) return synced && { type: 'forget', path };
      // One that was restored from the trash has its old key, and another record.
      const isSeen = version.key === synced?.version && version.record === synced.record;
      return { type: isSeen ? 'trash' : 'download', path, version };
    }
    const upload = { type: 'upload', path, file } as const;
    const held = heldVersion(this.#listings, path);
    const mayGiveWay = held && file.content === synced?.content;
    if (!version) return mayGiveWay ? { type: 'delete', path, held } : upload;

    const isSynced = version.key === synced?.version;
    const content = isSynced ? synced.content : version.content;
    if (content === file.content) {
      if (synced && file.mode !== undefined && file.mode !== version.mode) {
        if (file.mode !== synced.mode && isSynced) return upload;
        if (file.mode === synced.mode && !isSynced && mayGiveWay && version.mode !== undefined)
          return { type: 'download', path, version, held };
      }
      const isRolledBack = !held && synced?.older.includes(version.key);
      if (!isSynced && file.mode !== undefined && (version.mode ?? file.mode) !== file.mode) {
        if (isRolledBack) return upload;
        // Nothing shows which is meant, so others get no access that either side denies.
        const mode = (version.mode as number) & (file.mode | ~OTHERS_BITS);
        if (mode !== version.mode) return { ...upload, mode };
        return { type: 'download', path, version, held: version };
      }
      const isNoted = isSynced && synced.record === version.record && synced.stamp === file.stamp;
      return isNoted && synced.mode === file.mode && !synced.isTrashing
        ? undefined
        : { type: 'adopt', path, version, file };
    }
    const isModeSetHere = file.mode !== synced?.mode;
    if (synced && content === synced.content) {
      const isSetThere = held && held.mode !== version.mode && !isModeSetHere;
      return isSetThere ? { ...upload, mode: version.mode } : upload;
    }
    if (mayGiveWay) {
      const mode = isModeSetHere && held.mode === version.mode ? file.mode : undefined;
      return { type: 'download', path, version, held, mode };
    }
    const isRolledBack = !held && synced?.older.some((it) => it === version.key || it === content);
    return isRolledBack ? upload : this.#setAside(path, file);
  }

  /**
   * Of two devices that upload at once, at least one sees the other's version afterwards. So each
   * copies the version that it has hidden, and its own if that is hidden.
   */
  #settle(path: string): Step<Version> {
    const { vault, state } = this.#listings;
    const fresh = freshVersions(this.#listings, path);
    const sent = state.sending.get(path)?.content;
    const own = fresh.find(({ content }) => content === sent);
    if (!own) return { type: 'settle', path, own, copies: [] };
    const top = vault.files.get(path)?.current ?? fresh[0];
    const below = fresh.slice(fresh.indexOf(own)).find(({ content }) => content !== sent);
    const hidden = [own, below].filter((it) => it && it.content !== top?.content);
    const copies = hidden.flatMap((version) => (version ? this.#copiesOf(path, version) : []));
    return { type: 'settle', path, own, copies };
  }

  #yieldToFolder(path: string): Step<Version> | undefined {
    const { local, vault } = this.#listings;
    const file = local.files.get(path);
    if (file) return this.#setAside(path, file);
    const version = vault.files.get(path)?.current;
    if (version?.content === undefined) return undefined;
    const { content, size } = version;
    const copies = this.#copiesOf(path, version);
    return { type: 'give-way', path, version, file: { content, size }, copies };
  }

  #setAside(path: string, { content }: LocalFile): Step<Version> {
    return { type: 'set-aside', path, to: this.#claim(path, content) };
  }

  /**
   * None if it cannot be read, or a sync that was cut off has made the copy. A name that the vault
   * knows is avoided, since another device may be deleting that file.
   */
  #copiesOf(path: string, version: Version): Copy<Version>[] {
    const { local, vault, state } = this.#listings;
    const { content } = version;
    if (content === undefined) return [];
    const usual = conflictPath(path, content);
    const isNew = !state.files.has(usual) && !vault.files.has(usual);
    if (isNew && local.files.get(usual)?.content === content) return [];
    return [{ version, to: this.#claim(path, content, vault.files) }];
  }

  #claim(path: string, content: string, avoided?: ReadonlyMap<string, unknown>): string {
    const { local, vault, state } = this.#listings;
    const taken = [
      local.files,
      local.folders,
      local.leftOut,
      vault.folders,
      state.files,
      this.#claimed,
    ];
    for (let nth = 1; ; nth++) {
      const to = conflictPath(path, content, nth);
      if (avoided?.has(to) || taken.some((it) => it.has(to))) continue;
      this.#claimed.add(to);
      return to;
    }
  }

  /** A folder goes only if one side has deleted it, and nothing in it stays. */
  #decideFolders(staying: ReadonlySet<string>): {
    needed: Set<string>;
    folderSteps: Step<Version>[];
  } {
    const { local, vault, state } = this.#listings;
    const needed = new Set<string>();
    const needAbove = (path: string): void => {
      for (const above of foldersAbove(path)) needed.add(above);
    };
    for (const path of staying) if (!isLeftOut(local, path)) needAbove(path);
    const all = [...new Set([...local.folders, ...vault.folders, ...state.folders])]
      .filter((path) => !isLeftOut(local, path))
      .sort();
    for (const path of all) {
      const [isHere, isStored] = [local.folders.has(path), vault.folders.has(path)];
      const isDeleted =
        state.folders.has(path) && (!isHere || (!isStored && vault.formerFolders.has(path)));
      if (isDeleted) continue;
      needed.add(path);
      needAbove(path);
    }
    // One that holds only what is left out stays where it is, and is not made on the other side.
    const occupied = new Set([...local.leftOut].flatMap((path) => [...foldersAbove(path)]));
    // A conflict copy may need a folder that neither side has any more.
    const paths = [...new Set([...all, ...needed])].sort();
    const folderSteps = paths.flatMap((path): Step<Version>[] => {
      const [isHere, isStored] = [local.folders.has(path), vault.folders.has(path)];
      if (isHere && isStored)
        return state.folders.has(path) ? [] : [{ type: 'adopt-folder', path }];
      if (needed.has(path)) return [{ type: isHere ? 'upload-folder' : 'make-folder', path }];
      if (!isHere && !isStored) return [{ type: 'forget-folder', path }];
      return occupied.has(path) ? [] : [{ type: isHere ? 'delete-folder' : 'remove-folder', path }];
    });
    for (const path of occupied) needed.add(path);
    return { needed, folderSteps };
  }

  /** Leaves for a later plan what a file or a folder of the same name is still in the way of. */
  #possible(steps: readonly Step<Version>[]): Step<Version>[] {
    const { local, vault } = this.#listings;
    const localFiles = new Set([...vault.folders].filter((it) => local.files.has(it)));
    const storedFiles = new Set([...local.folders].filter((it) => vault.files.get(it)?.current));
    return steps.filter(({ type, path }) => {
      if (type === 'download' && (local.folders.has(path) || this.#claimed.has(path))) return false;
      if (type === 'download' || type === 'make-folder') return !hasAtOrAbove(localFiles, path);
      if (type === 'upload' && vault.folders.has(path)) return false;
      if (type === 'upload' || type === 'upload-folder') return !hasAtOrAbove(storedFiles, path);
      return true;
    });
  }
}
