import { Budget, MIB, sum } from '../util/index.ts';
import { choosePace, LEVEL_COST, type Pace, type StageSpeeds, USUAL_LEVEL } from './ceilings.ts';
import type { Coder, CompressJob } from './coder.ts';
import type { CoderPool } from './coder-pool.ts';
import type { Framing } from './frames.ts';

/** A smaller job's time is mostly fixed costs and round trips. */
const LEAST_TIMED_BYTES = MIB;
const KEPT_SAMPLES = 8;
/** A speed is unknown until it has been measured this often. */
const LEAST_SAMPLES = 3;
/** Compression must have been slow this often, and never quick, before the level is lowered. */
const SAMPLES_FOR_BEST = 8;

type Stage = keyof StageSpeeds;
type Compressed = CompressJob & { framing: Framing | undefined };

/** The latest speeds of one stage, in MB/s. */
class Samples {
  readonly #latest: { bytes: number; ms: number }[] = [];
  #count = 0;
  #best = 0;

  /** `Infinity` while it is unknown, as `best` is. */
  get speed(): number {
    if (this.#count < LEAST_SAMPLES) return Infinity;
    return sum(this.#latest.map((it) => it.bytes)) / 1000 / sum(this.#latest.map((it) => it.ms));
  }

  get best(): number {
    return this.#count < SAMPLES_FOR_BEST ? Infinity : this.#best;
  }

  add(bytes: number, ms: number): void {
    if (bytes < LEAST_TIMED_BYTES) return;
    this.#count += 1;
    this.#best = Math.max(this.#best, bytes / 1000 / ms);
    if (this.#latest.push({ bytes, ms }) > KEPT_SAMPLES) this.#latest.shift();
  }
}

/** Runs and times the stages of a vault's uploads, and chooses their pace from those times. */
export class Pacer {
  readonly #coders: CoderPool;
  readonly #stages = { fingerprint: new Samples(), compress: new Samples(), encode: new Samples() };
  readonly #link = new Samples();
  /** A job takes one worker's part of it. */
  readonly #turns: Budget;
  readonly #allTurns: number;
  #sending = 0;
  #sendingMs = 0;
  #changedAt = 0;

  constructor(coders: CoderPool) {
    this.#coders = coders;
    this.#allTurns = coders.size ** 2;
    this.#turns = new Budget(this.#allTurns);
  }

  get pace(): Pace {
    const { fingerprint, compress, encode } = this.#stages;
    const { size } = this.#coders;
    const link = this.#link.speed;
    if (!Number.isFinite(link)) return { level: USUAL_LEVEL, workers: size };
    const stages = {
      fingerprint: fingerprint.speed,
      compress: compress.speed,
      encode: encode.speed,
    };
    return choosePace(stages, link, size, compress.best);
  }

  /** `bytes` are those of the files, also where the job gets them compressed. */
  run<Result>(
    stage: Exclude<Stage, 'compress'>,
    bytes: number,
    signal: AbortSignal,
    job: (coder: Coder) => Promise<Result>,
  ): Promise<Result> {
    const timed = timing(job, (ms) => this.#stages[stage].add(bytes, ms));
    // Chunks that the vault has are fingerprinted but not sent, so the link sets no pace for that.
    return stage === 'fingerprint' ? this.#coders.run(signal, timed) : this.#inTurn(signal, timed);
  }

  compress(
    signal: AbortSignal,
    job: (coder: Coder, level: number) => Promise<Compressed>,
  ): Promise<Compressed> {
    const { level } = this.pace;
    const onTimed = (ms: number, { framing }: Compressed): void => {
      // Data that hardly shrinks is mostly passed over, which says nothing about zstd's speed.
      if (framing && sum(framing.frames) < 0.9 * framing.size)
        this.#stages.compress.add(framing.size, ms / LEVEL_COST[level]);
    };
    return this.#inTurn(
      signal,
      timing((coder) => job(coder, level), onTimed),
    );
  }

  /** The link's speed is the data that was stored, over the time in which any was on its way. */
  async send(bytes: number, sending: () => Promise<void>): Promise<void> {
    this.#countSending(1);
    try {
      await sending();
    } finally {
      this.#countSending(-1);
    }
    this.#link.add(bytes, this.#sendingMs);
    this.#sendingMs = 0;
  }

  #countSending(change: number): void {
    const now = performance.now();
    if (this.#sending > 0) this.#sendingMs += now - this.#changedAt;
    this.#changedAt = now;
    this.#sending += change;
  }

  #inTurn<Result>(signal: AbortSignal, job: (coder: Coder) => Promise<Result>): Promise<Result> {
    const { workers } = this.pace;
    const run = (): Promise<Result> => this.#coders.run(signal, job);
    if (workers === this.#coders.size) return run();
    return this.#turns.run(Math.floor(this.#allTurns / workers), signal, run);
  }
}

function timing<Result>(
  job: (coder: Coder) => Promise<Result>,
  onTimed: (ms: number, result: Result) => void,
): (coder: Coder) => Promise<Result> {
  return async (coder) => {
    const start = performance.now();
    const result = await job(coder);
    onTimed(performance.now() - start, result);
    return result;
  };
}
