import { range } from '../../engine/util/index.ts';
import { disturbanceIn, type LoadCheck, spin } from '../measure/load.ts';
import type { Journal } from './journal.ts';
import { DeviceWorkers } from './workers.ts';

const WORKER_MS = 120;
const PAGE_MS = 25;
const MOST_WORKERS = 16;

/** Looks, between a run's steps, at whether something else has the processor. */
export class LoadWatch {
  readonly #journal: Journal;
  /** One for each core: fewer would find idle cores on a machine that is half busy. */
  readonly #pool: DeviceWorkers;
  readonly #checks: LoadCheck[] = [];

  constructor(journal: Journal) {
    const { cores, build } = journal.report.environment;
    const workers = Math.min(MOST_WORKERS, cores);
    this.#journal = journal;
    this.#pool = new DeviceWorkers({ workers, build, slowdown: 1 }, journal.signal);
  }

  async check(): Promise<void> {
    // Starting the workers would count as lost time.
    if (this.#checks.length === 0) await this.#look();
    this.#checks.push(await this.#look());
    this.#journal.record({ disturbance: disturbanceIn(this.#checks) });
  }

  async #look(): Promise<LoadCheck> {
    const pool = this.#pool;
    const spins = range(0, pool.setUp.workers).map(() => pool.run((it) => it.spin(WORKER_MS)));
    return { workers: await Promise.all(spins), page: spin(PAGE_MS) };
  }
}
