import { messageOf } from '../../engine/errors.ts';
import type { ObjectName } from '../../engine/format/index.ts';
import { connectOverHttp } from '../../engine/platform.ts';
import type { Provider } from '../../engine/providers/index.ts';
import {
  describeProvider,
  type ProviderConfig,
  TrackedProvider,
} from '../../engine/providers/index.ts';
import { at, forEachAhead, sleep } from '../../engine/util/index.ts';

const DELETES_AT_ONCE = 4;
/** A provider may still store a pack whose last byte it had before the request was cancelled. */
const CANCELLED_PUT_MS = 1000;
const SWEEP_STALL_MS = 5000;

/** One way to the providers, in the vault's order. */
export type Route = readonly { label: string; provider: Provider }[];

/** Every pack that the lab has tried to store, so that none is left behind. */
export class TestPacks {
  readonly #configs: readonly ProviderConfig[];
  readonly #names: Set<ObjectName>[];
  readonly #unanswered = new Set<Promise<unknown>>();
  #hasCancelled = false;

  constructor(configs: readonly ProviderConfig[]) {
    this.#configs = configs;
    this.#names = configs.map(() => new Set());
  }

  /** `addresses` lead to the same providers, perhaps through an emulated link. */
  route(addresses = this.#configs): Route {
    return addresses.map((address, index) => {
      const provider = connectOverHttp(address);
      const put = provider.put.bind(provider);
      provider.put = (name, bytes, options) => {
        at(this.#names, index).add(name);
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
    const { signal } = new AbortController();
    const leftovers = this.#configs.map(async (config, index) => {
      const options = { signal, stallMs: SWEEP_STALL_MS };
      const tracked = new TrackedProvider(
        connectOverHttp(config),
        describeProvider(config),
        options,
      );
      const names = at(this.#names, index);
      const unwanted = [...names].filter((name) => !keep.has(name));
      try {
        await forEachAhead(unwanted, DELETES_AT_ONCE, undefined, async (name) => {
          await tracked.delete(name);
          names.delete(name);
        });
        return [];
      } catch (error) {
        return [`${tracked.label} may still hold some random test data: ${messageOf(error)}.`];
      }
    });
    return (await Promise.all(leftovers)).flat();
  }
}
