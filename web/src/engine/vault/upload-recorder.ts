import { Patience } from '../transfer/patience.ts';
import type { FileSource, Source } from '../transfer/source.ts';
import type { Extent } from '../transfer/stripe.ts';
import type { StripeSender } from '../transfer/stripe-sender.ts';
import type { SentStripe } from '../transfer/upload-pipeline.ts';
import { getOrAdd, sum } from '../util/lists.ts';
import { Batch } from './catalog/batch.ts';
import type { CatalogLog } from './catalog/log.ts';
import { clampTime } from './catalog/record.ts';

/** The longest that a finished file waits for others to share its record. */
const COMMIT_EVERY_MS = 10_000;

/** Turns an upload's stored stripes into catalog records, many files to a record. */
export class UploadRecorder {
  storedFiles = 0;
  storedBytes = 0;
  readonly #log: CatalogLog;
  readonly #patience: Patience;
  readonly #signal: AbortSignal;
  readonly #batch = new Batch();
  readonly #extentsSoFar = new Map<FileSource, Extent[]>();
  /** Stripes whose placement is not final in the catalog, with the packs that it states. */
  readonly #open = new Map<StripeSender, number>();
  #fewestPacks = Number.POSITIVE_INFINITY;
  #committedAt = performance.now();

  constructor(log: CatalogLog, patience: Patience, signal: AbortSignal) {
    this.#log = log;
    this.#patience = patience;
    this.#signal = signal;
  }

  /** A folder, or a file of no bytes. */
  async addEmpty(source: Source): Promise<void> {
    if (source.type === 'file') this.#addFile(source, []);
    else this.#batch.add('folders', source.path);
    if (this.#batch.isFull) await this.#commit();
  }

  /** Stripes must come in order. */
  async addStripe(
    { sender, parts }: SentStripe,
    wasRead: (file: FileSource) => boolean,
  ): Promise<void> {
    this.#open.set(sender, 0);
    const stripe = sender.stripe.id;
    for (const { file, fileOffset, offset, length } of parts) {
      const extents = getOrAdd(this.#extentsSoFar, file, () => []);
      extents.push({ stripe, offset, length });
      if (fileOffset + length < file.size) continue;
      this.#extentsSoFar.delete(file);
      if (wasRead(file)) this.#addFile(file, extents);
      if (this.#batch.isFull) await this.#commit();
    }
    if (performance.now() - this.#committedAt > COMMIT_EVERY_MS) await this.#commit();
  }

  async finish(): Promise<void> {
    await this.#commit();
    // A writer rereads after its commit, so that it sees whatever was committed at the same time.
    await this.#log.sync(this.#signal);
  }

  /** Once no pack is on its way. Returns the fewest packs that any stripe has stored. */
  async recordLatePacks(): Promise<number> {
    // Without this record the late packs are still found, as "tried", so a failure loses nothing.
    if (!this.#signal.aborted) await this.#commit(new Patience(false)).catch(() => {});
    return Math.min(this.#fewestPacks, ...[...this.#open.keys()].map((it) => it.storedCount));
  }

  #addFile({ path, size, modified }: FileSource, extents: Extent[]): void {
    this.#batch.add('files', { path, size, modified: clampTime(modified), extents });
  }

  async #commit(patience = this.#patience): Promise<void> {
    for (const [sender, stated] of this.#open) {
      if (sender.storedCount > stated) this.#batch.add('stripes', sender.stripe);
      this.#open.set(sender, sender.storedCount);
      if (sender.isSending) continue;
      this.#fewestPacks = Math.min(this.#fewestPacks, sender.storedCount);
      this.#open.delete(sender);
    }
    if (this.#batch.isEmpty) return;
    const changes = this.#batch.take();
    await this.#log.commit(changes, patience, this.#signal);
    this.#committedAt = performance.now();
    this.storedFiles += changes.files.length;
    this.storedBytes += sum(changes.files.map(({ size }) => size));
  }
}
