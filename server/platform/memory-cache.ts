import type { Cache } from '../../web/engine/platform.ts';
import type { Bytes } from '../../web/engine/util/index.ts';

/** A cache that lasts as long as the vault is open. */
export class MemoryCache implements Cache {
  readonly #entries = new Map<string, Bytes>();

  async write(entries: readonly (readonly [string, Bytes])[]): Promise<void> {
    for (const [key, value] of entries) this.#entries.set(key, value);
  }

  async read(keys: readonly string[]): Promise<(Bytes | undefined)[]> {
    return keys.map((key) => this.#entries.get(key));
  }

  async scan(prefix: string): Promise<[string, Bytes][]> {
    return [...this.#entries].filter(([key]) => key.startsWith(prefix));
  }

  async remove(prefixes: readonly string[]): Promise<void> {
    for (const key of this.#entries.keys()) {
      if (prefixes.some((prefix) => key.startsWith(prefix))) this.#entries.delete(key);
    }
  }

  async close(): Promise<void> {
    this.#entries.clear();
  }
}
