import {
  attributesOf,
  type Entry,
  type EntryType,
  type FileEntry,
  type FolderEntry,
  findAgain,
  latestNow,
  listFolder,
  type Tree,
  type Version,
  versionsOf,
} from '../catalog/index.ts';
import { isUnreadable } from '../errors.ts';
import {
  type Ancestry,
  type Clash,
  type ClashChoice,
  checkStorable,
  choose,
  type Edit,
  type EditOptions,
  Names,
  type OnClash,
  outermost,
  pastDataStateOf,
  refuseFile,
  spellFolder,
} from '../files/index.ts';
import { cleanPath, foldersAbove, isTrashed, joinPath, splitPath, TRASH } from '../format/index.ts';
import { at, getOrAdd, isSameJson } from '../util/index.ts';

const REMEMBERED_AT_ONCE = 2000;

export interface HistoryRestoreOptions extends EditOptions {
  /**
   * Folders always merge, and a file that is the same is no clash. Without this, any other file that
   * is in the way is an 'exists' error, and nothing changes.
   */
  onClash?: OnClash | undefined;
  /** The folder to restore into. By default, each entry goes where it was. */
  to?: string | undefined;
  /** Also removes from the restored folders what they did not hold then. */
  removeOthers?: boolean | undefined;
}

export interface HistoryRestoreReport {
  /** Where each of the entries that were asked for is now, unless it was skipped. */
  restored: { from: string; to: string; type: EntryType }[];
  /** Files that have come back, or have got versions back. */
  files: number;
  unchangedFiles: number;
  removedFiles: number;
  skipped: string[];
  /** Files that were left out, since their data has been freed. */
  lost: string[];
  /** Files that are restored, and whose data a collector may be taking. */
  doubtful: string[];
}

/** Entries of the past, and the folder that they go to. */
type Plan = Map<string, Entry[]>;

/** One pass over what is to be restored. A trial changes nothing: it counts, and meets any refusal. */
class Restore {
  readonly report: HistoryRestoreReport;
  readonly #edit: Edit;
  readonly #past: Tree;
  readonly #ancestry: Ancestry;
  readonly #options: HistoryRestoreOptions;
  readonly #isTrial: boolean;
  /** Versions that have replaced a current one, which this device's next upload may then replace. */
  readonly #chosen: Version[] = [];

  constructor(
    edit: Edit,
    past: Tree,
    ancestry: Ancestry,
    options: HistoryRestoreOptions,
    isTrial: boolean,
  ) {
    this.#edit = edit;
    this.#past = past;
    this.#ancestry = ancestry;
    this.#options = options;
    this.#isTrial = isTrial;
    const counts = { files: 0, unchangedFiles: 0, removedFiles: 0 };
    this.report = { restored: [], ...counts, skipped: [], lost: [], doubtful: edit.doubtful };
  }

