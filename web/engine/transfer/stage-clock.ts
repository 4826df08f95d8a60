import { sum } from '../util/index.ts';

const HALF_LIFE_MS = 1500;
/** Until stripes have spent this long in some stage, no limit is named. */
const LEAST_MS = 200;

/** 'files' is reading the sources of an upload, or saving a download. */
export type Stage = 'files' | 'coding' | 'network';

/** What holds a transfer back. */
export interface Limit {
  stage: Stage;
  /** Set when the network stage mostly waits for this one provider. */
  provider?: string | undefined;
}

/** One stripe's way through the stages. */
export interface StageTicket {
  /** With a provider, the stripe is waiting for that one while the others have finished. */
  move(stage: Stage, provider?: string): void;
  leave(): void;
}

interface StageTime extends Limit {
  stripes: number;
  milliseconds: number;
}

/**
 * How long stripes have lately spent in each stage, queueing included. They pile up before the
 * slowest stage, so the one with the most time is the limit.
 */
export class StageClock {
  readonly #times = new Map<string, StageTime>();
  #updatedAt = performance.now();

  get limit(): Limit | undefined {
    this.#advance();
    const times = [...this.#times.values()];
    const timeIn = (stage: Stage): number =>
      sum(times.filter((it) => it.stage === stage).map((it) => it.milliseconds));
    const [stage] = times.map((it) => it.stage).sort((a, b) => timeIn(b) - timeIn(a));
    if (!stage || timeIn(stage) < LEAST_MS) return undefined;
    const main = times.find((it) => it.stage === stage && it.milliseconds > timeIn(stage) / 2);
    return { stage, provider: main?.provider };
  }

  /** The ticket counts from its first move, with the weight of this many `stripes`. */
  ticket(stripes = 1): StageTicket {
    let current: StageTime | undefined;
    const leave = (): void => {
      this.#advance();
      if (current) current.stripes -= stripes;
      current = undefined;
    };
    const move = (stage: Stage, provider?: string): void => {
      leave();
      const key = `${stage} ${provider}`;
      current = this.#times.get(key) ?? { stage, provider, stripes: 0, milliseconds: 0 };
      this.#times.set(key, current);
      current.stripes += stripes;
    };
    return { move, leave };
  }

  #advance(): void {
    const now = performance.now();
    const kept = 0.5 ** ((now - this.#updatedAt) / HALF_LIFE_MS);
    const weightMs = ((1 - kept) * HALF_LIFE_MS) / Math.LN2;
    for (const time of this.#times.values()) {
      time.milliseconds = time.milliseconds * kept + time.stripes * weightMs;
    }
    this.#updatedAt = now;
  }
}
