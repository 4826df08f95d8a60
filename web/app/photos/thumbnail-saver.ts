import pLimit from 'p-limit';
import { type FileEntry, sleep, type Thumbnail, type Vault } from '../../engine/index.ts';
import { compareNames } from '../list/order.ts';

/** Each saving is a stripe and a record, so thumbnails wait for others to share them with. */
const MOST_WAITING = 256;
const MOST_WAIT_MS = 30_000;
/** A provider may only be away for a moment. */
const RETRY_MS = [2000, 10_000, 30_000];
/** A device that may not write would otherwise ask at every screenful. */
const REST_AFTER_REFUSAL_MS = 5 * 60_000;

/** Stores new thumbnails in the vault where it can. Those that it cannot store are made again another time. */
export class ThumbnailSaver {
  readonly #thumbnails: Vault['thumbnails'];
  readonly #retryMs: readonly number[];
  #waiting: [FileEntry, Thumbnail][] = [];
  #firstAt = 0;
  #refusedAt = -Infinity;
  readonly #oneAtATime = pLimit(1);

  constructor(thumbnails: Vault['thumbnails'], retryMs = RETRY_MS) {
    this.#thumbnails = thumbnails;
    this.#retryMs = retryMs;
  }

  add(file: FileEntry, thumbnail: Thumbnail): void {
    if (this.#waiting.push([file, thumbnail]) === 1) this.#firstAt = performance.now();
    const isOverdue = performance.now() - this.#firstAt > MOST_WAIT_MS;
    if (this.#waiting.length >= MOST_WAITING || isOverdue) void this.flush();
  }

  async flush(): Promise<void> {
    // In the order in which they are shown, so that a screenful lies together.
    const made = this.#waiting.splice(0).sort(([a], [b]) => compareNames(a.path, b.path));
    if (made.length === 0 || performance.now() - this.#refusedAt < REST_AFTER_REFUSAL_MS) return;
    if (!(await this.#save(made).catch(() => false))) this.#refusedAt = performance.now();
  }

  async #save(made: [FileEntry, Thumbnail][]): Promise<boolean> {
    const save = (): Promise<boolean> => this.#oneAtATime(() => this.#thumbnails.save(made));
    for (const pauseMs of this.#retryMs) {
      if (await save().catch(() => false)) return true;
      await sleep(pauseMs, this.#thumbnails.closing);
    }
    // Only a refusal is a reason to rest. Without `canSave` no provider is asked.
    return !this.#thumbnails.canSave || save();
  }
}
