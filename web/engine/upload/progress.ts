import type { FileVersion } from '../catalog/index.ts';
import type { FileSource, Source, Stripe } from '../transfer/index.ts';
import { type SendEvent, SendProgress } from '../transfer/index.ts';

/** What the stages of an upload report. Whoever needs to know its state folds these. */
export type UploadEvent =
  | SendEvent
  | Readonly<
      // Its path is invalid, or clashes with an entry of the vault.
      | { type: 'source-refused'; source: Source; cause: string }
      // The vault has its content, and any other attributes are recorded. See `Comparison`.
      | { type: 'file-held'; file: FileSource; state: 'unchanged' | 'attributes' | 'behind' }
      // The vault has another file at its path.
      | { type: 'file-differs'; file: FileSource }
      // These bytes need no sending: a stripe has them, or one that is on its way.
      | { type: 'bytes-found'; bytes: number }
      // The upload relies on an earlier one's stripe, and takes `bytes` more over from an
      // interrupted one. `packs` is how many were seen, if the providers were asked.
      | { type: 'stripe-resumed'; stripe: Stripe; bytes: number; packs?: number | undefined }
      // The upload relies on a stripe that deduplication found. It may be one of its own.
      | { type: 'stripe-held'; stripe: Stripe }
      // The recorder has taken over a stored stripe.
      | { type: 'stripe-accepted'; id: string; dataBytes: number }
      // The stripe holds a long list of extents, and has settled.
      | { type: 'list-stored'; stripe: Stripe }
      // Sending starts or stops, and only this many bytes of the files are in stripes to keep.
      | { type: 'bytes-recounted'; placedBytes: number }
      // Its record is committed, and a reread has confirmed it.
      | { type: 'file-stored'; file: FileSource; version: FileVersion }
    >;

export interface Skipped {
  path: string;
  cause: string;
}

export interface UploadCounts {
  totalBytes: number;
  /** Bytes that have got into the vault so far. The next three add up to it. */
  sentBytes: number;
  /** Those that really had to be sent. */
  newBytes: number;
  /** Those of files and chunks that the vault held already, or that came twice in this upload. */
  duplicateBytes: number;
  /** Those that an earlier, interrupted upload had dealt with. */
  reusedBytes: number;
  totalFiles: number;
  /** Files that are in the vault by now. The next three add up to it. */
  storedFiles: number;
  newFiles: number;
  /** In their content, or only in their attributes. */
  changedFiles: number;
  unchangedFiles: number;
  storedBytes: number;
  skipped: Skipped[];
}

/** Folds an upload's events into its counts of bytes and files. */
export class UploadCounter {
  readonly #sending = new SendProgress();
  readonly #controls: { readonly threshold: number };
  readonly #cutsChunks: boolean;
  readonly #skipped = new Map<Source, string>();
  /** The paths of unchanged files of which the vault has a newer version. */
  readonly behind: string[] = [];
  readonly #files = { totalFiles: 0, totalBytes: 0, storedFiles: 0, storedBytes: 0 };
  readonly #kinds = { newFiles: 0, changedFiles: 0, unchangedFiles: 0 };
  readonly #differing = new Set<FileSource>();
  #heldBytes = 0;
  /** Added to the pipeline's count, which includes stripes that were given up and lacks found bytes. */
  #correction = { sentBytes: 0, newBytes: 0 };
  #acceptedBytes = 0;
  #reusedBytes = 0;

  constructor(
    sources: readonly Source[],
    controls: { readonly threshold: number },
    cutsChunks: boolean,
  ) {
    this.#controls = controls;
    this.#cutsChunks = cutsChunks;
    for (const source of sources) this.#addToTotals(source, 1);
  }

  get sending(): Pick<SendProgress, 'sentBytes' | 'lacking' | 'lateProviders'> {
    return this.#sending;
  }

  get counts(): UploadCounts {
    const dataBytes = this.#sending.dataBytesSent(this.#controls.threshold);
    const held = this.#heldBytes;
    const placed = Math.min(this.#files.totalBytes - held, this.#correction.sentBytes + dataBytes);
    const reusedBytes = Math.min(placed, this.#reusedBytes);
    const rest = placed - reusedBytes;
    const newBytes = this.#cutsChunks
      ? Math.min(rest, this.#correction.newBytes + dataBytes)
      : rest;
    const { totalBytes, ...files } = this.#files;
    return {
      totalBytes,
      sentBytes: held + placed,
      newBytes,
      duplicateBytes: held + rest - newBytes,
      reusedBytes,
      ...files,
      ...this.#kinds,
      skipped: [...this.#skipped].map(([{ path }, cause]) => ({ path, cause })),
    };
  }

  apply(event: UploadEvent): void {
    switch (event.type) {
      case 'source-refused':
        this.#skip(event.source, event.cause);
        break;
      case 'file-unreadable':
        this.#skip(event.file, event.cause);
        break;
      case 'bytes-found':
        this.#correction.sentBytes += event.bytes;
        break;
      case 'stripe-resumed':
        this.#reusedBytes += event.bytes;
        break;
      case 'stripe-accepted':
        this.#acceptedBytes += event.dataBytes;
        break;
      case 'bytes-recounted': {
        const dataBytes = this.#sending.dataBytesSent(this.#controls.threshold);
        this.#correction = {
          sentBytes: event.placedBytes - dataBytes,
          newBytes: this.#acceptedBytes - dataBytes,
        };
        break;
      }
      case 'file-differs':
        this.#differing.add(event.file);
        break;
      case 'file-held':
        this.#heldBytes += event.file.size;
        if (event.state === 'behind') this.behind.push(event.file.path);
        this.#countStored(
          event.file,
          event.state === 'attributes' ? 'changedFiles' : 'unchangedFiles',
        );
        break;
      case 'file-stored':
        this.#countStored(
          event.file,
          this.#differing.has(event.file) ? 'changedFiles' : 'newFiles',
        );
        break;
      case 'stripe-held':
      case 'list-stored':
        break;
      default:
        this.#sending.apply(event);
    }
  }

  #countStored({ size }: FileSource, kind: 'newFiles' | 'changedFiles' | 'unchangedFiles'): void {
    this.#files.storedFiles += 1;
    this.#files.storedBytes += size;
    this.#kinds[kind] += 1;
  }

  #skip(source: Source, cause: string): void {
    if (!this.#skipped.has(source)) this.#addToTotals(source, -1);
    this.#skipped.set(source, cause);
  }

  #addToTotals(source: Source, sign: 1 | -1): void {
    if (source.type !== 'file') return;
    this.#files.totalFiles += sign;
    this.#files.totalBytes += sign * source.size;
  }
}
