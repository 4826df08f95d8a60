import type { GcOptions, GcProgress, GcReport } from '../../engine/index.ts';
import type { Drive } from '../drive/vault-watch.ts';
import { Store } from '../state/store.ts';

export type SpaceState =
  | { phase: 'idle' }
  | { phase: 'running'; progress: GcProgress | undefined }
  | { phase: 'done' | 'cancelled'; report: GcReport | undefined }
  | { phase: 'failed'; error: unknown };

export type AcceptedLoss = Pick<GcOptions, 'acceptLoss' | 'giveUp'>;

const jobs = new WeakMap<Drive, SpaceJob>();

/** A drive's garbage collection. It goes on while the user looks at another page. */
export class SpaceJob {
  readonly state = new Store<SpaceState>({ phase: 'idle' });
  readonly #drive: Drive;
  #cancelling = new AbortController();

  static of(drive: Drive): SpaceJob {
    const job = jobs.get(drive) ?? new SpaceJob(drive);
    jobs.set(drive, job);
    return job;
  }

  private constructor(drive: Drive) {
    this.#drive = drive;
  }

  readonly start = async (accepted: AcceptedLoss = {}): Promise<void> => {
    this.#cancelling = new AbortController();
    const { signal } = this.#cancelling;
    let latest: GcProgress | undefined;
    let isRunning = true;
    const onProgress = (progress: GcProgress): void => {
      latest = progress;
      if (isRunning) this.state.set({ phase: 'running', progress });
    };
    this.state.set({ phase: 'running', progress: undefined });
    const outcome = await this.#drive.vault.gc({ ...accepted, signal, onProgress }).then(
      (report): SpaceState => ({ phase: 'done', report }),
      (error): SpaceState =>
        signal.aborted ? { phase: 'cancelled', report: latest } : { phase: 'failed', error },
    );
    isRunning = false;
    this.state.set(outcome);
    this.#drive.look();
  };

  readonly cancel = (): void => this.#cancelling.abort();
}
