import { messageOf, StrewError } from '../../engine/errors.ts';
import { isPackName, type ObjectName } from '../../engine/format/index.ts';
import { connectOverHttp } from '../../engine/platform.ts';
import {
  describeProvider,
  type ProviderConfig,
  TrackedProvider,
} from '../../engine/providers/index.ts';
import { forEachAhead } from '../../engine/util/index.ts';

const DELETES_AT_ONCE = 4;
const STALL_MS = 5000;
/** Runs share this Web Lock, so that no other tab deletes the packs that they are using. */
export const RUN_LOCK = 'strew-lab';

/** The test packs that a vault's providers may hold. The list outlasts a tab that is closed. */
export class Leftovers {
  readonly #prefix: string;

  constructor(vaultId: string) {
    this.#prefix = `strew-lab ${vaultId} `;
  }

  get names(): ObjectName[] {
    const keys = withStorage(Object.keys) ?? [];
    const own = keys.filter((key) => key.startsWith(this.#prefix));
    return own.map((key) => key.slice(this.#prefix.length) as ObjectName).filter(isPackName);
  }

  add(name: ObjectName): void {
    withStorage((storage) => storage.setItem(this.#prefix + name, ''));
  }

  forget(name: ObjectName): void {
    withStorage((storage) => storage.removeItem(this.#prefix + name));
  }

  /** From every provider, as their order may have changed since. */
  remove(providers: readonly ProviderConfig[]): Promise<void> {
    return navigator.locks.request(RUN_LOCK, { ifAvailable: true }, async (lock) => {
      if (!lock) throw new StrewError('invalid', 'The lab is running in another tab.');
      const { names } = this;
      const faults = await Promise.all(providers.map((it) => deletePacks(it, names, () => {})));
      if (faults.flat().length > 0) throw new Error(faults.flat().join(' '));
      for (const name of names) this.forget(name);
    });
  }
}

/** Gives a sentence if the provider may still hold some. */
export async function deletePacks(
  config: ProviderConfig,
  names: readonly ObjectName[],
  onDeleted: (name: ObjectName) => void,
): Promise<string[]> {
  const options = { signal: new AbortController().signal, stallMs: STALL_MS };
  const provider = new TrackedProvider(connectOverHttp(config), describeProvider(config), options);
  try {
    await forEachAhead(names, DELETES_AT_ONCE, undefined, async (name) => {
      await provider.delete(name);
      onDeleted(name);
    });
    return [];
  } catch (error) {
    return [`${provider.label} may still hold some random test data: ${messageOf(error)}.`];
  }
}

/** Storage may be full or blocked. Packs that are then left behind wait for `gc`. */
function withStorage<Result>(task: (storage: Storage) => Result): Result | undefined {
  try {
    return task(localStorage);
  } catch {
    return undefined;
  }
}
