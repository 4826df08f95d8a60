import type { ObjectName } from '../../engine/format/index.ts';
import { connectOverHttp } from '../../engine/platform.ts';
import type { Provider } from '../../engine/providers/index.ts';
import { describeProvider, type ProviderConfig } from '../../engine/providers/index.ts';
import { at, sleep } from '../../engine/util/index.ts';
import { deletePacks, Leftovers } from './leftovers.ts';
import type { LabPlace } from './place.ts';

/** A provider may still store a pack whose last byte it had before the request was cancelled. */
const CANCELLED_PUT_MS = 1000;

/** One way to the providers, in the vault's order. */
export type Route = readonly { label: string; provider: Provider }[];

/** Every pack that the lab has tried to store, so that none is left behind. */
export class TestPacks {
  readonly #configs: readonly ProviderConfig[];
  readonly #names: Set<ObjectName>[];
  readonly #leftovers: Leftovers;
  readonly #unanswered = new Set<Promise<unknown>>();
  #hasCancelled = false;

  constructor({ providers, vaultId }: LabPlace) {
    this.#configs = providers;
    this.#leftovers = new Leftovers(vaultId);
    this.#names = providers.map(() => new Set());
  }

  /** `addresses` lead to the same providers, perhaps through an emulated link. */
  route(addresses = this.#configs): Route {
    return addresses.map((address, index) => {
      const provider = connectOverHttp(address);
      const put = provider.put.bind(provider);
      provider.put = (name, bytes, options) => {
        at(this.#names, index).add(name);
        this.#leftovers.add(name);
        const putting = put(name, bytes, options);
        const answered: Promise<unknown> = putting
          .catch(() => {
            this.#hasCancelled = true;
          })
          .then(() => this.#unanswered.delete(answered));
        this.#unanswered.add(answered);
        return putting;
      };
      return { label: describeProvider(at(this.#configs, index)), provider };
    });
  }

  /** Deletes all but `keep`. Returns a sentence for each provider that still holds something. */
  async deleteAll(keep: ReadonlySet<ObjectName> = new Set()): Promise<string[]> {
    await Promise.all(this.#unanswered);
    if (this.#hasCancelled) await sleep(CANCELLED_PUT_MS);
    this.#hasCancelled = false;
    const leftovers = this.#configs.map((config, index) => {
      const names = at(this.#names, index);
      const unwanted = [...names].filter((name) => !keep.has(name));
      return deletePacks(config, unwanted, (name) => {
        names.delete(name);
        if (!this.#names.some((it) => it.has(name))) this.#leftovers.forget(name);
      });
    });
    return (await Promise.all(leftovers)).flat();
  }
}
