import { KIB } from '../util/index.ts';
import { type Changes, type Lists, noChanges } from './changes.ts';

/** Some four thousand files: few requests, and still a short task for a page's thread. */
const FULL_CHARACTERS = 640 * KIB;

/** Gathers changes until they are worth a record. */
export class Batch {
  #changes = noChanges();
  #characters = 0;

  get isEmpty(): boolean {
    return this.#characters === 0;
  }

  get isFull(): boolean {
    return this.#characters >= FULL_CHARACTERS;
  }

  add<List extends keyof Lists>(list: List, change: Lists[List][number]): void {
    (this.#changes[list] as unknown[]).push(change);
    this.#characters += JSON.stringify(change).length;
  }

  take(): Changes {
    const changes = this.#changes;
    this.#changes = noChanges();
    this.#characters = 0;
    return changes;
  }
}
