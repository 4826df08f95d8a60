import type { FileSource, Source, Stripe } from '../transfer/index.ts';
import { type SendEvent, SendProgress } from '../transfer/index.ts';

/** What the stages of an upload report. Whoever needs to know its state folds these. */
export type UploadEvent =
  | SendEvent
  | Readonly<
      // Its path is invalid, or clashes with an entry of the vault.
      | { type: 'source-refused'; source: Source; cause: string }
      // These bytes need no sending: a stripe has them, or one that is on its way.
      | { type: 'bytes-found'; bytes: number }
      // The upload relies on a stripe of an interrupted upload, for `bytes` more of its files.
      | { type: 'stripe-resumed'; stripe: Stripe; bytes: number }
      // The upload relies on a stripe that deduplication found. It may be one of its own.
      | { type: 'stripe-held'; stripe: Stripe }
      // The recorder has taken over a stored stripe.
      | { type: 'stripe-accepted'; id: string; dataBytes: number }
      // The stripe holds a long list of extents, and has settled.
      | { type: 'list-stored'; stripe: Stripe }
      // Sending starts or stops, and only this many bytes of the files are in stripes to keep.
      | { type: 'bytes-recounted'; placedBytes: number }
      // Its record is committed, and a reread has confirmed it.
      | { type: 'file-stored'; file: FileSource }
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
  /** Those whose chunks the vault held already, or that came twice in this upload. */
  duplicateBytes: number;
  /** Those that an earlier, interrupted upload had dealt with. */
  reusedBytes: number;
  totalFiles: number;
  /** Files whose record is committed. */
  storedFiles: number;
  storedBytes: number;
  skipped: Skipped[];
}

/** Folds an upload's events into its counts of bytes and files. */
export class UploadCounter {
  readonly #sending = new SendProgress();
  readonly #controls: { readonly threshold: number };
  readonly #cutsChunks: boolean;
  readonly #skipped = new Map<Source, string>();
  readonly #files = { totalFiles: 0, totalBytes: 0, storedFiles: 0, storedBytes: 0 };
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
    const sentBytes = Math.min(this.#files.totalBytes, this.#correction.sentBytes + dataBytes);
    const reusedBytes = Math.min(sentBytes, this.#reusedBytes);
    const rest = sentBytes - reusedBytes;
    const newBytes = this.#cutsChunks
      ? Math.min(rest, this.#correction.newBytes + dataBytes)
      : rest;
    const { totalBytes, ...files } = this.#files;
    return {
      totalBytes,
      sentBytes,
      newBytes,
      duplicateBytes: rest - newBytes,
      reusedBytes,
      ...files,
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
      case 'file-stored':
        this.#files.storedFiles += 1;
        this.#files.storedBytes += event.file.size;
        break;
      case 'stripe-held':
      case 'list-stored':
        break;
      default:
        this.#sending.apply(event);
    }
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
