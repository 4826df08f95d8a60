import { createContext } from 'react';
import type { Vault } from '../../engine/index.ts';
import {
  count,
  type Entry,
  joinPath,
  type MoveReport,
  type MoveRequest,
  StrewError,
  splitPath,
  type TrashItem,
} from '../../engine/index.ts';
import { keyOfEntry, nameOfFolder, outermost } from '../files/places.ts';
import { useProvided } from '../state/context.ts';
import type { Overlays, Toast } from '../state/overlays.ts';
import { Store } from '../state/store.ts';
import { Speedometer } from '../transfers/speedometer.ts';
import { nameOrCount, quoted } from '../words.ts';
import { askAboutClashes } from './clashes.tsx';

type Move = MoveRequest & Pick<Entry, 'type'>;

interface Options {
  signal: AbortSignal;
  onProgress(progress: { done: number; total: number }): void;
}

interface Edit {
  /** As in "Moving…". */
  doing: string;
  failure: string;
  entries: readonly Pick<Entry, 'type' | 'path'>[];
  /** Gives what to say afterwards. */
  work(options: Options): Promise<Toast | undefined>;
}

/** Moves, trashes and restores. It asks about clashes, says what it did, and offers to undo that. */
export class Organiser {
  /** The keys of the entries that are being changed. */
  readonly busy = new Store<ReadonlySet<string>>(new Set());
  readonly #vault: Vault;
  readonly #overlays: Overlays;
  readonly #closing: AbortSignal;
  readonly #onRenamed: (entry: Entry) => void;
  #queue: Promise<void> = Promise.resolve();
  /** Kept until the queue is empty, since the next edit's message would replace it unseen. */
  #failure: Toast | undefined;

  constructor(
    vault: Vault,
    overlays: Overlays,
    closing: AbortSignal,
    onRenamed: (entry: Entry) => void,
  ) {
    this.#vault = vault;
    this.#overlays = overlays;
    this.#closing = closing;
    this.#onRenamed = onRenamed;
  }

  moveInto(entries: Entry[], folder: string): void {
    const moves = outermost(entries)
      .map(({ path, name, type }) => ({ from: path, to: joinPath(folder, name), type }))
      .filter(({ from, to }) => from !== to);
    this.#move(moves, (what) => `Moved ${what} to ${quoted(nameOfFolder(folder))}`, true);
  }

  /** Rejects if the name cannot be used, for its dialog to say. Resolves once the work is under way. */
  rename(entry: Entry, name: string): Promise<void> {
    return new Promise((accept, refuse) => {
      const work: Edit['work'] = async ({ signal, onProgress: show }) => {
        const onProgress: typeof show = (progress) => {
          if (progress.done > 0) accept();
          show(progress);
        };
        try {
          const renamed = await this.#vault.rename(entry, name, { signal, onProgress });
          this.#onRenamed(renamed);
          const back = { from: renamed.path, to: entry.path, type: entry.type };
          const undo = (): void => this.#move([back], (what) => `Renamed back to ${what}`, false);
          return { text: `Renamed to ${quoted(name)}`, undo };
        } catch (error) {
          if (!(error instanceof StrewError) || !['exists', 'invalid'].includes(error.code))
            throw error;
          refuse(error);
          return undefined;
        } finally {
          accept();
        }
      };
      const failure = `${quoted(entry.name)} could not be renamed`;
      if (!this.start({ doing: 'Renaming', failure, entries: [entry], work })) {
        refuse(new Error('It is still being moved.'));
      }
    });
  }

  trash(chosen: Entry[]): void {
    const entries = outermost(chosen);
    this.start({
      doing: 'Moving to the trash',
      failure: `${nameOrCount(entries)} could not be moved to the trash`,
      entries,
      work: async (options) => {
        const items = await this.#vault.trash.add(entries, options);
        const text = `Moved ${nameOrCount(entries)} to the trash`;
        return { text, undo: () => this.restore(items) };
      },
    });
  }

