import { sum } from '../../../web/engine/util/index.ts';
import type { Flow } from './flow.ts';

/** A tick that comes late, on a busy machine, may make up for this much time. */
const MOST_CATCH_UP_MS = 50;

export interface Lane {
  bytesPerMs: number;
  delayMs: number;
  flows: Set<Flow>;
}

/** Credit that builds at a rate, but only while someone is waiting: an idle link saves nothing. */
class Allowance {
  #bytes = 0;
  #wasShort = false;

  accrue(bytesPerMs: number, elapsedMs: number): number {
    if (!Number.isFinite(bytesPerMs)) return bytesPerMs;
    this.#bytes += bytesPerMs * Math.min(elapsedMs, this.#wasShort ? MOST_CATCH_UP_MS : 1);
    return Math.floor(this.#bytes);
  }

  /** Only the fraction of a byte carries over. */
  settle(wasShort: boolean): void {
    this.#bytes %= 1;
    this.#wasShort = wasShort;
  }
}

/** The uplink or the downlink: one shared rate, and a lane with its own for each provider. */
export class Direction {
  bytesPerMs = Number.POSITIVE_INFINITY;
  readonly lanes: Lane[];
  readonly #shared = new Allowance();
  readonly #allowances: Allowance[];

  constructor(laneCount: number) {
    this.lanes = Array.from({ length: laneCount }, () => ({
      bytesPerMs: Number.POSITIVE_INFINITY,
      delayMs: 0,
      flows: new Set(),
    }));
    this.#allowances = this.lanes.map(() => new Allowance());
  }

  get isIdle(): boolean {
    return this.lanes.every(({ flows }) => [...flows].every((flow) => flow.isIdle));
  }

  /** Shares out what the elapsed time allows, equally among connections, as TCP roughly does. */
  tick(now: number, elapsedMs: number): void {
    const requests = this.lanes.flatMap((lane, i) => {
      const allowance = this.#allowances[i] as Allowance;
      const flows = [...lane.flows];
      const demands = flows.map((flow) => flow.demand);
      const supply = allowance.accrue(lane.bytesPerMs, elapsedMs);
      allowance.settle(sum(demands) > supply);
      return shareFairly(supply, demands).map((bytes, j) => ({
        lane,
        flow: flows[j] as Flow,
        bytes,
      }));
    });
    const demands = requests.map(({ bytes }) => bytes);
    const supply = this.#shared.accrue(this.bytesPerMs, elapsedMs);
    this.#shared.settle(sum(demands) > supply);
    const granted = shareFairly(supply, demands);
    requests.forEach(({ lane, flow }, i) => {
      flow.bytesPerMs = Math.min(lane.bytesPerMs, this.bytesPerMs);
      flow.send(granted[i] as number, now + lane.delayMs);
      flow.deliver(now);
    });
  }
}

/** Max-min fair shares, in whole bytes: what a small demand leaves goes to the others. */
export function shareFairly(supply: number, demands: readonly number[]): number[] {
  const shares = [...demands];
  const order = demands
    .map((demand, index) => ({ demand, index }))
    .sort((a, b) => a.demand - b.demand);
  let left = supply;
  order.forEach(({ demand, index }, position) => {
    const share = Math.min(demand, Math.floor(left / (order.length - position)));
    shares[index] = share;
    left -= share;
  });
  return shares;
}
