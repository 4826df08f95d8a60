import { Budget } from '../../../web/engine/util/index.ts';

/** Lets up to `width` shared tasks run at once, or one exclusive task, in order of arrival. */
export class ReadWriteLock {
  readonly #width: number;
  readonly #budget: Budget;

  constructor(width: number) {
    this.#width = width;
    this.#budget = new Budget(width);
  }

  shared<T>(task: () => Promise<T>): Promise<T> {
    return this.#budget.run(1, undefined, task);
  }

  exclusive<T>(task: () => Promise<T>): Promise<T> {
    return this.#budget.run(this.#width, undefined, task);
  }
}
