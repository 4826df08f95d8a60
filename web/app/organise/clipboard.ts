import type { Entry } from '../../engine/index.ts';
import { canCopyInto, canMoveInto, keyOfEntry } from '../files/places.ts';
import type { Overlays } from '../state/overlays.ts';
import { Store } from '../state/store.ts';
import { nameOrCount } from '../words.ts';

interface Held {
  entries: Entry[];
  /** Set if pasting moves them. */
  cutKeys: ReadonlySet<string> | undefined;
}

interface Mover {
  moveInto(entries: Entry[], folder: string): void;
  copyInto(entries: Entry[], folder: string): void;
}

/** What has been cut or copied. It stays in this tab, since other programs read the system's. */
export class Clipboard {
  readonly held = new Store<Held | undefined>(undefined);
  readonly #mover: Mover;
  readonly #toast: Overlays['toast'];

  constructor(mover: Mover, toast: Overlays['toast']) {
    this.#mover = mover;
    this.#toast = toast;
  }

  take(entries: Entry[], how: 'cut' | 'copy'): void {
    const cutKeys = how === 'cut' ? new Set(entries.map(keyOfEntry)) : undefined;
    this.held.set({ entries, cutKeys });
    // Files that the system's clipboard still held would be uploaded by the next paste.
    navigator.clipboard?.writeText('').catch(() => {});
    const verb = cutKeys ? 'move' : 'copy';
    this.#say(`Open a folder and paste, to ${verb} ${nameOrCount(entries)} there`);
  }

  paste(folder: string): void {
    const { entries, cutKeys } = this.held.get() ?? {};
    if (!entries) return;
    if (!canCopyInto(entries, folder)) {
      this.#say('A folder cannot go into itself');
    } else if (!cutKeys) {
      this.#mover.copyInto(entries, folder);
    } else {
      this.held.set(undefined);
      if (canMoveInto(entries, folder)) this.#mover.moveInto(entries, folder);
      else this.#say(`${nameOrCount(entries)} stayed here`);
    }
  }

  /** Never in place of work that is under way, which would lose its Stop button. */
  #say(text: string): void {
    if (!this.#toast.get()?.cancel) this.#toast.set({ text });
  }
}
