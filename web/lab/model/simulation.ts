import { sum } from '../../engine/util/index.ts';

// A discrete-event simulation: processes wait for work, which shares the cores and the links.

/** Milliseconds of waiting or of one core, or bytes to or from a provider. */
export interface Work {
  kind: 'delay' | 'compute' | 'flow';
  left: number;
  provider?: number;
  /** The most that a flow moves, however idle the link is. */
  most?: number;
}

/** It yields work to be done, or a condition to wait for. */
export type Process = Generator<Work | (() => boolean), void, undefined>;

/** Rates are bytes a millisecond, and `Infinity` where nothing limits. */
export interface Capacities {
  cores: number;
  link: number;
  /** What the network stack moves when it has all the cores. */
  stack: number;
  providers: readonly number[];
}

interface Running {
  process: Process;
  waitsFor: Work | (() => boolean);
}

const DONE_BELOW = 1e-6;

export class Simulation {
  readonly #capacities: Capacities;
  readonly #running = new Set<Running>();
  #now = 0;

  constructor(capacities: Capacities) {
    this.#capacities = capacities;
  }

  /** Returns whether it has ended. */
  spawn(process: Process): () => boolean {
    const running = { process, waitsFor: () => true };
    this.#running.add(running);
    return () => !this.#running.has(running);
  }

  /** Milliseconds until every process has ended. */
  run(main: Process): number {
    this.spawn(main);
    for (this.#resumeAll(); this.#running.size > 0; this.#resumeAll()) {
      const works = [...this.#running].flatMap(({ waitsFor }) =>
        typeof waitsFor === 'function' ? [] : [waitsFor],
      );
      if (works.length === 0) throw new Error('The simulated transfer is stuck.');
      const rateOf = this.#share(works);
      const step = Math.min(...works.map((work) => work.left / rateOf(work)));
      for (const work of works) {
        work.left = Number.isFinite(rateOf(work)) ? work.left - step * rateOf(work) : 0;
      }
      this.#now += step;
    }
    return this.#now;
  }

  #resumeAll(): void {
    for (let hasMoved = true; hasMoved; ) {
      hasMoved = false;
      for (const running of this.#running) {
        const { waitsFor } = running;
        if (typeof waitsFor === 'function' ? !waitsFor() : waitsFor.left > DONE_BELOW) continue;
        const next = running.process.next();
        if (next.done) this.#running.delete(running);
        else running.waitsFor = next.value;
        hasMoved = true;
      }
    }
  }

  /** The stack is taken to have a thread for each core, and each thread gets an equal turn. */
  #share(works: readonly Work[]): (work: Work) => number {
    const { cores, link, stack, providers } = this.#capacities;
    const jobs = works.filter(({ kind }) => kind === 'compute').length;
    const flows = works.filter(({ kind }) => kind === 'flow');
    const ceilings = flows.map(({ provider = 0, most = Infinity }) =>
      Math.min(
        most,
        (providers[provider] ?? Infinity) / flows.filter((it) => it.provider === provider).length,
      ),
    );
    const stackCores = Math.max(cores - jobs, (cores * cores) / (cores + jobs));
    const rates = fillEvenly(Math.min(link, (stack * stackCores) / cores), ceilings);
    const busyCores = Number.isFinite(stack) ? (cores * sum(rates)) / stack : 0;
    const jobRate = Math.min(1, (cores - busyCores) / jobs);
    const flowRates = new Map(flows.map((flow, i) => [flow, rates[i]]));
    return (work) => flowRates.get(work) ?? (work.kind === 'compute' ? jobRate : 1);
  }
}

/** Equal shares, with what the limited ones cannot use going to the others. */
function fillEvenly(supply: number, ceilings: readonly number[]): number[] {
  if (!Number.isFinite(supply)) return [...ceilings];
  let [left, takers] = [supply, ceilings.length];
  for (const ceiling of ceilings.toSorted((a, b) => (a === b ? 0 : a - b))) {
    if (ceiling >= left / takers) return ceilings.map((each) => Math.min(each, left / takers));
    left -= ceiling;
    takers -= 1;
  }
  return [...ceilings];
}

/** The simulation's `Budget`: first come, first served, and anything fits when it is alone. */
export class Resource {
  readonly #capacity: number;
  #used = 0;
  #tickets = 0;
  #served = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  *take(amount = 1): Process {
    const ticket = this.#tickets++;
    const fits = (): boolean => this.#used === 0 || this.#used + amount <= this.#capacity;
    yield () => ticket === this.#served && fits();
    this.#served += 1;
    this.#used += amount;
  }

  give(amount = 1): void {
    this.#used -= amount;
  }
}
