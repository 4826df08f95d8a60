import { type Found, findSources, type Picked } from '../../browser/picked-files.ts';
import {
  type Coding,
  piecesNeeded,
  type TooFewProvidersError,
  type Upload,
  type Vault,
} from '../../engine/index.ts';
import { onAbort } from '../../engine/util/abort.ts';
import type { Budget } from '../../engine/util/budget.ts';
import { count } from '../../engine/util/text.ts';
import { type Pause, type Progress, Transfer } from './transfer.ts';

export interface UploadRequest {
  picked: Picked[];
  folder: string;
  coding: Coding;
}

export class UploadTransfer extends Transfer {
  readonly direction = 'up';
  readonly title: string;
  readonly #vault: Vault;
  readonly #request: UploadRequest;
  readonly #turns: Budget;
  readonly #found: Found = { sources: [], unreadable: [] };
  #upload: Upload | undefined;
  #survives: number | undefined;

  constructor(vault: Vault, request: UploadRequest, turns: Budget) {
    super();
    this.title = titleOf(request.picked);
    this.#vault = vault;
    this.#request = request;
    this.#turns = turns;
  }

  protected async perform(signal: AbortSignal): Promise<void> {
    const { picked, folder, coding } = this.#request;
    this.sample('finding');
    // The turn is taken first, so that uploads keep the order in which they were asked for.
    const finding = findSources(picked, folder, this.#found, signal).then(() => {
      this.sample('queued');
    });
    const storing = this.#turns.run(1, signal, async () => {
      await finding;
      const options = { ...coding, folder, pauseWhenShort: true };
      signal.throwIfAborted();
      const upload = this.#vault.upload(this.#found.sources, options);
      this.#upload = upload;
      onAbort(signal, () => upload.cancel());
      this.sample('running');
      await upload.done;
      return upload;
    });
    await Promise.allSettled([finding, storing]);
    const upload = await storing;
    this.sample('finishing');
    this.#survives = await upload.settled;
  }

  protected progress(): Progress {
    const { sources, unreadable } = this.#found;
    if (!this.#upload) {
      const totalFiles = sources.filter(({ type }) => type === 'file').length;
      return { totalBytes: 0, doneBytes: 0, providers: [], totalFiles };
    }
    const progress = this.#upload.progress();
    return {
      totalBytes: progress.totalBytes,
      doneBytes: progress.sentBytes,
      providers: progress.providers.map(({ label, sentBytes }) => ({ label, bytes: sentBytes })),
      limit: progress.limit,
      totalFiles: progress.totalFiles,
      storedFiles: progress.storedFiles,
      skipped: [...unreadable, ...progress.skipped],
      pause: progress.paused && this.#pauseFor(this.#upload, progress.paused),
      hold: { isOn: progress.isHeld, toggle: this.#togglePause },
      uploadId: this.#upload.id,
      survives: progress.storedBytes > 0 ? this.#survives : undefined,
    };
  }

  readonly #togglePause = (): void => {
    if (this.#upload?.progress().isHeld) this.#upload.resume();
    else this.#upload?.pause();
    this.sample();
  };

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
