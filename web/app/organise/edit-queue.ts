import { keyOfEntry, type Place } from '../files/places.ts';
import type { Overlays, Toast } from '../state/overlays.ts';
import { Store } from '../state/store.ts';
import { Speedometer } from '../transfers/speedometer.ts';
import { UndoStack } from './undo-stack.ts';

export interface Options {
  signal: AbortSignal;
  onProgress(progress: { done: number; total: number }): void;
}

export interface Edit {
  /** As in "Moving…". */
  doing: string;
  failure: string;
  entries: readonly Place[];
  /** Gives what to say afterwards. */
  work(options: Options): Promise<Toast | undefined>;
}

/** Runs changes to the tree in turn, shows how each goes, and keeps the means to undo them. */
export class EditQueue {
  /** The keys of the entries that are being changed. */
  readonly busy = new Store<ReadonlySet<string>>(new Set());
  readonly undoStack = new UndoStack();
  readonly #overlays: Overlays;
  readonly #closing: AbortSignal;
  #queue: Promise<void> = Promise.resolve();
  /** Kept until the queue is empty, since the next edit's message would replace it unseen. */
  #failure: Toast | undefined;

  constructor(overlays: Overlays, closing: AbortSignal) {
    this.#overlays = overlays;
    this.#closing = closing;
  }

  /** Takes back the latest change, which may be one that is still under way. */
  readonly undo = async (): Promise<void> => {
    while (this.busy.get().size > 0) await this.#queue;
    this.undoStack.undoLast();
  };

  /** Queues an edit. False if one of its entries is being changed already, as after a double press. */
  start(edit: Edit): boolean {
    const keys = edit.entries.map(keyOfEntry);
    if (keys.length === 0 || keys.some((key) => this.busy.get().has(key))) return false;
    this.busy.set(new Set([...this.busy.get(), ...keys]));
    const { isUndoing } = this.undoStack;
    this.#queue = this.#queue.then(async () => {
      const done = await this.#perform(edit);
      const outcome = done && (isUndoing ? { ...done, undo: undefined } : this.#noteStep(done));
      const rest = new Set(this.busy.get());
      for (const key of keys) rest.delete(key);
      this.busy.set(rest);
      if (outcome?.error !== undefined) this.#failure ??= outcome;
      this.#overlays.toast.set(this.#failure ?? outcome);
      if (rest.size === 0) this.#failure = undefined;
    });
    return true;
  }

  #noteStep(outcome: Toast): Toast {
    const { text, undo } = outcome;
    if (undo) this.undoStack.push({ text, undo });
    else this.undoStack.clear();
    return { ...outcome, undo: undo && this.undo };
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
