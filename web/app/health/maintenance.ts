import type {
  MaintenanceOptions,
  MaintenanceProgress,
  ProviderRequest,
  RecodeRequest,
  Vault,
  VerifyReport,
} from '../../engine/index.ts';
import type { KeptKit } from '../access/kept-kit.ts';
import { useKeptKit } from '../access/kept-kit.ts';
import { useVault, useVaultWatch } from '../drive/use-vault.ts';
import type { Overlays } from '../state/overlays.ts';
import { useOverlays } from '../state/overlays.ts';
import { Store } from '../state/store.ts';
import { useLasting } from '../state/use-lasting.ts';
import { Speedometer } from '../transfers/speedometer.ts';
import {
  afterChange,
  afterRecode,
  afterRepair,
  afterVerify,
  conditionOf,
  type Outcome,
} from './outcomes.ts';
import { askToRefill } from './refill-dialog.tsx';

/** Thousands of small stripes may pass in a second. */
const REDRAW_MS = 100;

export interface Task extends MaintenanceProgress {
  title: string;
  bytesPerSecond: number | undefined;
  cancel(): void;
}

/** Verifies, repairs, recodes, and changes providers or the passphrase. A task goes on when the health page is left. */
export class Maintenance {
  /** The latest that is known. */
  readonly report = new Store<VerifyReport | undefined>(undefined);
  readonly task = new Store<Task | undefined>(undefined);
  readonly outcome = new Store<(Outcome & { time: number }) | undefined>(undefined);
  /** The ids of the providers whose replacement or retirement was tried in this tab. */
  readonly triedToRetire = new Set<string>();
  /** The new provider of a change that did not finish, so that its keys need not be typed again. */
  unfinishedProvider: ProviderRequest['add'];
  /** A recode that did not finish, so that it can go on as it was asked for. */
  unfinishedRecode: RecodeRequest | undefined;
  readonly #vault: Vault;
  readonly #keptKit: KeptKit;
  readonly #overlays: Overlays;
  #updating: AbortController | undefined;
  /** Whether the vault is unchanged since a verify, whose report says more than an update would. */
  #isVerified = false;
  /** The vault's condition when the outcome was new. It is shown only while that lasts. */
  #conditionOfOutcome: string | undefined;

  constructor(vault: Vault, keptKit: KeptKit, overlays: Overlays, closing: AbortSignal) {
    this.#vault = vault;
    this.#keptKit = keptKit;
    this.#overlays = overlays;
    const unsubscribe = vault.subscribe(() => {
      this.#isVerified = false;
    });
    closing.addEventListener('abort', unsubscribe);
    const warn = (event: Event): void => {
      if (this.task.get()) event.preventDefault();
    };
    addEventListener('beforeunload', warn, { signal: closing });
  }

  /** Brings the report up to date without reading any pack. */
  async updateReport(): Promise<void> {
    if (this.task.get() || this.#isVerified) return;
    this.#updating?.abort();
    this.#updating = new AbortController();
    const { signal } = this.#updating;
    try {
      this.#setReport(await this.#vault.verify({ depth: 'known', signal }));
    } catch (error) {
      const shown = this.outcome.get();
      if (signal.aborted || (shown && !shown.isFinding)) return;
      this.#tell({
        tone: 'bad',
        title: 'The vault’s health is not known',
        error,
        isFinding: true,
        condition: 'not known',
      });
    }
  }

  #setReport(report: VerifyReport): void {
    this.report.set(report);
    this.#conditionOfOutcome ??= conditionOf(report);
    const isOutdated = this.#conditionOfOutcome !== conditionOf(report);
    if (isOutdated && this.outcome.get()?.isFinding) this.outcome.set(undefined);
  }

  #tell(outcome: Outcome | undefined): void {
    this.#conditionOfOutcome = outcome?.condition;
    this.outcome.set(outcome && { ...outcome, time: Date.now() });
  }

  verify(depth: 'full' | 'quick'): Promise<void> {
    return this.#run(depth === 'full' ? 'Verifying' : 'Checking a sample', async (options) => {
      const report = await this.#vault.verify({ ...options, depth });
      this.report.set(report);
      this.#isVerified = true;
      return afterVerify(report);
    });
  }

  async repair(): Promise<void> {
    await this.#run('Repairing', async (options) => {
      const empty = await this.#vault.emptyProviders(options);
      const refill = empty.length > 0 && (await askToRefill(this.#overlays, empty, options.signal));
      if (refill === undefined) return undefined;
      return afterRepair(await this.#vault.repair({ ...options, refill }));
    });
    await this.updateReport();
  }

  async changeProviders(title: string, change: ProviderRequest): Promise<void> {
    const keepKit = this.#keptKit.renew;
    if (change.retire) this.triedToRetire.add(change.retire);
    this.unfinishedProvider = change.add ?? this.unfinishedProvider;
    await this.#run(title, async (options) => {
      const report = await this.#vault.changeProviders(change, { ...options, keepKit });
      if (change.add) this.unfinishedProvider = undefined;
      return afterChange(change, report);
    });
    await this.updateReport();
  }

  async recode(request: RecodeRequest): Promise<void> {
    this.unfinishedRecode = request;
    await this.#run('Recoding', async (options) => {
      const report = await this.#vault.recode(request, options);
      if (report.remaining.length === 0) this.unfinishedRecode = undefined;
      return afterRecode(report);
    });
    await this.updateReport();
  }

  /** Throws, so that the dialog can show why and keep what was typed. */
  async changePassphrase(passphrase: string | undefined, signal: AbortSignal): Promise<void> {
    this.#updating?.abort();
    this.outcome.set(undefined);
    try {
      await this.#keptKit.changePassphrase(passphrase, signal);
    } finally {
      void this.updateReport();
    }
    const title =
      passphrase === undefined ? 'The vault is keyless now' : 'The new passphrase is set';
    this.#tell({ tone: 'good', title });
  }

  async #run(
    title: string,
    work: (options: MaintenanceOptions) => Promise<Outcome | undefined>,
  ): Promise<void> {
    if (this.task.get()) return;
    this.#updating?.abort();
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
    this.#isVerified = false;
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
    this.#tell(outcome);
    this.task.set(undefined);
  }
}

export function useMaintenance(): Maintenance {
  return useLasting(Maintenance, useVault(), useKeptKit(), useOverlays(), useVaultWatch().closing);
}
