import {
  type Coding,
  count,
  piecesNeeded,
  type Source,
  schemeById,
  type TooFewProvidersError,
  type Upload,
  type Vault,
} from '../../engine/index.ts';
import { type Found, findSources, type Picked } from '../../platform/picked-files.ts';
import { type Pause, type Progress, Transfer } from './transfer.ts';

export interface UploadRequest {
  picked: Picked[];
  folder: string;
  coding: Coding;
  /** Leaves out or renames those whose names are taken. */
  settle?: ((sources: Source[], signal: AbortSignal) => Promise<Source[]>) | undefined;
}

export class UploadTransfer extends Transfer {
  readonly direction = 'up';
  readonly title: string;
  readonly #vault: Vault;
  readonly #request: UploadRequest;
  readonly #found: Found = { sources: [], unreadable: [] };
  #upload: Upload | undefined;
  #survives: number | undefined;
  #leftOut = 0;

  constructor(vault: Vault, request: UploadRequest) {
    super();
    this.title = titleOf(request.picked);
    this.#vault = vault;
    this.#request = request;
  }

  protected async perform(signal: AbortSignal): Promise<void> {
    const { picked, folder, coding, settle } = this.#request;
    this.sample('finding');
    // The place is taken first, so that uploads keep the order in which they were asked for.
    this.joinQueue();
    await findSources(picked, folder, this.#found, signal);
    const { sources } = this.#found;
    // Uploads ahead in the queue can take names too, so clashes are checked again after a wait.
    for (let hasTurn = false; !hasTurn; ) {
      hasTurn = this.turn.state === 'running';
      if (settle) this.#found.sources = await settle(sources, signal);
      this.#leftOut = sources.length - this.#found.sources.length;
      this.sample('running');
      await this.turn.untilRunning(signal);
    }
    const options = { ...coding, folder, pauseWhenShort: true };
    const upload = this.#vault.upload(this.#found.sources, options);
    this.#upload = upload;
    const cancel = (): void => void upload.cancel();
    signal.addEventListener('abort', cancel);
    try {
      await upload.done;
      this.leaveQueue();
      this.sample('finishing');
      this.#survives = await upload.settled;
    } finally {
      // An upload that has failed is not cancelled, so that the next try resumes it.
      signal.removeEventListener('abort', cancel);
    }
  }

  protected override onTurnChange(): void {
    if (this.turn.state === 'running') this.#upload?.resume();
    else this.#upload?.pause();
  }

  protected progress(): Progress {
    const { sources, unreadable } = this.#found;
    if (!this.#upload) {
      const sizes = sources.flatMap((source) => (source.type === 'file' ? source.size : []));
      return {
        totalBytes: sizes.reduce((total, size) => total + size, 0),
        doneBytes: 0,
        providers: [],
        totalFiles: sizes.length,
      };
    }
    const progress = this.#upload.progress();
    const { deduplication } = schemeById(this.#upload.coding.scheme);
    return {
      totalBytes: progress.totalBytes,
      doneBytes: progress.sentBytes,
      newBytes: deduplication === 'blocks' ? undefined : progress.newBytes,
      isLeftToStorage: deduplication === 'blocks',
      providers: progress.providers.map(({ label, sentBytes }) => ({ label, bytes: sentBytes })),
      limit: progress.limit,
      totalFiles: progress.totalFiles,
      storedFiles: progress.storedFiles,
      unchangedFiles: progress.unchangedFiles,
      skipped: [...unreadable, ...progress.skipped],
      leftOut: this.#leftOut,
      notCurrent: progress.notCurrent,
      pause: progress.paused && this.#pauseFor(this.#upload, progress.paused),
      waitingFor: progress.waitingFor.map(({ id, label, survives }) => ({
        label,
        survives,
        skip: () => this.#upload?.skipProvider(id),
      })),
      lacking: progress.lacking,
      uploadId: this.#upload.id,
      survives: progress.storedBytes > 0 ? this.#survives : undefined,
    };
  }

  #pauseFor(upload: Upload, shortfall: TooFewProvidersError): Pause {
    const threshold = shortfall.available;
    const survives = threshold - piecesNeeded(upload.coding);
    // The catalog's own need for a majority cannot be lowered.
    if (survives < 0 || threshold >= upload.threshold || this.#vault.readOnly) return { shortfall };
    return {
      shortfall,
      lowering: { threshold, survives, apply: () => upload.setThreshold(threshold) },
    };
  }
}

/** What they are called in the folder that they go into. */
export function namesOf(picked: readonly Picked[]): Set<string> {
  return new Set(
    picked.map((it) => (it instanceof File && it.webkitRelativePath.split('/')[0]) || it.name),
  );
}

function titleOf(picked: readonly Picked[]): string {
  const names = namesOf(picked);
  const [first] = names;
  return names.size === 1 && first ? first : count(names.size, 'item');
}
