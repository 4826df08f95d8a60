import { Store } from '../../app/state/store.ts';
import { PARTIAL_NOTE } from '../notes.ts';
import type { LabReport } from '../report.ts';

export interface Result {
  id: string;
  report: LabReport;
  /** The file that it was loaded from. Undefined for the run made in this tab. */
  file: string | undefined;
}

/** The last run of this tab, and the exports that it is compared with. */
export class Library {
  readonly results = new Store<readonly Result[]>([]);
  readonly viewedId = new Store<string | undefined>(undefined);
  /** What the user called this device, for its later runs too. */
  #ownName: string | undefined;

  /** A partial run is listed after a complete one, which stays in view. */
  setOwn(measured: LabReport): void {
    const name = this.#ownName ?? measured.environment.name;
    const results = this.results.get();
    const complete = isPartial(measured)
      ? results.filter(({ file, report }) => file === undefined && !isPartial(report))
      : [];
    const report = named(measured, complete.length > 0 ? `${name} (partial)` : name);
    const own = { id: crypto.randomUUID(), report, file: undefined };
    this.results.set([...complete, own, ...results.filter(({ file }) => file !== undefined)]);
    this.viewedId.set((complete[0] ?? own).id);
  }

  /** False if the run is here already. A name that is taken gets a number. */
  add(loaded: LabReport, file: string): boolean {
    const { name, date } = loaded.environment;
    const results = this.results.get();
    const others = results.map(({ report }) => report.environment);
    const isNamesake = (other: string): boolean => other === name || other.startsWith(`${name} (`);
    if (others.some((other) => other.date === date && isNamesake(other.name))) return false;
    const taken = new Set(others.map((other) => other.name));
    let free = name;
    for (let number = 2; taken.has(free); number++) free = `${name} (${number})`;
    this.results.set([...results, { id: crypto.randomUUID(), report: named(loaded, free), file }]);
    return true;
  }

  remove(id: string): void {
    this.results.set(this.results.get().filter((result) => result.id !== id));
  }

  rename({ id, file }: Result, name: string): void {
    if (file === undefined) this.#ownName = name;
    this.results.set(
      this.results
        .get()
        .map((it) => (it.id === id ? { ...it, report: named(it.report, name) } : it)),
    );
  }
}

function isPartial({ notes }: LabReport): boolean {
  return notes.includes(PARTIAL_NOTE);
}

function named(report: LabReport, name: string): LabReport {
  return { ...report, environment: { ...report.environment, name } };
}
