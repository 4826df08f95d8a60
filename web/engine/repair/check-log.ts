import type { Catalog } from '../catalog/index.ts';
import { getOrAdd } from '../util/index.ts';
import {
  type Findings,
  type Flaws,
  isRecordSubject,
  readOrNone,
  recordSubject,
} from './findings.ts';
import { Damage, type DamageMap, type SharedFindings } from './shared-findings.ts';

/** What was found of the records at one provider that answered. */
export interface RecordDamage {
  id: string | undefined;
  hashes: readonly string[];
}

/**
 * One verify or repair: the shared findings that it began with, and the damage that it leaves in
 * their place. A subject that it never notes is one that the vault no longer needs.
 */
export class CheckLog {
  readonly seen: SharedFindings;
  /** By subject, since a repair may note one again once it has put it right. */
  readonly #noted = new Map<string, { damaged: string[]; unchecked: string[] }>();

  static async begin(catalog: Catalog): Promise<CheckLog> {
    return new CheckLog(await readOrNone(catalog));
  }

  private constructor(seen: SharedFindings) {
    this.seen = seen;
  }

  /** The ids of the providers whose copy of the subject is said to be damaged. */
  suspects(subject: string): string[] {
    return [...this.seen.damage].flatMap(([id, damage]) => (damage.has(subject) ? id : []));
  }

  get suspectsRecords(): boolean {
    return [...this.seen.damage.values()].some(({ subjects }) =>
      [...subjects].some(isRecordSubject),
    );
  }

  /** `flaws` are this device's own. A suspect that `isUnchecked` stays one. */
  note(subject: string, flaws: Flaws, isUnchecked: (provider: string) => boolean): void {
    const damaged = Object.keys(flaws).filter((id) => flaws[id] === 'damaged');
    const unchecked = this.suspects(subject).filter(isUnchecked);
    if (damaged.length + unchecked.length === 0) this.#noted.delete(subject);
    else this.#noted.set(subject, { damaged, unchecked });
  }

  /** `checks` must have read every copy, if `suspectsRecords`. */
  noteRecords(checks: readonly RecordDamage[], members: readonly string[]): void {
    const suspected = [...this.seen.damage.values()].flatMap(({ subjects }) =>
      [...subjects].filter(isRecordSubject),
    );
    const found = new Map<string, Flaws>(suspected.map((subject) => [subject, {}]));
    for (const { id, hashes } of checks) {
      if (id === undefined) continue;
      for (const hash of hashes)
        getOrAdd(found, recordSubject(hash), (): Flaws => ({}))[id] = 'damaged';
    }
    const isUnchecked = (id: string): boolean =>
      members.includes(id) && checks.every((check) => check.id !== id);
    for (const [subject, flaws] of found) this.note(subject, flaws, isUnchecked);
  }

  /** What other devices should know. */
  get damage(): DamageMap {
    const damage = new Map<string, Damage>();
    for (const [subject, { damaged, unchecked }] of this.#noted) {
      for (const id of [...damaged, ...unchecked]) {
        getOrAdd(damage, id, () => new Damage()).add(subject);
      }
    }
    return damage;
  }

  /** From now on this device goes by what it found itself, wherever it has checked every suspect. */
  async supersedeHints(findings: Findings): Promise<void> {
    const open = new Set([...this.#noted.values()].flatMap(({ unchecked }) => unchecked));
    const { checked: before = [] } = await findings.memory();
    const checked = [...this.seen.names].flatMap(([id, names]) =>
      open.has(id) ? names.filter((name) => before.includes(name)) : names,
    );
    await findings.remember({ checked });
  }
}
