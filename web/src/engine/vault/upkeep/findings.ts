import { LRUCache } from 'lru-cache';
import { parseJson } from '../../format/fields.ts';
import type { Cache } from '../../platform.ts';
import type { CopyState } from '../../transfer/pack-copies.ts';
import { utf8 } from '../../util/bytes.ts';
import { seal, unseal, type VaultKeys } from '../keys.ts';

const STRIPES_KEPT = 1024;

/** A stripe's copies that were not sound when last looked at, by provider id. */
export type Flaws = Record<string, Exclude<CopyState, 'sound'>>;

/**
 * What this device has found wrong with packs. It lies in the cache, so that a vault full of damage
 * takes no memory, and a later repair need not download every pack to find it again.
 */
export class Findings {
  /** Grows with every change. */
  revision = 0;
  readonly #cache: Cache;
  readonly #key: CryptoKey;
  readonly #recent = new LRUCache<string, Flaws>({ max: STRIPES_KEPT });

  constructor(cache: Cache, keys: VaultKeys) {
    this.#key = keys.cache;
    this.#cache = cache;
  }

  async of(stripeId: string): Promise<Flaws> {
    const flaws = this.#recent.get(stripeId) ?? (await this.read(stripeId));
    this.#recent.set(stripeId, flaws);
    return flaws;
  }

  /** As `of`, with what other tabs or processes have noted since. */
  async read(stripeId: string): Promise<Flaws> {
    const [entry] = await this.#cache.scan(keyOf(stripeId));
    const plain = entry && (await unseal(this.#key, utf8(entry[0]), entry[1]));
    return plain ? (parseJson(plain) as Flaws) : {};
  }

  async note(stripeId: string, flaws: Flaws): Promise<void> {
    const isKnown = JSON.stringify(await this.read(stripeId)) === JSON.stringify(flaws);
    this.#recent.set(stripeId, flaws);
    if (isKnown) return;
    const key = keyOf(stripeId);
    if (Object.keys(flaws).length === 0) await this.#cache.remove([key]);
    else
      await this.#cache.write([
        [key, await seal(this.#key, utf8(key), utf8(JSON.stringify(flaws)))],
      ]);
    this.revision += 1;
  }
}

function keyOf(stripeId: string): string {
  return `flaws/${stripeId}`;
}
