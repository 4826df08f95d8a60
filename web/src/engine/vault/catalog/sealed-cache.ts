import { StrewError } from '../../errors.ts';
import { parseJson } from '../../format/fields.ts';
import type { Cache } from '../../platform.ts';
import { type Bytes, utf8 } from '../../util/bytes.ts';
import { seal, unseal, type VaultKeys } from '../keys.ts';

/** JSON values in a cache that does not show them to someone without the vault key. */
export class SealedCache {
  readonly raw: Cache;
  readonly #keys: VaultKeys;

  constructor(raw: Cache, keys: VaultKeys) {
    this.raw = raw;
    this.#keys = keys;
  }

  /** An entry for `raw.write`. */
  async entry(key: string, value: unknown): Promise<[string, Bytes]> {
    return [key, await seal(this.#keys.cache, utf8(key), utf8(JSON.stringify(value)))];
  }

  async values<Value>(prefix: string): Promise<Value[]> {
    return Promise.all(
      (await this.raw.scan(prefix)).map(async ([key, sealed]) => {
        const plain = await unseal(this.#keys.cache, utf8(key), sealed);
        if (plain) return parseJson(plain) as Value;
        throw new StrewError(
          'damaged',
          'This device’s cache of the catalog is damaged. Delete it (the cache folder, or the ' +
            'site’s data); the providers hold everything.',
        );
      }),
    );
  }
}
