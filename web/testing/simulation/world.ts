import { nextTick } from 'node:process';
import { firstIndex } from '../../engine/util/lists.ts';
import type { Random } from './random.ts';

const MOST_EVENTS = 200_000;

/** One run of a program on a device. Nothing of it happens while it is paused, or after a crash. */
export class Process {
  readonly name: string;
  readonly clockSkewMs: number;
  pausedUntil = 0;
  isDead = false;
  /** Resolves at its crash. */
  readonly crashed: Promise<void>;
  #onCrash = () => {};

  constructor(name: string, clockSkewMs = 0) {
    this.name = name;
    this.clockSkewMs = clockSkewMs;
    this.crashed = new Promise((resolve) => {
      this.#onCrash = resolve;
    });
  }

  crash(): void {
    this.isDead = true;
    this.#onCrash();
  }
}

export interface WorldEvent {
  time: number;
  process: Process;
  run(): void;
  isCancelled: boolean;
}

/** A tick that a promise asks for comes only when no promise has anything left to do. */
function afterPromises(run: () => void): void {
  void Promise.resolve().then(() => nextTick(run));
}

/** Virtual time. One event happens at a time, and all that it sets off ends before the next. */
export class World {
  readonly random: Random;
  readonly nature = new Process('nature');
  now = 0;
  /** Whose event is running, and so whose clock is read and whose timers are set. */
  current = this.nature;
  events = 0;
  /** Latest first. */
  readonly #queue: WorldEvent[] = [];

  constructor(random: Random) {
    this.random = random;
  }

  schedule(process: Process, delayMs: number, run: () => void): WorldEvent {
    const event = { time: this.now + Math.max(1, delayMs), process, run, isCancelled: false };
    if (Number.isFinite(delayMs)) this.#insert(event);
    return event;
  }

  /** What follows the wait runs as `process`. */
  wait(process: Process, delayMs: number): Promise<void> {
    return new Promise((resolve) => this.schedule(process, delayMs, resolve));
  }

  /** Runs events until `task` has ended. */
  run<Result>(task: Promise<Result>): Promise<Result> {
    let hasEnded = false;
    const ending = task.finally(() => {
      hasEnded = true;
    });
    return new Promise((resolve, reject) => {
      ending.then(resolve, reject);
      const step = (): void => {
        if (hasEnded) return;
        const event = this.#next();
        if (!event || ++this.events > MOST_EVENTS) {
          reject(new Error(event ? 'It never ends.' : 'Everything waits for ever.'));
          return;
        }
        this.current = event.process;
        event.run();
        afterPromises(step);
      };
      afterPromises(step);
    });
  }

  #next(): WorldEvent | undefined {
    for (let event = this.#queue.pop(); event; event = this.#queue.pop()) {
      if (event.isCancelled || event.process.isDead) continue;
      this.now = event.time;
      if (event.process.pausedUntil <= event.time) return event;
      event.time = event.process.pausedUntil + this.random.between(0, 20);
      this.#insert(event);
    }
    return undefined;
  }

  #insert(event: WorldEvent): void {
    this.#queue.splice(
      firstIndex(this.#queue, ({ time }) => time <= event.time),
      0,
      event,
    );
  }
}
