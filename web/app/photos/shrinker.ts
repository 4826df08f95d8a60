import { type Remote, transfer, wrap } from 'comlink';
import { abandonOnAbort, type Thumbnail } from '../../engine/index.ts';
import type { ReadableFile } from '../../platform/readable-file.ts';
import { formatOf } from '../preview/kinds.ts';
import { mediaUrl } from '../preview/media-url.ts';
import { memoryBlob } from '../preview/memory-url.ts';
import { MOST_PICTURE_BYTES, measurePicture } from '../preview/pictures.ts';
import { Unshowable } from '../preview/viewer.ts';
import { takenOfFilm } from './dates.ts';
import type { ThumbnailTasks } from './thumbnail-worker.ts';

const MOST_DECODING_MS = 30_000;
/** A film is fetched while it is decoded. */
const MOST_FILM_MS = 60_000;
/** The very first frame is often black. */
const POSTER_SECOND = 1;
const MOST_FRAME_PX = 1280;
const NONE = new Uint8Array(0);

/** Makes thumbnails in a worker of its own, one at a time, so that no picture can hold up the page. */
export class Shrinker {
  #worker: { thread: Worker; tasks: Remote<ThumbnailTasks> } | undefined;

  /**
   * Its bytes are empty if this browser cannot decode the file. It throws if the file cannot be
   * read or takes too long, since another try may do better.
   */
  async make(file: ReadableFile, signal: AbortSignal): Promise<Thumbnail> {
    const ending = new AbortController();
    const { kind, type } = formatOf(file.name);
    const making = kind === 'video' ? this.#ofFilm : this.#ofPicture;
    try {
      return await making.call(this, file, type, AbortSignal.any([signal, ending.signal]));
    } finally {
      ending.abort();
    }
  }

  stop(): void {
    this.#worker?.thread.terminate();
    this.#worker = undefined;
  }

  async #ofPicture(file: ReadableFile, type: string, signal: AbortSignal): Promise<Thumbnail> {
    if (file.size > MOST_PICTURE_BYTES) return { bytes: NONE };
    const blob = await memoryBlob(file, type, signal);
    const taken = await this.#ask((it) => it.dateTaken(blob));
    const url = URL.createObjectURL(blob);
    try {
      await measurePicture(url, type);
    } catch {
      return { bytes: NONE, taken };
    } finally {
      URL.revokeObjectURL(url);
    }
    const jpeg = await this.#ask((it) => it.shrink(blob));
    return { bytes: jpeg ? new Uint8Array(jpeg) : NONE, taken };
  }

  async #ofFilm(file: ReadableFile, type: string, parent: AbortSignal): Promise<Thumbnail> {
    const unreadable = new AbortController();
    const signal = AbortSignal.any([parent, unreadable.signal, AbortSignal.timeout(MOST_FILM_MS)]);
    const taken = await takenOfFilm(file, signal);
    const video = Object.assign(document.createElement('video'), { muted: true, preload: 'auto' });
    const until = (event: string): Promise<unknown> =>
      abandonOnAbort(
        new Promise((resolve, reject) => {
          video.addEventListener(event, resolve);
          video.onerror = () => reject(new Unshowable('This browser cannot play this video'));
        }),
        signal,
      );
    try {
      video.src = await mediaUrl(
        { file, type, onError: (it) => unreadable.abort(it) },
        video,
        signal,
      );
      await until('loadedmetadata');
      const seconds = Number.isFinite(video.duration) ? Math.round(video.duration) : undefined;
      if (video.videoWidth === 0) return { bytes: NONE, taken, seconds };
      video.currentTime = Math.min(POSTER_SECOND, video.duration / 2 || 0);
      await until('seeked');
      const frame = await frameOf(video);
      const jpeg = await this.#ask((it) => it.shrink(transfer(frame, [frame])));
      return { bytes: jpeg ? new Uint8Array(jpeg) : NONE, taken, seconds };
    } catch (error) {
      if (error instanceof Unshowable && !signal.aborted) return { bytes: NONE, taken };
      throw error;
    } finally {
      video.removeAttribute('src');
      video.load();
    }
  }

  /** A worker that fails or takes too long is replaced. */
  async #ask<Result>(task: (tasks: Remote<ThumbnailTasks>) => Promise<Result>): Promise<Result> {
    if (!this.#worker) {
      const thread = new Worker(new URL('./thumbnail-worker.ts', import.meta.url), {
        type: 'module',
      });
      this.#worker = { thread, tasks: wrap<ThumbnailTasks>(thread) };
    }
    try {
      return await abandonOnAbort(task(this.#worker.tasks), AbortSignal.timeout(MOST_DECODING_MS));
    } catch (error) {
      this.stop();
      throw error;
    }
  }
}

/** Through a canvas, since Firefox would otherwise ignore that the camera was turned. */
function frameOf(video: HTMLVideoElement): Promise<ImageBitmap> {
  const scale = Math.min(1, MOST_FRAME_PX / Math.max(video.videoWidth, video.videoHeight));
  const [width, height] = [video.videoWidth * scale, video.videoHeight * scale];
  const canvas = new OffscreenCanvas(Math.ceil(width), Math.ceil(height));
  canvas.getContext('2d')?.drawImage(video, 0, 0, canvas.width, canvas.height);
  return createImageBitmap(canvas);
}
