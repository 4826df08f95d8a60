import { Store } from '../../app/state/store.ts';
import { PARTIAL_NOTE } from '../notes.ts';
import type { LabReport, LinkResult } from '../report.ts';
import type { Host, Measured } from '../run/duration.ts';
import type { RunOptions } from '../run/journal.ts';
import { RUN_LOCK } from '../run/leftovers.ts';
import { planLab } from '../run/plan.ts';
import { runLab } from '../run/run.ts';
import { timeLeft } from '../run/time-left.ts';
import type { LabSettings } from '../settings.ts';
import type { Choice } from './focus.ts';
import { Library } from './library.ts';
import type { Draft } from './run/draft.ts';
import type { Target } from './use-target.ts';

/** Drawing takes the processor that is being measured, so progress is shown only this often. */
const TICK_MS = 500;
const TRANSFER_NOTE = 'A transfer ran at the same time, so the speeds are too low.';

export type RunState =
  | { phase: 'idle'; error?: unknown; wasCancelled?: boolean }
  | { phase: 'running' | 'cleaning'; fraction: number; step: string; secondsLeft: number };

/** The lab's state. It lives outside React, so it lasts while other pages show. */
export class Lab {
  readonly state = new Store<RunState>({ phase: 'idle' });
  readonly library = new Library();
  /** Undefined until the user changes a control. */
  readonly draft = new Store<Draft | undefined>(undefined);
  readonly choice = new Store<Choice>({});
  #cancelling = new AbortController();
  /** The way to each vault's providers, as it was last measured. */
  readonly #links = new Map<string | undefined, LinkResult | undefined>();
  #host: Host | undefined;

  measuredFor(target: Target | undefined): Measured {
    return { host: this.#host, link: this.#links.get(target?.vaultId) };
  }

  /** Never rejects: the outcome is in `state` and in the library. */
  async run(settings: LabSettings, target: Target | undefined): Promise<void> {
    if (this.state.get().phase !== 'idle') return;
    this.#cancelling = new AbortController();
    const { signal } = this.#cancelling;
    const watching = new AbortController();
    const notes = new Set<string>();
    let report: LabReport | undefined;
    let outcome: RunState = { phase: 'idle' };
    try {
      const place = target?.place();
      const measured = this.measuredFor(target);
      const onMeasured = ({ host, link }: Measured): void => {
        this.#host = host;
        this.#links.set(target?.vaultId, link);
      };
      const onStep = this.#showProgress(
        planLab(settings, place, measured).seconds,
        watching.signal,
        () => {
          if (target?.isBusy()) notes.add(TRANSFER_NOTE);
        },
      );
      addEventListener('beforeunload', (event) => event.preventDefault(), watching);
      target?.closing.addEventListener('abort', this.cancel, watching);
      const onReport = (partial: LabReport): void => {
        report = partial;
      };
      report = await navigator.locks.request(RUN_LOCK, { mode: 'shared', signal }, () =>
        runLab(settings, place, { signal, onStep, onReport, measured, onMeasured }),
      );
    } catch (error) {
      notes.add(PARTIAL_NOTE);
      outcome = signal.aborted ? { phase: 'idle', wasCancelled: true } : { phase: 'idle', error };
    }
    watching.abort();
    if (report && hasFindings(report)) {
      const disturbance = notes.has(TRANSFER_NOTE) ? 'busy' : report.disturbance;
      this.library.setOwn({ ...report, disturbance, notes: [...notes, ...report.notes] });
    }
    this.state.set(outcome);
  }

  readonly cancel = (): void => {
    this.#cancelling.abort();
    const state = this.state.get();
    if (state.phase === 'running') this.state.set({ ...state, phase: 'cleaning' });
  };

  /** Gives the function that takes the run's steps. */
  #showProgress(total: number, until: AbortSignal, onTick: () => void): RunOptions['onStep'] {
    const startedAt = performance.now();
    const elapsed = (): number => (performance.now() - startedAt) / 1000;
    let latest = { step: 'Starting', position: { done: 0, step: 0, total }, since: 0 };
    const tick = (): void => {
      onTick();
      if (this.#cancelling.signal.aborted) return;
      const { step, position, since } = latest;
      this.state.set({ phase: 'running', step, ...timeLeft(position, since, elapsed()) });
    };
    const timer = setInterval(tick, TICK_MS);
    until.addEventListener('abort', () => clearInterval(timer));
    tick();
    return (step, position) => {
      latest = { step, position, since: elapsed() };
    };
  }
}

/** A run that stopped before it found anything must not replace an earlier result. */
function hasFindings({ survey, links, devices }: LabReport): boolean {
  const lists = [links, ...devices.map(({ codings }) => codings)];
  return survey !== null || lists.some((list) => list.length > 0);
}
