import { LRUCache } from 'lru-cache';
import { parseJson } from '../format/index.ts';
import { seal, unseal, type VaultKeys } from '../membership/index.ts';
import type { Cache } from '../platform.ts';
import type { CopyState, DamagedPack } from '../transfer/index.ts';
import { utf8 } from '../util/index.ts';

const SUBJECTS_KEPT = 1024;
const PREFIX = 'flaws/';

/** The copies of a stripe, a record or a link that were not sound when last looked at, by provider id. */
export type Flaws = Record<string, Exclude<CopyState, 'sound'>>;

/**
 * What this device has found wrong, by subject: a stripe's id, a `recordSubject` or a `linkSubject`.
 * It lies in the cache, so that it outlasts a restart, and a later repair need not download every
 * pack to find it again.
 */
export class Findings {
  /** Grows with every change. */
  revision = 0;
  readonly #cache: Cache;
  readonly #key: CryptoKey;
  readonly #onChange: () => void;
  readonly #recent = new LRUCache<string, Flaws>({ max: SUBJECTS_KEPT });
  /** The subjects that have flaws, once `reload` has read them. It saves a lookup for all others. */
  #flawed: Set<string> | undefined;
  #saving: Promise<unknown> = Promise.resolve();

  constructor(cache: Cache, keys: VaultKeys, onChange: () => void) {
    this.#onChange = onChange;
    this.#key = keys.cache;
    this.#cache = cache;
  }

  async of(subject: string): Promise<Flaws> {
    if (this.#flawed?.has(subject) === false) return {};
    const flaws = this.#recent.get(subject) ?? (await this.read(subject));
    this.#recent.set(subject, flaws);
    return flaws;
  }

  /** As `of`, with what other tabs or processes have saved since. */
  async read(subject: string): Promise<Flaws> {
    const key = PREFIX + subject;
    const [sealed] = await this.#cache.read([key]);
    const plain = sealed && (await unseal(this.#key, utf8(key), sealed));
    return plain ? (parseJson(plain) as Flaws) : {};
  }

  /** Takes in all that other tabs or processes have saved. */
  async reload(): Promise<void> {
    const { revision } = this;
    const entries = await this.#cache.scan(PREFIX);
    const [before, now] = [this.#flawed, entries.map(([key]) => key.slice(PREFIX.length))];
    // The scan may have missed a finding that was saved meanwhile.
    this.#flawed = revision === this.revision ? new Set(now) : undefined;
    this.#recent.clear();
    if (before && (before.size !== now.length || !now.every((it) => before.has(it)))) {
      this.#changed();
    }
  }

  async save(subject: string, flaws: Flaws): Promise<void> {
    const [held, stored] = [await this.of(subject), await this.read(subject)];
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
    const known = await this.of(subject);
    if (areEqual(known, changed(known))) return;
    await this.save(subject, changed(await this.read(subject)));
  }
}

export function recordSubject(hash: string): string {
  return `record-${hash}`;
}

export function linkSubject(id: string): string {
  return `link-${id}`;
}

function areEqual(one: Flaws, other: Flaws): boolean {
  return Object.keys({ ...one, ...other }).every((id) => one[id] === other[id]);
}