  async run(plan: Plan): Promise<void> {
    for (const [folder, entries] of plan) {
      if (!this.#isTrial) await this.#makeFolder(folder);
      const names = await this.#namesIn(folder, entries);
      for (const entry of entries) {
        const { path: from, type } = entry;
        const to = await this.#restore(entry, folder, names);
        if (to !== undefined) this.report.restored.push({ from, to, type });
      }
      // The next folder may be one that has just come back.
      await this.#edit.flush();
    }
    await this.#ancestry.rememberFetched(this.#chosen.splice(0));
  }

  /** A folder that has gone comes back with its attributes, as do those above it. */
  async #makeFolder(folder: string): Promise<void> {
    for (const path of folder === '' ? [] : [folder, ...foldersAbove(folder)]) {
      if (await findAgain(this.#edit.catalog, { path, type: 'folder' })) return;
      const then = await findAgain<FolderEntry>(this.#past, { path, type: 'folder' });
      this.#edit.addFolder({ ...attributesOf(then), path });
    }
  }

  async #namesIn(folder: string, arrivals: readonly Entry[]): Promise<Names> {
    const names = new Names(await listFolder(this.#edit.catalog, folder));
    for (const { name } of arrivals) names.expect(name);
    return names;
  }

  /** Gives its path, unless it is skipped. */
  async #restore(entry: Entry, folder: string, names: Names): Promise<string | undefined> {
    // The top folder has no name, and only its contents come back.
    if (entry.path === '') return this.#fill(entry, folder);
    const { name, type } = entry;
    let path = joinPath(folder, name);
    let existing = names.occupant(name, type);
    if (existing && !isCounterpart(entry, existing)) {
      const clash = { path, type, existing, canMerge: existing.type === type };
      const choice = choose(this.#options.onClash, clash);
      if (choice === 'skip') {
        this.report.skipped.push(path);
        await this.#step();
        return undefined;
      }
      if (choice === 'keep-both') {
        path = joinPath(folder, names.takeFree(name, type));
        existing = undefined;
      }
    }
    path = existing?.path ?? path;
    checkStorable(path);
    if (entry.type === 'folder') {
      if (!existing && !this.#isTrial) this.#edit.addFolder({ ...attributesOf(entry), path });
      await this.#fill(entry, path);
    } else if (!this.#isTrial) {
      await this.#restoreFile(entry, path, existing as FileEntry | undefined);
    }
    await this.#step();
    return path;
  }

  async #fill(then: Entry, folder: string): Promise<string> {
    const listing = await listFolder(this.#past, then.path);
    const { entries } = listing;
    const names = await this.#namesIn(folder, entries);
    for (const entry of entries) await this.#restore(entry, folder, names);
    if (!this.#options.removeOthers) return folder;
    for (const entry of names.listing.entries)
      if (listing.spellings(entry.name).length === 0) await this.#remove(entry);
    return folder;
  }

  /** Contents go before their folder, so that a removal that is cut short hides nothing. */
  async #remove(entry: Entry): Promise<void> {
    if (entry.type === 'file') this.report.removedFiles += 1;
    else
      for (const it of (await listFolder(this.#edit.catalog, entry.path)).entries)
        await this.#remove(it);
    if (!this.#isTrial) this.#edit.remove(entry);
    await this.#step();
  }

  /** The file gets the versions that it had then. It keeps those that it has, as earlier ones. */
  async #restoreFile(
    then: FileEntry,
    path: string,
    existing: FileEntry | undefined,
  ): Promise<void> {
    const held = existing ? versionsOf(existing) : [];
    const wanted = versionsOf(then);
    const isCurrent = existing !== undefined && isCounterpart(then, existing);
    const missing: Version[] = [];
    for (const version of wanted.slice(1)) {
      if (!held.some((it) => isSameVersion(it, version)) && !(await this.#isFreed(version)))
        missing.push(version);
    }
    if (isCurrent && missing.length === 0) {
      this.report.unchangedFiles += 1;
      return;
    }
    let current = at(isCurrent ? held : wanted, 0);
    if (!isCurrent && (await this.#isFreed(current))) {
      this.report.lost.push(path);
      return;
    }
    const kept = isCurrent ? held.slice(1) : held.filter((it) => !isSameVersion(it, current));
    const earlier = [...kept, ...missing].reverse();
    if (existing) {
      earlier.sort((a, b) => (a.placed ?? a.stored) - (b.placed ?? b.stored));
      this.#edit.remove(existing);
    }
    if (existing && !isCurrent) {
      current = { ...current, placed: latestNow(this.#edit.catalog.providerSet) };
      this.#chosen.push(current);
    }
    this.#edit.bringBack(path, [...earlier, current]);
    this.report.files += 1;
  }

  #isFreed(version: Version): Promise<boolean> {
    return this.#edit.catalog
      .read((view) => pastDataStateOf(view, version))
      .then(
        (state) => state === 'swept',
        (error) => {
          if (isUnreadable(error)) return false;
          throw error;
        },
      );
  }

  async #step(): Promise<void> {
    const edit = this.#edit;
    if (this.#isTrial) {
      edit.signal.throwIfAborted();
      edit.total += 1;
      return edit.catalog.breathe();
    }
    await edit.step();
    if (this.#chosen.length < REMEMBERED_AT_ONCE) return;
    await edit.flush();
    await this.#ancestry.rememberFetched(this.#chosen.splice(0));
  }
}

/** Puts entries of the past into the vault as it is. No data is sent. */
export async function restoreEntries(
  edit: Edit,
  past: Tree,
  ancestry: Ancestry,
  entries: readonly Entry[],
  options: HistoryRestoreOptions,
): Promise<HistoryRestoreReport> {
  const plan = await planOf(edit.catalog, past, entries, options.to);
  const asked = { ...options, onClash: askingOnce(options.onClash) };
  await new Restore(edit, past, ancestry, asked, true).run(plan);
  const restore = new Restore(edit, past, ancestry, asked, false);
  await restore.run(plan);
  return restore.report;
}

/** What `restoreEntries` would ask about. Nothing changes. */
export async function clashesOfRestore(
  edit: Edit,
  past: Tree,
  ancestry: Ancestry,
  entries: readonly Entry[],
  to: string | undefined,
): Promise<Clash[]> {
  const clashes: Clash[] = [];
  const onClash = (clash: Clash): ClashChoice => {
    clashes.push(clash);
    return 'keep-both';
  };
  const trial = new Restore(edit, past, ancestry, { onClash }, true);
  await trial.run(await planOf(edit.catalog, past, entries, to));
  return clashes;
}

/** The trial asks, so a chooser that throws does so before anything has changed. */
function askingOnce(onClash: OnClash | undefined): OnClash | undefined {
  if (typeof onClash !== 'function') return onClash;
  const choices = new Map<string, ClashChoice>();
  return (clash) => getOrAdd(choices, `${clash.type} ${clash.path}`, () => onClash(clash));
}

async function planOf(
  catalog: Edit['catalog'],
  past: Tree,
  entries: readonly Entry[],
  to: string | undefined,
): Promise<Plan> {
  const plan: Plan = new Map();
  const spelled = new Map<string, Promise<string>>();
  const top = entries.filter(({ path }) => path === '').slice(0, 1);
  for (const { entry } of outermost(
    (top.length > 0 ? top : entries).map((it) => ({ entry: it })),
  )) {
    const wanted = to === undefined ? await originOf(past, entry) : cleanPath(to);
    const folder = await getOrAdd(spelled, wanted, () =>
      // A file may have taken a folder's name, and must not stand in the way of what that held.
      spellFolder(catalog, wanted, (file, names) =>
        to === undefined ? names.takeFree(file.name, 'folder') : refuseFile(file),
      ),
    );
    getOrAdd(plan, folder, () => []).push(entry);
  }
  return plan;
}

/** The folder that an entry was in, or that it was trashed from. */
async function originOf(past: Tree, { path }: Entry): Promise<string> {
  const { folder } = splitPath(path);
  if (!isTrashed(path)) return folder;
  const [, bin = '', ...below] = folder.split('/');
  const found = await findAgain<FolderEntry>(past, { path: joinPath(TRASH, bin), type: 'folder' });
  return below.reduce(joinPath, found?.origin ?? '');
}

/** Whether the entry that is there is this folder, or this file with the same content. */
function isCounterpart(then: Entry, existing: Entry): boolean {
  if (then.type === 'folder' || existing.type === 'folder') return then.type === existing.type;
  const current = (file: FileEntry): Version => ({ ...at(versionsOf(file), 0), stored: 0 });
  return isSameVersion(current(then), current(existing));
}

function isSameVersion(one: Version, other: Version): boolean {
  const unplaced = { id: undefined, placed: undefined };
  return isSameJson({ ...one, ...unplaced }, { ...other, ...unplaced });
}
