import { Budget } from '../../web/engine/util/budget.ts';

/** Lets a few tasks run together, or one alone, in the order in which they came. */
export class Gate {
  readonly #width: number;
  readonly #budget: Budget;

  constructor(width: number) {
    this.#width = width;
    this.#budget = new Budget(width);
  }

  together<T>(task: () => Promise<T>): Promise<T> {
    return this.#budget.run(1, undefined, task);
  }

  alone<T>(task: () => Promise<T>): Promise<T> {
    return this.#budget.run(this.#width, undefined, task);
  }
}
