import type { LabReport } from '../report.ts';

export interface RunOptions {
  signal: AbortSignal;
  onProgress(progress: { fraction: number; step: string; plannedSeconds: number }): void;
  /** The report so far, whenever it has grown. */
  onReport(partial: LabReport): void;
}

/** The growing report of a run, and how far the run has come. */
export class Journal {
  readonly signal: AbortSignal;
  readonly #options: RunOptions;
  /** For the whole run. It is corrected once the link is known. */
  plannedSeconds: number;
  #report: LabReport;
  #doneSeconds = 0;

  constructor(report: LabReport, plannedSeconds: number, options: RunOptions) {
    this.signal = options.signal;
    this.#report = report;
    this.plannedSeconds = plannedSeconds;
    this.#options = options;
  }

  get report(): LabReport {
    return this.#report;
  }

  async step<Result>(step: string, seconds: number, task: () => Promise<Result>): Promise<Result> {
    this.signal.throwIfAborted();
    this.#options.onProgress({
      fraction: Math.min(1, this.#doneSeconds / this.plannedSeconds),
      step,
      plannedSeconds: this.plannedSeconds,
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
