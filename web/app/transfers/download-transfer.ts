import type { Bytes } from '../../engine/index.ts';
import type { ReadRange } from '../../platform/readable-file.ts';
import { type Content, save } from '../../platform/saving/save.ts';
import type { Download } from './downloads.ts';
import { type Progress, Transfer } from './transfer.ts';

export class DownloadTransfer extends Transfer {
  readonly direction = 'down';
  readonly title: string;
  readonly #download: Download;
  #reading: AbortController | undefined;
  #totalBytes: number;
  #savedBytes = 0;

  constructor(download: Download) {
    super();
    this.title = download.name;
    this.#download = download;
    this.#totalBytes = download.size ?? 0;
  }

  protected async perform(signal: AbortSignal): Promise<void> {
    this.joinQueue();
    this.sample('running');
    await this.turn.untilRunning(signal);
    const content = await this.#content(signal);
    this.#totalBytes = content.size;
    const onProgress = (bytes: number): void => {
      this.#savedBytes = bytes;
    };
    await save(content, { signal, onProgress });
  }

  protected override onTurnChange(): void {
    if (this.turn.state !== 'running') this.#reading?.abort();
  }

  protected progress(): Progress {
    const { providers = [], limit, arrivedBytes = 0 } = this.#download.traffic?.() ?? {};
    // Bytes are saved a stripe at a time, which on a slow link is too seldom to show movement.
    const doneBytes = Math.min(this.#totalBytes, Math.max(this.#savedBytes, arrivedBytes));
    return { totalBytes: this.#totalBytes, doneBytes, providers, limit };
  }

  async #content(signal: AbortSignal): Promise<Content> {
    const source = await this.#download.open(signal);
    const read: ReadRange = (range, stop) => source.read(range, stop);
    if (!('files' in source)) {
      return {
        name: source.name,
        size: source.size,
        chunks: this.#read(read, source.size, signal),
      };
    }
    const { zipContent } = await import('../../platform/saving/zip.ts');
    const dataBytes = source.files.reduce((sum, it) => sum + it.size, 0);
    return zipContent(source, this.#read(read, dataBytes, signal), signal);
  }

  /** A pause ends the read with all that it had fetched ahead, and resuming starts another. */
  async *#read(read: ReadRange, size: number, signal: AbortSignal): AsyncGenerator<Bytes> {
    for (let offset = 0; offset < size; ) {
      await this.turn.untilRunning(signal);
      signal.throwIfAborted();
      const reading = new AbortController();
      signal.addEventListener('abort', () => reading.abort(signal.reason), {
        signal: reading.signal,
      });
      this.#reading = reading;
      try {
        for await (const bytes of read({ offset, length: size - offset }, reading.signal)) {
          offset += bytes.length;
          yield bytes;
          reading.signal.throwIfAborted();
        }
        return;
      } catch (error) {
        if (signal.aborted || !reading.signal.aborted) throw error;
      } finally {
        reading.abort();
      }
    }
  }
}
