import { KIB } from '../../util/bytes.ts';
import { type Changes, noChanges } from './record.ts';

/** Some four thousand files: few requests, and still a short task for a page's thread. */
const FULL_CHARACTERS = 512 * KIB;

type ListName = 'stripes' | 'files' | 'folders' | 'removals';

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

  add<List extends ListName>(list: List, change: Changes[List][number]): void {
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
