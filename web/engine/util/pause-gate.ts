import { type AbortScope, abortScope, onAbort } from './abort.ts';
import { Wakeup } from './async.ts';

/** Lets a user pause a task that can be stopped, and started again where it was. */
export class PauseGate {
  #isPaused = false;
  #running: AbortScope | undefined;
  readonly #changed = new Wakeup();

  get isPaused(): boolean {
    return this.#isPaused;
  }

  pause(): void {
    this.#isPaused = true;
    this.#running?.abort();
  }

  resume(): void {
    this.#isPaused = false;
    this.#changed.wake();
  }

  /** Runs `task` again after each pause, until it has run to its end. */
  async run(signal: AbortSignal, task: (stop: AbortSignal) => Promise<void>): Promise<void> {
    for (;;) {
      const unlink = onAbort(signal, () => this.#changed.wake());
      while (this.#isPaused && !signal.aborted) await this.#changed.wait();
      unlink();
      signal.throwIfAborted();
      const scope = abortScope(signal);
      this.#running = scope;
      try {
        return await task(scope.signal);
      } catch (error) {
        if (!scope.signal.aborted || error !== scope.signal.reason) throw error;
      } finally {
        scope.abort();
      }
    }
  }
}
