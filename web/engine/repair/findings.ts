import { LRUCache } from 'lru-cache';
import type { Catalog } from '../catalog/index.ts';
import { isUnreadable } from '../errors.ts';
import { parseJson } from '../format/index.ts';
import { seal, unseal, type VaultKeys } from '../membership/index.ts';
import type { Cache } from '../platform.ts';
import type { CopyState, DamagedPack } from '../transfer/index.ts';
import { utf8 } from '../util/index.ts';
import {
  noFindings,
  readFindings,
  type SharedFindings,
  type VerifyRecord,
} from './shared-findings.ts';

const SUBJECTS_KEPT = 1024;
const PREFIX = 'flaws/';
const MEMORY = 'checks';
const RECORD = 'record-';

/** The copies of a stripe, a record or a link that were not sound when last looked at, by provider id. */
export type Flaws = Record<string, Exclude<CopyState, 'sound'>>;

/** What this device remembers of its own verifies and repairs. */
export interface CheckMemory {
  /** `over` is the id of the catalog's last verify at the time. */
  last?: { verify: VerifyRecord; over: string | undefined; isShared: boolean; repaired?: number };
  fullTime?: number;
  /** The names of the catalog's values of damage that this device has checked for itself. */
  checked?: string[];
  /** See `recheckRepaired`. */
  recheckedAfter?: string;
}

/**
 * What has been found wrong, by subject: a stripe's id, a `recordSubject` or a `linkSubject`.
 * This device's own findings lie in the cache, so that they outlast a restart. Those in the catalog
 * are hints: they add to what `of` gives, and never take away from it or enter the cache.
 */
export class Findings {
  /** Grows with every change. */
  revision = 0;
  readonly #cache: Cache;
  readonly #key: VaultKeys['cache'];
  readonly #catalog: Catalog;
  readonly #onChange: () => void;
  readonly #recent = new LRUCache<string, Flaws>({ max: SUBJECTS_KEPT });
  /** The subjects that have flaws, once `reload` has read them. It saves a lookup for all others. */
  #flawed: Set<string> | undefined;
  #saving: Promise<unknown> = Promise.resolve();
  /** Undefined when they must be read again. */
  #hints: Promise<SharedFindings> | undefined;
  #hinted = '[]';
  #areHintsUnreadable = false;

