import type {
  MaintenanceOptions,
  MaintenanceProgress,
  ProviderRequest,
  VerifyReport,
} from '../../engine/index.ts';
import type { Drive } from '../drive/vault-watch.ts';
import { Store } from '../state/store.ts';
import { Speedometer } from '../transfers/speedometer.ts';
import { afterChange, afterRepair, afterVerify, type Outcome } from './outcomes.ts';
import { askToRefill } from './refill-dialog.tsx';

/** Thousands of small stripes may pass in a second. */
const REDRAW_MS = 100;
const jobs = new WeakMap<Drive, MaintenanceJob>();

export interface Task extends MaintenanceProgress {
  title: string;
  bytesPerSecond: number | undefined;
  cancel(): void;
}

/** Runs one drive's verifying, repairing and changes. They go on when the health page is left. */
export class MaintenanceJob {
  /** The latest that is known. */
  readonly report = new Store<VerifyReport | undefined>(undefined);
  readonly task = new Store<Task | undefined>(undefined);
  readonly outcome = new Store<Outcome | undefined>(undefined);
  /** The ids of the providers whose replacement or retirement was tried in this tab. */
  readonly triedToRetire = new Set<string>();
  readonly #drive: Drive;
  #glancing: AbortController | undefined;
  /** The vault as a verify left it. Until it changes, a glance could only tell less. */
  #verified: string | undefined;

  static of(drive: Drive): MaintenanceJob {
    const job = jobs.get(drive) ?? new MaintenanceJob(drive);
    jobs.set(drive, job);
    return job;
  }

  private constructor(drive: Drive) {
    this.#drive = drive;
    const warn = (event: Event): void => {
      if (this.task.get()) event.preventDefault();
    };
    addEventListener('beforeunload', warn, { signal: drive.closing });
  }

  /** Brings the report up to date without reading any pack. */
  async glance(): Promise<void> {
    if (this.task.get() || this.#verified === this.#fingerprint) return;
    this.#glancing?.abort();
    this.#glancing = new AbortController();
    const { signal } = this.#glancing;
    try {
      this.report.set(await this.#drive.vault.verify({ depth: 'known', signal }));
    } catch (error) {
      if (signal.aborted || this.outcome.get()) return;
      this.outcome.set({ tone: 'bad', title: 'The vault’s health is not known', error });
    }
  }

  verify(depth: 'full' | 'quick'): Promise<void> {
    return this.#run(depth === 'full' ? 'Verifying' : 'Checking a sample', async (options) => {
      const report = await this.#drive.vault.verify({ ...options, depth });
      this.report.set(report);
      this.#verified = this.#fingerprint;
      return afterVerify(report);
    });
  }

  async repair(): Promise<void> {
    const { vault, overlays } = this.#drive;
    await this.#run('Repairing', async (options) => {
      const empty = await vault.emptyProviders(options);
      const refill = empty.length > 0 && (await askToRefill(overlays, empty, options.signal));
      if (refill === undefined) return undefined;
      return afterRepair(await vault.repair({ ...options, refill }));
    });
    await this.glance();
  }

  async changeProviders(title: string, change: ProviderRequest): Promise<void> {
    const keepKit = this.#drive.keptKit.renew;
    if (change.retire) this.triedToRetire.add(change.retire);
    await this.#run(title, async (options) =>
      afterChange(change, await this.#drive.vault.changeProviders(change, { ...options, keepKit })),
    );
    await this.glance();
  }

  /** Throws, so that the dialog can show why and keep what was typed. */
  async changePassphrase(passphrase: string | undefined, signal: AbortSignal): Promise<void> {
    this.#glancing?.abort();
    this.outcome.set(undefined);
    try {
      await this.#drive.keptKit.changePassphrase(passphrase, signal);
    } finally {
      this.#drive.look();
      void this.glance();
    }
    const title =
      passphrase === undefined ? 'The vault is keyless now' : 'The new passphrase is set';
    this.outcome.set({ tone: 'good', title });
  }

  get #fingerprint(): string {
    const { revision, providers } = this.#drive.vault;
    return JSON.stringify([revision, providers]);
  }

  async #run(
    title: string,
    work: (options: MaintenanceOptions) => Promise<Outcome | undefined>,
  ): Promise<void> {
    if (this.task.get()) return;
    this.#glancing?.abort();
    const controller = new AbortController();
    const speedometer = new Speedometer();
    let drawnAt = 0;
    const onProgress = (progress: MaintenanceProgress): void => {
      if (progress.doneBytes === 0) speedometer.reset();
      else if (performance.now() - drawnAt < REDRAW_MS) return;
      drawnAt = performance.now();
      const bytesPerSecond = speedometer.measure(progress.doneBytes);
      this.task.set({ ...progress, title, bytesPerSecond, cancel: () => controller.abort() });
    };
    this.outcome.set(undefined);
    this.#verified = undefined;
    onProgress({ stage: 'roots', doneBytes: 0, totalBytes: 0 });
    const { signal } = controller;
    const outcome = await work({ signal, onProgress }).catch(
      (error): Outcome =>
        signal.aborted
          ? {
              tone: 'info',
              title: `${title} was cancelled`,
              lines: [
                'Nothing is lost. What was done stays done, and starting it again goes on from there.',
              ],
            }
          : { tone: 'bad', title: `${title} did not finish`, error },
    );
    this.outcome.set(outcome);
    this.task.set(undefined);
    this.#drive.look();
  }
}
