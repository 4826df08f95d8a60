import type {
  Action,
  ActionKind,
  Catalog,
  CommitParts,
  FolderStatement,
  NewRecords,
  Removal,
  Version,
} from '../catalog/index.ts';
import { Batch, newAction, rowId } from '../catalog/index.ts';
import { isUnreadable, StrewError } from '../errors.ts';
import { whyUnstorable } from '../format/index.ts';
import type { Budget } from '../util/index.ts';
import { quote } from '../util/index.ts';
import { type DataState, dataStateOf, pastDataStateOf } from './version-data.ts';

export interface EditParts extends CommitParts {
  /** Edits take turns, so that each sees what the one before it did. */
  edits: Budget;
}

export interface EditProgress {
  /** Files and folders. */
  done: number;
  total: number;
}

export interface EditOptions {
  /** Stops it between two files. What has been done by then stays done. */
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: EditProgress) => void) | undefined;
  /** Told the id of each record that it commits. */
  onCommit?: ((id: string) => void) | undefined;
}

interface Carried {
  /** Undefined for versions that come from history. */
  from: string | undefined;
  to: string;
  /** Oldest first. */
  versions: readonly Version[];
}

/**
 * One change to the tree, as records of a handy size. A version leaves its old path and reaches its
 * new one in the same record, so no view lacks it, and the collector can take its data only if
 * another device removes it meanwhile. A reread after each record shows whether one did.
 */
export class Edit {
  readonly catalog: Catalog;
  readonly signal: AbortSignal;
  /** New paths of files that another device removed meanwhile, and whose data may be freed. */
  readonly doubtful: string[] = [];
  total = 0;
  readonly #parts: EditParts;
  readonly #options: EditOptions;
  readonly #action: Action;
  readonly #batch = new Batch();
  readonly #carried: Carried[] = [];
  readonly #added: NewRecords[] = [];
  /** The files of which others have removed versions since this began. Undefined for any. */
  #contested: Set<string> | undefined = new Set();
  #done = 0;
  #hasCommitted = false;

  /** Runs `task` after the edits before it, on a catalog that has just been synced. */
  static run<Result>(
    parts: EditParts,
    options: EditOptions & { kind?: ActionKind },
    task: (edit: Edit) => Promise<Result>,
  ): Promise<Result> {
    const { catalog, snapshots } = parts;
    return parts.session.run(options.signal, (signal) =>
      parts.edits.run(1, signal, async () => {
        await catalog.sync(signal);
        if (catalog.shortfall) throw catalog.shortfall;
        const edit = new Edit(parts, signal, options);
        const stopListening = catalog.index.changes.listen((added) => edit.#added.push(added));
        try {
          const result = await task(edit);
          await edit.flush();
          // What it found to be done already may be a record that reached too few providers.
          if (options.kind && !edit.#hasCommitted) await catalog.spread({ signal });
          await snapshots.makeIfDue(signal);
          return result;
        } finally {
          stopListening();
        }
      }),
    );
  }

  private constructor(
    parts: EditParts,
    signal: AbortSignal,
    options: EditOptions & { kind?: ActionKind },
  ) {
    this.catalog = parts.catalog;
    this.signal = signal;
    this.#parts = parts;
    this.#options = options;
    this.#action = newAction(options.kind);
  }

  addFolder(folder: FolderStatement): void {
    checkStorable(folder.path);
    this.#batch.add('folders', folder);
  }

  /** Puts versions, oldest first, above any that `to` has, and takes them from `from`. */
  carry(from: string, to: string, versions: readonly Version[]): void {
    this.#add({ from, to, versions });
    this.remove({ path: from, type: 'file', records: versions.map(({ id }) => id) });
  }

  /** As `carry`, but `from` keeps the version. */
  copy(from: string, to: string, version: Version): void {
    this.#add({ from, to, versions: [version] });
  }

  /** As `carry`, for versions from history. A collector may be taking their data already. */
  bringBack(to: string, versions: readonly Version[]): void {
    this.#add({ from: undefined, to, versions });
  }

  #add(carried: Carried): void {
    checkStorable(carried.to);
    for (const { id: _, ...version } of carried.versions)
      this.#batch.add('files', { ...version, path: carried.to });
    this.#carried.push(carried);
  }

  remove({ path, type, records }: Removal): void {
    this.#batch.add('removals', { path, type, records });
  }

  /** Counts one entry as done. A record ends only here, so that no entry is split between two. */
  async step(): Promise<void> {
    this.signal.throwIfAborted();
    this.#done += 1;
    if (!this.#batch.isFull) return this.catalog.breathe();
    await this.flush();
    await this.#parts.snapshots.makeIfDue(this.signal, true);
  }

  async flush(): Promise<void> {
    if (this.#batch.isEmpty) return;
    const { catalog } = this;
    const options = { signal: this.signal, action: this.#action };
    const carried = this.#carried.splice(0);
    const changes = this.#batch.take();
    const hash = await (carried.length > 0
      ? catalog.commitThenReread(changes, options)
      : catalog.commit(changes, options));
    this.#hasCommitted = true;
    this.#options.onCommit?.(hash);
    this.#findContested(hash);
    await this.#confirm(carried, hash);
    this.#options.onProgress?.({ done: this.#done, total: Math.max(this.#done, this.total) });
  }

  #findContested(own: string): void {
    for (const added of this.#added.splice(0)) {
      if (!added) this.#contested = undefined;
      for (const { hash, record } of added ?? []) {
        if (hash === own) continue;
        for (const { path, type } of record.removals)
          if (type === 'file') this.#contested?.add(path);
      }
    }
  }

  /** Removes the carried versions whose data was swept meanwhile, and fills `doubtful`. */
  async #confirm(carried: readonly Carried[], hash: string): Promise<void> {
    const counts = new Map<string, number>();
    const removals: Removal[] = [];
    for (const { from, to, versions } of carried) {
      const first = counts.get(to) ?? 0;
      counts.set(to, first + versions.length);
      if (from !== undefined && this.#contested?.has(from) === false) continue;
      const stateOf = from === undefined ? pastDataStateOf : dataStateOf;
      const records: string[] = [];
      let state: DataState = 'live';
      for (const [i, version] of versions.entries()) {
        state = await this.catalog
          .read((view) => stateOf(view, version))
          .catch((error): DataState => {
            // A file whose list of extents is lost must still move, above all to the trash.
            if (isUnreadable(error)) return 'marked';
            throw error;
          });
        if (state === 'swept') records.push(rowId({ hash, nth: first + i }));
      }
      // By the current version alone: the earlier ones may have come to the end of their retention.
      if (state !== 'live') this.doubtful.push(to);
      if (records.length > 0) removals.push({ path: to, type: 'file', records });
    }
    if (removals.length > 0)
      await this.catalog.commit({ removals }, { signal: this.signal, action: this.#action });
  }
}

/** Readers would ignore a whole record for one such path. */
export function checkStorable(path: string): void {
  const fault = whyUnstorable(path);
  if (fault) throw new StrewError('invalid', `The path ${quote(path)} cannot be used: ${fault}.`);
}
