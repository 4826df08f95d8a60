import * as v from 'valibot';
import type { Catalog } from './catalog/index.ts';

const PREFIX = 'device/';

/** JSON that a program keeps on this device only, sealed under the vault's key. Keys are not sealed. */
export class DeviceValues {
  readonly #catalog: Catalog;

  /** @internal */
  constructor({ catalog }: { catalog: Catalog }) {
    this.#catalog = catalog;
  }

  /** Those whose keys start with `prefix`. */
  async all(prefix: string): Promise<Map<string, unknown>> {
    const found = await this.#catalog.view.data.store.values(PREFIX + prefix, v.unknown());
    return new Map([...found].map(([key, value]) => [key.slice(PREFIX.length), value]));
  }

  /** All or nothing. */
  set(values: readonly (readonly [key: string, value: unknown])[]): Promise<void> {
    return this.#catalog.view.data.store.setValues(
      values.map(([key, value]) => [PREFIX + key, value]),
    );
  }

  remove(prefix: string): Promise<void> {
    return this.#catalog.view.data.store.removeValues([PREFIX + prefix]);
  }
}
