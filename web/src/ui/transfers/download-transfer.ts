import { type Content, save } from '../../browser/saving/save.ts';
import {
  type Entry,
  pieceCount,
  piecesNeeded,
  type ReadMode,
  StageClock,
  type Vault,
} from '../../engine/index.ts';
import { sum } from '../../engine/util/lists.ts';
import { type Progress, Transfer } from './transfer.ts';

export class DownloadTransfer extends Transfer {
  readonly direction = 'down';
  readonly title: string;
  readonly #vault: Vault;
  readonly #entry: Entry;
  readonly #mode: ReadMode;
  readonly #received = new Map<string, number>();
  readonly #clock = new StageClock();
  #totalBytes = 0;
  #savedBytes = 0;
  #dataPerPackByte = 1;

  constructor(vault: Vault, entry: Entry, mode: ReadMode) {
    super();
    this.title = entry.type === 'folder' ? `${entry.name}.zip` : entry.name;
    this.#vault = vault;
    this.#entry = entry;
    this.#mode = mode;
  }

  protected async perform(signal: AbortSignal): Promise<void> {
    this.sample('running');
    const content = await this.#content(signal);
    this.#totalBytes = content.size;
    const onProgress = (bytes: number): void => {
      this.#savedBytes = bytes;
    };
    await save(content, { signal, onProgress });
  }

  protected progress(): Progress {
    const providers = this.#vault.providers.map(({ label }) => ({
      label,
      bytes: this.#received.get(label) ?? 0,
    }));
    // Bytes are saved a stripe at a time, which on a slow link is too seldom to show movement.
    const arrivedBytes = sum(providers.map(({ bytes }) => bytes)) * this.#dataPerPackByte;
    const doneBytes = Math.min(this.#totalBytes, Math.max(this.#savedBytes, arrivedBytes));
    return { totalBytes: this.#totalBytes, doneBytes, providers, limit: this.#clock.limit };
  }

  async #content(signal: AbortSignal): Promise<Content> {
    const onReceived = (label: string, bytes: number): void => {
      this.#received.set(label, (this.#received.get(label) ?? 0) + bytes);
    };
    const options = { mode: this.#mode, signal, onReceived, clock: this.#clock };
    const entry = this.#entry;
    const health = entry.type === 'file' ? await this.#vault.health(entry) : undefined;
    const coding = health?.coding ?? this.#vault.coding;
    const packsRead = this.#mode === 'greedy' ? pieceCount(coding) : piecesNeeded(coding);
    this.#dataPerPackByte = coding.k / packsRead;
    if (entry.type === 'file') {
      const chunks = this.#vault.read(entry, { ...options, reuseBuffers: true });
      return { name: entry.name, size: entry.size, chunks };
    }
    const { zipFolder } = await import('../../browser/saving/zip.ts');
    return zipFolder(this.#vault, entry, options);
  }
}