  restore(items: TrashItem[]): void {
    const entries = items.map(({ entry }) => entry);
    this.start({
      doing: 'Restoring',
      failure: `${nameOrCount(entries)} could not be restored`,
      entries,
      work: async (options) => {
        const clashes = await this.#vault.clashes.ofRestore(items);
        const onClash = await askAboutClashes(this.#overlays, clashes, options.signal);
        const report = await this.#vault.trash.restore(items, { ...options, onClash });
        return describe(report, (what) => `Restored ${what}`);
      },
    });
  }

  delete(items: TrashItem[]): void {
    const entries = items.map(({ entry }) => entry);
    this.start({
      doing: 'Deleting',
      failure: `${nameOrCount(entries)} could not be deleted`,
      entries,
      work: async (options) => {
        await this.#vault.trash.delete(items, options);
        return { text: `Deleted ${nameOrCount(entries)} from the trash` };
      },
    });
  }

  #move(moves: Move[], say: (what: string) => string, offersUndo: boolean): void {
    const entries = moves.map(({ from, type }) => ({ ...splitPath(from), path: from, type }));
    this.start({
      doing: 'Moving',
      failure: `${nameOrCount(entries)} could not be moved`,
      entries,
      work: async (options) => {
        const clashes = await this.#vault.clashes.ofMove(moves);
        const onClash = await askAboutClashes(this.#overlays, clashes, options.signal);
        const report = await this.#vault.move(moves, { ...options, onClash });
        const { moved } = report;
        const back = moved.map(({ from, to, type }) => ({ from: to, to: from, type }));
        // Moving a merged folder back would also move what was in it before.
        const canUndo = offersUndo && moved.length > 0 && !moved.some((it) => it.isMerged);
        const undo = (): void => this.#move(back, (what) => `Moved ${what} back`, false);
        return { ...describe(report, say), undo: canUndo ? undo : undefined };
      },
    });
  }

  /** Queues an edit. False if one of its entries is being changed already, as after a double press. */
  start(edit: Edit): boolean {
    const keys = edit.entries.map(keyOfEntry);
    if (keys.length === 0 || keys.some((key) => this.busy.get().has(key))) return false;
    this.busy.set(new Set([...this.busy.get(), ...keys]));
    this.#queue = this.#queue.then(async () => {
      const outcome = await this.#perform(edit);
      const rest = new Set(this.busy.get());
      for (const key of keys) rest.delete(key);
      this.busy.set(rest);
      if (outcome?.error !== undefined) this.#failure ??= outcome;
      this.#overlays.toast.set(this.#failure ?? outcome);
      if (rest.size === 0) this.#failure = undefined;
    });
    return true;
  }

  async #perform({ doing, failure, work }: Edit): Promise<Toast | undefined> {
    if (this.#closing.aborted) return undefined;
    const stopping = new AbortController();
    const { signal } = stopping;
    const abort = (): void => stopping.abort();
    this.#closing.addEventListener('abort', abort, { signal });
    const running = { text: `${doing}…`, cancel: abort };
    const speedometer = new Speedometer();
    const onProgress: Options['onProgress'] = ({ done, total }) => {
      if (done === 0 || done >= total) return;
      const progress = { done, total, perSecond: speedometer.measure(done) };
      this.#overlays.toast.set({ ...running, progress });
    };
    this.#overlays.toast.set(running);
    try {
      return await work({ signal, onProgress });
    } catch (error) {
      if (signal.aborted) return { text: 'Cancelled. What was done before that stays.' };
      const isDeclined = error instanceof DOMException && error.name === 'AbortError';
      return isDeclined ? undefined : { text: failure, error };
    } finally {
      abort();
    }
  }
}

function describe({ moved, skipped, doubtful }: MoveReport, say: (what: string) => string): Toast {
  const skips = count(skipped.length, 'item');
  if (moved.length === 0) return { text: `Skipped ${skips}` };
  const done = say(nameOrCount(moved.map(({ to }) => splitPath(to))));
  const text = skipped.length > 0 ? `${done}, and skipped ${skips}` : done;
  if (doubtful.length === 0) return { text };
  const what = nameOrCount(doubtful.map(splitPath));
  const doubt = `Another device deleted ${what} at the same time. Verify the vault under Health.`;
  return { text, error: new Error(doubt) };
}

export const OrganiserContext = createContext<Organiser | undefined>(undefined);
export const useOrganiser = (): Organiser => useProvided(OrganiserContext);
