import type { LabReport } from '../report.ts';
import type { Measured } from './duration.ts';
import type { Position } from './time-left.ts';

export interface RunOptions {
  signal: AbortSignal;
  /** By earlier runs. */
  measured: Measured;
  onMeasured(measured: Measured): void;
  onStep(step: string, position: Position): void;
  /** The report so far, whenever it has grown. */
  onReport(partial: LabReport): void;
}

/** The growing report of a run, and how far the run has come. */
export class Journal {
  readonly signal: AbortSignal;
  readonly #options: RunOptions;
  readonly #plan: (measured: Measured) => number;
  #measured: Measured;
  #plannedSeconds: number;
  #report: LabReport;
  #doneSeconds = 0;

  /** `plan` gives the seconds of the whole run. */
  constructor(report: LabReport, plan: (measured: Measured) => number, options: RunOptions) {
    this.signal = options.signal;
    this.#report = report;
    this.#plan = plan;
    this.#measured = options.measured;
    this.#plannedSeconds = plan(options.measured);
    this.#options = options;
  }

  get report(): LabReport {
    return this.#report;
  }

  get measured(): Measured {
    return this.#measured;
  }

  /** Corrects the plan of this run, and of later ones. */
  learn(found: Measured): void {
    this.#measured = { ...this.#measured, ...found };
    this.#plannedSeconds = this.#plan(this.#measured);
    this.#options.onMeasured(this.#measured);
  }

  async step<Result>(step: string, seconds: number, task: () => Promise<Result>): Promise<Result> {
    this.signal.throwIfAborted();
    const total = this.#plannedSeconds;
    this.#options.onStep(step, { done: this.#doneSeconds, step: seconds, total });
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