  constructor(cache: Cache, keys: VaultKeys, catalog: Catalog, onChange: () => void) {
    this.#onChange = onChange;
    this.#key = keys.cache;
    this.#cache = cache;
    this.#catalog = catalog;
    catalog.changes.listen(({ values }) => {
      if (values) this.#hints = undefined;
    });
    catalog.synced.listen(() => {
      if (this.#areHintsUnreadable) this.#hints = undefined;
    });
  }

  /** This device's own findings, and the damage that others report. */
  async of(subject: string): Promise<Flaws> {
    const hinted: Flaws = {};
    for (const [id, damage] of (await this.hints()).damage) {
      if (damage.has(subject)) hinted[id] = 'damaged';
    }
    return { ...hinted, ...(await this.#own(subject)) };
  }

  /** The catalog's findings, less the damage that this device has checked for itself. */
  hints(): Promise<SharedFindings> {
    this.#hints ??= this.#readHints();
    return this.#hints;
  }

  async #readHints(): Promise<SharedFindings> {
    this.#areHintsUnreadable = false;
    try {
      const { checked } = await this.memory();
      const hints = await this.#catalog.read((view) => readFindings(view, checked));
      const [before, now] = [this.#hinted, JSON.stringify([...hints.damage])];
      this.#hinted = now;
      if (before !== now) this.#changed();
      return hints;
    } catch (error) {
      this.#areHintsUnreadable = true;
      if (isUnreadable(error)) return noFindings();
      throw error;
    }
  }

  async memory(): Promise<CheckMemory> {
    return (await this.#load(MEMORY)) ?? {};
  }

  async remember(change: CheckMemory): Promise<void> {
    const before = await this.memory();
    const text = JSON.stringify({ ...before, ...change });
    if (text !== JSON.stringify(before)) {
      await this.#cache.write([[MEMORY, await seal(this.#key, utf8(MEMORY), utf8(text))]]);
      this.#onChange();
    }
    this.#hints = undefined;
    await this.hints();
  }

  /** False if `reload` has shown that this device has no findings. */
  get mayHaveOwn(): boolean {
    return this.#flawed?.size !== 0;
  }

  /** The subjects of this device's own findings. */
  async subjects(): Promise<string[]> {
    return (await this.#cache.scan(PREFIX)).map(([key]) => key.slice(PREFIX.length));
  }

  async #own(subject: string): Promise<Flaws> {
    if (this.#flawed?.has(subject) === false) return {};
    const flaws = this.#recent.get(subject) ?? (await this.read(subject));
    this.#recent.set(subject, flaws);
    return flaws;
  }

  /** This device's own findings alone, with what other tabs or processes have saved since. */
  async read(subject: string): Promise<Flaws> {
    return (await this.#load<Flaws>(PREFIX + subject)) ?? {};
  }

  async #load<Value>(key: string): Promise<Value | undefined> {
    const [sealed] = await this.#cache.read([key]);
    const plain = sealed && (await unseal(this.#key, utf8(key), sealed));
    return plain ? (parseJson(plain) as Value) : undefined;
  }

  /** Takes in all that other tabs or processes have saved. */
  async reload(): Promise<void> {
    const { revision } = this;
    const now = await this.subjects();
    const before = this.#flawed;
    // The scan may have missed a finding that was saved meanwhile.
    this.#flawed = revision === this.revision ? new Set(now) : undefined;
    this.#recent.clear();
    this.#hints = undefined;
    if (before && (before.size !== now.length || !now.every((it) => before.has(it)))) {
      this.#changed();
    }
  }

  async save(subject: string, flaws: Flaws): Promise<void> {
    const [held, stored] = [await this.#own(subject), await this.read(subject)];
    const isEmpty = Object.keys(flaws).length === 0;
    const key = PREFIX + subject;
    if (!areEqual(stored, flaws)) {
      const sealed = await seal(this.#key, utf8(key), utf8(JSON.stringify(flaws)));
      await (isEmpty ? this.#cache.remove([key]) : this.#cache.write([[key, sealed]]));
    }
    this.#recent.set(subject, flaws);
    this.#flawed?.[isEmpty ? 'delete' : 'add'](subject);
    if (!areEqual(held, flaws)) this.#changed();
  }

  #changed(): void {
    this.revision += 1;
    this.#onChange();
  }

  /** For damage that a download meets. The download neither waits for the cache nor fails with it. */
  reportDamage({ stripe, provider }: DamagedPack): void {
    this.#saving = this.#saving.then(() =>
      Promise.allSettled([this.update(stripe, (flaws) => (flaws[provider] = 'damaged'))]),
    );
  }

  /** Resolves once all that `reportDamage` was told is saved. */
  async settled(): Promise<void> {
    await this.#saving;
  }

  /** `change` edits a copy of the subject's flaws. It may be called twice. */
  async update(subject: string, change: (flaws: Flaws) => unknown): Promise<void> {
    const changed = (before: Flaws): Flaws => {
      const flaws = { ...before };
      change(flaws);
      return flaws;
    };
    const known = await this.#own(subject);
    if (areEqual(known, changed(known))) return;
    await this.save(subject, changed(await this.read(subject)));
  }
}

/** All the catalog's findings. Where it cannot be read there are none, since they are only hints. */
export function readOrNone(catalog: Catalog): Promise<SharedFindings> {
  return catalog
    .read((view) => readFindings(view))
    .catch((error) => (isUnreadable(error) ? noFindings() : Promise.reject(error)));
}

export function recordSubject(hash: string): string {
  return RECORD + hash;
}

export function isRecordSubject(subject: string): boolean {
  return subject.startsWith(RECORD);
}

export function linkSubject(id: string): string {
  return `link-${id}`;
}

function areEqual(one: Flaws, other: Flaws): boolean {
  return Object.keys({ ...one, ...other }).every((id) => one[id] === other[id]);
}
