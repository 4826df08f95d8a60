import { onAbort } from '../../engine/util/abort.ts';
import { Wakeup } from '../../engine/util/async.ts';

export type TurnState = 'waiting' | 'running' | 'paused';

/** One transfer's place in a queue. */
export class Turn {
  #state: TurnState = 'waiting';
  readonly #changed = new Wakeup();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get state(): TurnState {
    return this.#state;
  }

  /** Only its queue calls this. */
  become(state: TurnState): void {
    if (state === this.#state) return;
    this.#state = state;
    this.#changed.wake();
    this.#onChange();
  }

  async untilRunning(signal: AbortSignal): Promise<void> {
    const unlink = onAbort(signal, () => this.#changed.wake());
    while (this.#state !== 'running' && !signal.aborted) await this.#changed.wait();
    unlink();
    signal.throwIfAborted();
  }
}

/** Lets a few run, in the order that they came in. One that is paused makes way, and keeps its place. */
export class Queue {
  readonly #mostRunning: number;
  readonly #turns = new Set<Turn>();

  constructor(mostRunning: number) {
    this.#mostRunning = mostRunning;
  }

  join(turn: Turn): void {
    this.#turns.add(turn);
    this.#deal();
  }

  leave(turn: Turn): void {
    this.#turns.delete(turn);
    this.#deal();
  }

  setPaused(turn: Turn, isPaused: boolean): void {
    if (!this.#turns.has(turn) || isPaused === (turn.state === 'paused')) return;
    turn.become(isPaused ? 'paused' : 'waiting');
    this.#deal();
  }

  #deal(): void {
    const turns = [...this.#turns];
    const free = this.#mostRunning - turns.filter(({ state }) => state === 'running').length;
    const waiting = turns.filter(({ state }) => state === 'waiting');
    for (const turn of waiting.slice(0, free)) turn.become('running');
  }
}
