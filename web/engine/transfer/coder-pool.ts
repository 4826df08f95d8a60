import { StrewError } from '../errors.ts';
import { Budget } from '../util/budget.ts';
import type { Coder } from './coder.ts';

export interface CodingWorker {
  coder: Coder;
  stop(): void;
}

/** `onCrash` is for a worker that dies, or never loads: its calls would otherwise hang. */
export type StartWorker = (onCrash: (error: Error) => void) => CodingWorker;

interface Slot {
  worker: CodingWorker;
  failJob?: ((error: unknown) => void) | undefined;
}

/** Up to `size` coding workers, each started when it is first needed. */
export class CoderPool {
  readonly #start: StartWorker;
  readonly #turns: Budget;
  readonly #slots = new Set<Slot>();
  #closed = false;

  constructor(size: number, start: StartWorker) {
    this.#turns = new Budget(size);
    this.#start = start;
  }

  /** The signal ends the wait for a worker. A job that has begun runs to its end. */
  run<Result>(
    signal: AbortSignal | undefined,
    job: (coder: Coder) => Promise<Result>,
  ): Promise<Result> {
    return this.#turns.run(1, signal, async () => {
      if (this.#closed) throw closedError();
      const slot = [...this.#slots].find(({ failJob }) => !failJob) ?? this.#addSlot();
      try {
        return await new Promise<Result>((resolve, reject) => {
          slot.failJob = reject;
          job(slot.worker.coder).then(resolve, (error) => reject(revived(error)));
        });
      } finally {
        slot.failJob = undefined;
      }
    });
  }

  close(): void {
    this.#closed = true;
    for (const slot of this.#slots) this.#remove(slot, closedError());
  }

  #addSlot(): Slot {
    const slot: Slot = { worker: this.#start((error) => this.#remove(slot, error)) };
    this.#slots.add(slot);
    return slot;
  }

  #remove(slot: Slot, reason: Error): void {
    this.#slots.delete(slot);
    slot.worker.stop();
    slot.failJob?.(reason);
  }
}

function closedError(): Error {
  return new DOMException('The vault is closed.', 'AbortError');
}

/** An error loses its class on the way from a worker. A job's own errors are all about damage. */
function revived(error: unknown): unknown {
  const isOurs = error instanceof Error && error.name === 'StrewError';
  return isOurs && !(error instanceof StrewError)
    ? new StrewError('damaged', error.message)
    : error;
}
