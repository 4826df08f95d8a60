import type { Catalog } from '../catalog/index.ts';
import { neededStripes } from '../catalog/index.ts';
import type { Session } from '../membership/index.ts';
import { Budget } from '../util/index.ts';

export interface MaintenanceProgress {
  stage:
    | 'roots'
    | 'records'
    | 'checking'
    | 'repairing'
    | 'moving'
    | 'files'
    | 'recoding'
    | 'freeing';
  /** Of the vault's data, not of its packs. Both are 0 in stages that do not go through it. */
  doneBytes: number;
  totalBytes: number;
}

export interface MaintenanceOptions {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: MaintenanceProgress) => void) | undefined;
}

/** The signal and the progress of a verify, a repair, or a change of providers or passphrase. */
export class MaintenanceRun {
  readonly signal: AbortSignal;
  /** Bytes of packs. */
  downloadedBytes = 0;
  readonly #onProgress: MaintenanceOptions['onProgress'];
  #progress: MaintenanceProgress = { stage: 'roots', doneBytes: 0, totalBytes: 0 };

  constructor(signal: AbortSignal, onProgress: MaintenanceOptions['onProgress']) {
    this.signal = signal;
    this.#onProgress = onProgress;
  }

  begin(stage: MaintenanceProgress['stage'], totalBytes = 0): void {
    this.#progress = { stage, doneBytes: 0, totalBytes };
    this.advance(0);
  }

  /** Begins a stage that goes through every stripe. */
  async beginWalk(stage: MaintenanceProgress['stage'], catalog: Catalog): Promise<void> {
    let totalBytes = 0;
    for await (const { length } of neededStripes(catalog, this.signal)) totalBytes += length;
    this.begin(stage, totalBytes);
  }

  advance(bytes: number): void {
    this.signal.throwIfAborted();
    const { stage, doneBytes, totalBytes } = this.#progress;
    this.#progress = { stage, doneBytes: Math.min(totalBytes, doneBytes + bytes), totalBytes };
    this.#onProgress?.(this.#progress);
  }

  readonly onReceived = (bytes: number): void => {
    this.downloadedBytes += bytes;
  };
}

export type Maintain = <Result>(
  options: MaintenanceOptions,
  task: (run: MaintenanceRun) => Promise<Result>,
) => Promise<Result>;

/** Verifying, repairing and changing the providers or the passphrase take turns. */
export function maintenanceQueue(session: Session, afterEach: () => void): Maintain {
  const turn = new Budget(1);
  return (options, task) =>
    session
      .run(options.signal, (signal) =>
        turn.run(1, signal, () => task(new MaintenanceRun(signal, options.onProgress))),
      )
      .finally(afterEach);
}

export const STAGE_LABELS: Record<MaintenanceProgress['stage'], string> = {
  roots: 'Looking at the key shares',
  records: 'Looking at the catalog',
  checking: 'Checking packs',
  repairing: 'Checking and repairing packs',
  moving: 'Moving packs',
  files: 'Counting files',
  recoding: 'Recoding',
  freeing: 'Freeing the old copies',
};
