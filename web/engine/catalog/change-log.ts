import { type ChangeRow, KEYS, type Keyed, sourceOf } from './rows.ts';
import { View } from './view.ts';

/** The changes that history reaches back to, each with those that its writer had seen. */
export class ChangeLog {
  /** By hash. Each comes after all that it builds on. */
  readonly changes: ReadonlyMap<string, ChangeRow>;
  readonly #view: View;

  static async read(view: View): Promise<ChangeLog> {
    const changes = new Map<string, ChangeRow>();
    for await (const rows of view.batches<ChangeRow>(KEYS.changes, 'once'))
      for (const row of rows) changes.set(row.hash, row);
    return new ChangeLog(view, changes);
  }

  private constructor(view: View, changes: ReadonlyMap<string, ChangeRow>) {
    this.#view = view;
    this.changes = changes;
  }

  /** Adds these changes, and all that they build on, to `found`. Gives those that it has added. */
  addAncestry(hashes: Iterable<string>, found: Set<string>): string[] {
    const added: string[] = [];
    const waiting = [...hashes];
    for (let hash = waiting.pop(); hash !== undefined; hash = waiting.pop()) {
      const change = this.changes.get(hash);
      if (!change || found.has(hash)) continue;
      found.add(hash);
      added.push(hash);
      for (const parent of change.parents) waiting.push(parent);
    }
    return added;
  }

  /** These changes, and all that they build on. No later writer can add to it. */
  ancestryOf(hashes: Iterable<string>): Set<string> {
    return new Set(this.addAncestry(hashes, new Set()));
  }

  /**
   * Whether a fact is of these changes, or from before the log. Cancellations from before the log
   * have been dropped with their rows, so one that claims to be is not believed.
   */
  isAmong(changes: ReadonlySet<string>, fact: Keyed): boolean {
    const source = sourceOf(fact);
    if (source !== undefined && this.changes.has(source)) return changes.has(source);
    return fact.row !== undefined;
  }

  /** The catalog as it was when just these changes had been made. */
  viewOf(changes: ReadonlySet<string>): View {
    const includes = (fact: Keyed): boolean => this.isAmong(changes, fact);
    return new View(this.#view.data, { ...this.#view, includes });
  }
}
