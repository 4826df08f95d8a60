import { wrap } from 'comlink';
import { CoderPool, type CodingWorker } from '../../engine/transfer/index.ts';
import { onWorkerCrash } from '../../platform/platform.ts';
import type { WorkerSetUp } from '../emulation/devices.ts';
import type { LabWorker } from '../lab-worker.ts';

/** The workers of one device class. */
export class DeviceWorkers {
  readonly setUp: WorkerSetUp;
  readonly coders: CoderPool;
  readonly #signal: AbortSignal;

  /** They stop when the signal aborts, which also ends the jobs that they are in. */
  constructor(setUp: WorkerSetUp, signal: AbortSignal) {
    this.setUp = setUp;
    this.#signal = signal;
    this.coders = new CoderPool(setUp.workers, (onCrash) => startWorker(setUp, onCrash));
    signal.addEventListener('abort', this.close);
  }

  /** On the first worker that is free. */
  run<Result>(job: (worker: LabWorker) => Promise<Result>): Promise<Result> {
    return this.coders.run(this.#signal, (coder) => job(coder as LabWorker));
  }

  readonly close = (): void => {
    this.#signal.removeEventListener('abort', this.close);
    this.coders.close();
  };
}

export async function withWorkers<Result>(
  setUp: WorkerSetUp,
  signal: AbortSignal,
  task: (pool: DeviceWorkers) => Promise<Result>,
): Promise<Result> {
  const pool = new DeviceWorkers(setUp, signal);
  return task(pool).finally(pool.close);
}

function startWorker(setUp: WorkerSetUp, onCrash: (error: Error) => void): CodingWorker {
  const worker = new Worker(new URL('../lab-worker.ts', import.meta.url), {
    type: 'module',
    name: JSON.stringify(setUp),
  });
  onWorkerCrash(worker, onCrash);
  return { coder: wrap<LabWorker>(worker), stop: () => worker.terminate() };
}
