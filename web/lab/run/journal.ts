import type { LabReport } from '../report.ts';

export interface RunOptions {
  signal: AbortSignal;
  onProgress(progress: { fraction: number; step: string }): void;
  /** The report so far, whenever it has grown. */
  onReport(partial: LabReport): void;
}

/** The growing report of a run, and how far the run has come. */
export class Journal {
  readonly signal: AbortSignal;
  readonly #options: RunOptions;
  readonly #totalSeconds: number;
  #report: LabReport;
  #doneSeconds = 0;

  constructor(report: LabReport, totalSeconds: number, options: RunOptions) {
    this.signal = options.signal;
    this.#report = report;
    this.#totalSeconds = totalSeconds;
    this.#options = options;
  }

  get report(): LabReport {
    return this.#report;
  }

  async step<Result>(step: string, seconds: number, task: () => Promise<Result>): Promise<Result> {
    this.signal.throwIfAborted();
    this.#options.onProgress({
      fraction: Math.min(1, this.#doneSeconds / this.#totalSeconds),
      step,
    });
    this.#doneSeconds += seconds;
    return task();
  }

  record(changes: Partial<LabReport>): void {
    this.#report = { ...this.#report, ...changes };
    this.#options.onReport(this.#report);
  }

  note(...sentences: string[]): void {
    this.record({ notes: [...new Set([...this.#report.notes, ...sentences])] });
  }
}
