import type { FileEntry, Thumbnail, Vault } from '../../engine/index.ts';
import { compareNames } from '../list/order.ts';

/** Each saving is a stripe and a record, so thumbnails wait for others to share them with. */
const MOST_WAITING = 256;
const MOST_WAIT_MS = 30_000;
/** A device that may not write would otherwise ask at every screenful. */
const REST_AFTER_REFUSAL_MS = 5 * 60_000;

/** Stores new thumbnails in the vault where it can. Those that it cannot store are made again another time. */
export class ThumbnailSaver {
  readonly #vault: Vault;
  #waiting: [FileEntry, Thumbnail][] = [];
  #firstAt = 0;
  #refusedAt = -Infinity;
  #saving = Promise.resolve();

  constructor(vault: Vault) {
    this.#vault = vault;
  }

  add(file: FileEntry, thumbnail: Thumbnail): void {
    if (this.#waiting.push([file, thumbnail]) === 1) this.#firstAt = performance.now();
    const isOverdue = performance.now() - this.#firstAt > MOST_WAIT_MS;
    if (this.#waiting.length >= MOST_WAITING || isOverdue) void this.flush();
  }

  flush(): Promise<void> {
    // In the order in which they are shown, so that a screenful lies together.
    const made = this.#waiting.splice(0).sort(([a], [b]) => compareNames(a.path, b.path));
    this.#saving = this.#saving.then(async () => {
      if (made.length === 0 || performance.now() - this.#refusedAt < REST_AFTER_REFUSAL_MS) return;
      const mayBeRefused = this.#vault.thumbnails.canSave;
      const isSaved = await this.#vault.thumbnails.save(made).catch(() => false);
      if (!isSaved && mayBeRefused) this.#refusedAt = performance.now();
    });
    return this.#saving;
  }
}
