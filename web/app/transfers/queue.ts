export type TurnState = 'waiting' | 'running' | 'paused';

/** One transfer's place in a queue. */
export class Turn {
  #state: TurnState = 'waiting';
  readonly #changed = new EventTarget();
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
    this.#changed.dispatchEvent(new Event('change'));
    this.#onChange();
  }

  async untilRunning(signal: AbortSignal): Promise<void> {
    while (this.#state !== 'running' && !signal.aborted) {
      await new Promise((resolve) => {
        this.#changed.addEventListener('change', resolve, { once: true });
        signal.addEventListener('abort', resolve, { once: true });
      });
    }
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
    this.#startWaiting();
  }

  leave(turn: Turn): void {
    this.#turns.delete(turn);
    this.#startWaiting();
  }

  setPaused(turn: Turn, isPaused: boolean): void {
    if (!this.#turns.has(turn) || isPaused === (turn.state === 'paused')) return;
    turn.become(isPaused ? 'paused' : 'waiting');
    this.#startWaiting();
  }

  #startWaiting(): void {
    const turns = [...this.#turns];
    const free = this.#mostRunning - turns.filter(({ state }) => state === 'running').length;
    const waiting = turns.filter(({ state }) => state === 'waiting');
    for (const turn of waiting.slice(0, free)) turn.become('running');
  }
}
