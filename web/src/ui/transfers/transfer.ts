import type { Limit, Skipped, TooFewProvidersError } from '../../engine/index.ts';
import { Store } from '../state/store.ts';
import { Speedometer } from './speedometer.ts';

export type Phase =
  /** Looking into dropped folders. */
  | 'finding'
  | 'queued'
  | 'running'
  /** Stored, with the shares beyond the write threshold still on their way. */
  | 'finishing'
  | 'done'
  | 'cancelled'
  | 'failed';

export interface Pause {
  shortfall: TooFewProvidersError;
  /** Present when a lower write threshold would let the upload go on. */
  lowering?: { threshold: number; survives: number; apply(): void } | undefined;
}

export interface Progress {
  totalBytes: number;
  doneBytes: number;
  providers: { label: string; bytes: number }[];
  limit?: Limit | undefined;
  totalFiles?: number;
  storedFiles?: number;
  skipped?: Skipped[];
  pause?: Pause | undefined;
  /** For a transfer that the user can pause. */
  hold?: { isOn: boolean; toggle(): void } | undefined;
  /** An upload's id among the vault's pending ones. */
  uploadId?: string | undefined;
  /** Losses that a finished upload survives. */
  survives?: number | undefined;
}

export interface TransferView extends Progress {
  phase: Phase;
  bytesPerSecond: number | undefined;
  error: unknown;
}

export function isOver(phase: Phase): boolean {
  return phase === 'done' || phase === 'cancelled' || phase === 'failed';
}

/** An upload or a download. Its view changes only when it is sampled, however fast bytes move. */
export abstract class Transfer {
  abstract readonly direction: 'up' | 'down';
  abstract readonly title: string;
  readonly id = crypto.randomUUID();
  readonly view = new Store<TransferView>({
    phase: 'queued',
    totalBytes: 0,
    doneBytes: 0,
    providers: [],
    bytesPerSecond: undefined,
    error: undefined,
  });
  readonly #cancelling = new AbortController();
  readonly #speedometer = new Speedometer();

  protected abstract perform(signal: AbortSignal): Promise<void>;
  protected abstract progress(): Progress;

  get phase(): Phase {
    return this.view.get().phase;
  }

  /** Never rejects: the outcome is in the view. */
  async run(): Promise<void> {
    try {
      await this.perform(this.#cancelling.signal);
      this.sample('done');
    } catch (error) {
      const isCancelled = error instanceof DOMException && error.name === 'AbortError';
      this.sample(isCancelled ? 'cancelled' : 'failed', error);
      this.cancel();
    }
  }

  readonly cancel = (): void => this.#cancelling.abort();

  sample(phase = this.phase, error?: unknown): void {
    const progress = this.progress();
    const isMoving = phase === 'running' && !progress.pause && !progress.hold?.isOn;
    if (!isMoving) this.#speedometer.reset();
    const bytesPerSecond = isMoving ? this.#speedometer.measure(progress.doneBytes) : undefined;
    this.view.set({ ...progress, phase, bytesPerSecond, error });
  }
}
