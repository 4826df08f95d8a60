import pLimit from 'p-limit';
import type { Thumbnail } from '../../engine/index.ts';
import type { ReadableFile } from '../../platform/readable-file.ts';
import { Shrinker } from './shrinker.ts';

/** One is fetched while another is decoded. */
const AT_ONCE = 2;
/** Scrolling may soon bring more. */
const LULL_MS = 1500;

/** Makes a few thumbnails at a time, in the order in which they are asked for. */
export class ThumbnailMaker {
  readonly #limit = pLimit(AT_ONCE);
  readonly #idle: Shrinker[] = [];
  readonly #onLull: () => void;
  #resting: ReturnType<typeof setTimeout> | undefined;

  constructor(onLull = (): void => {}) {
    this.#onLull = onLull;
  }

  make(file: ReadableFile, signal: AbortSignal): Promise<Thumbnail> {
    return this.#limit(async () => {
      const shrinker = this.#idle.pop() ?? new Shrinker();
      try {
        signal.throwIfAborted();
        return await shrinker.make(file, signal);
      } finally {
        this.#idle.push(shrinker);
        clearTimeout(this.#resting);
        this.#resting = setTimeout(() => this.#rest(), LULL_MS);
      }
    });
  }

  #rest(): void {
    if (this.#limit.activeCount > 0) return;
    for (const shrinker of this.#idle.splice(0)) shrinker.stop();
    this.#onLull();
  }
}
