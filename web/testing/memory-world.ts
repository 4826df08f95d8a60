import { onTestFinished } from 'vitest';
import { MemoryCache } from '../../server/platform/memory-cache.ts';
import { formatOf } from '../engine/catalog/record.ts';
import { ProviderError } from '../engine/errors.ts';
import { decodePackHead } from '../engine/format/pack.ts';
import { createVault, openVault } from '../engine/index.ts';
import { sleep } from '../engine/util/async.ts';
import { testCore } from './core.ts';
import { withEvenStripes } from './even-stripes.ts';
import { quickWorker } from './quick-worker.ts';
import { startVirtualTime } from './virtual-time.ts';

const ENGINE = { createVault, openVault };

export function configOf(name: string) {
  return { type: 'folder', path: `/${name}`, name };
}

/**
 * Providers in memory, in virtual time, for tests that need hundreds of states. It refuses to break
 * rule 7.
 */
export class MemoryWorld {
  /** By default, the time that a test skips has really passed. */
  uptimeMs = (): number => Date.now();
  /** The names of providers that do not answer. */
  down = new Set<string>();
  /** The names of providers whose listings come after all the others'. */
  slow = new Set<string>();
  /** Runs before each put or delete takes effect. It may wait, or throw. */
  beforeChange = async (_provider: string, _verb: string, _name: string) => {};
  /** Where strangers read each provider's links, below its name. Without it, none serves any. */
  publicOrigin: string | undefined;
  #objects = new Map<string, Map<string, Uint8Array>>();
  /** By provider and stripe: the index of the pack that it has ever been sent. */
  #sent = new Map<string, number>();

  /** What a crash at this moment would leave. */
  copy(): MemoryWorld {
    const world = new MemoryWorld();
    world.down = new Set(this.down);
    world.#objects = new Map([...this.#objects].map(([name, held]) => [name, new Map(held)]));
    world.#sent = new Map(this.#sent);
    return world;
  }

  /** Puts these providers back as `backup` has them. */
  restore(backup: MemoryWorld, providers: string[]): void {
    for (const name of providers) this.#objects.set(name, new Map(backup.objectsAt(name)));
  }

  objectsAt(provider: string) {
    if (!this.#objects.has(provider)) this.#objects.set(provider, new Map());
    return this.#objects.get(provider);
  }

  names(provider: string, kind: string): string[] {
    return [...this.objectsAt(provider).keys()].filter((name) => name.startsWith(kind)).sort();
  }

  /** Takes one stripe's packs away from some providers. Gives a function that puts them back. */
  hidePacks(stripe: string, providers: string[]): () => void {
    const hidden = providers.flatMap((provider) => {
      const held = this.objectsAt(provider);
      return this.names(provider, 'packs')
        .map((name) => ({ held, name, bytes: held.get(name) }))
        .filter(({ bytes }) => decodePackHead(bytes).stripeId === stripe);
    });
    for (const { held, name } of hidden) held.delete(name);
    return () => {
      for (const { held, name, bytes } of hidden) held.set(name, bytes);
    };
  }

  create(file, options = {}) {
    return this.#enter('createVault', file, options);
  }

  /** As a new device, unless it is given a `cache`. With `engine`, as that release would. */
  open(file, options = {}) {
    return this.#enter('openVault', file, options);
  }

  async #enter(name: string, file, { engine = ENGINE, cache = new MemoryCache(), ...options }) {
    const core = await testCore();
    startVirtualTime();
    const platform = {
      core,
      workerCount: 2,
      uptimeMs: () => this.uptimeMs(),
      startWorker: () => quickWorker(core),
      openCache: async () => cache,
      connect: ({ name }) => this.#connect(name),
    };
    const vault = await engine[name](platform, file, withEvenStripes(options));
    onTestFinished(() => vault.close());
    return vault;
  }

  #connect(provider: string) {
    const objects = () => {
      if (this.down.has(provider)) throw new ProviderError('permanent', 'not reachable');
      return this.objectsAt(provider);
    };
    return {
      put: async (name, bytes) => {
        objects();
        await this.beforeChange(provider, 'put', name);
        if (name.startsWith('packs/')) this.#noteSent(provider, decodePackHead(bytes));
        objects().set(name, bytes.slice());
      },
      async get(name, { offset, length }) {
        const bytes = objects().get(name);
        if (!bytes) throw new ProviderError('absent', 'no such object');
        return bytes.slice(offset, offset + length);
      },
      list: async (kind) => {
        objects();
        if (this.slow.has(provider)) await sleep(10);
        return { names: this.names(provider, kind), more: false };
      },
      publicAddress: this.publicOrigin && (async () => `${this.publicOrigin}/${provider}`),
      delete: async (name) => {
        objects();
        await this.beforeChange(provider, 'delete', name);
        objects().delete(name);
      },
    };
  }

  #noteSent(provider: string, { stripeId, index }): void {
    const key = `${provider} ${stripeId}`;
    if ((this.#sent.get(key) ?? index) !== index) {
      throw new Error(`${provider} was sent a second pack of one stripe.`);
    }
    this.#sent.set(key, index);
  }
}

/** It outlasts the vault that has it open. */
export function lastingCache(entries = []): MemoryCache {
  const cache = Object.assign(new MemoryCache(), { close: async () => {} });
  void cache.write(entries);
  return cache;
}

/** The formats of the records and segments at these providers. */
export function formatsIn(world: MemoryWorld, providers: string[]): number[] {
  const formats = providers.flatMap((provider) =>
    world.names(provider, 'records').map((name) => formatOf(world.objectsAt(provider).get(name))),
  );
  return [...new Set(formats)].sort();
}

/** The state before each request of `task` that changes a provider, and then the final one. */
export async function statesDuring<Extra>(
  world: MemoryWorld,
  task: () => Promise<unknown>,
  extra: () => Extra = () => undefined,
): Promise<{ world: MemoryWorld; extra: Extra }[]> {
  const states = [];
  const take = () => void states.push({ world: world.copy(), extra: extra() });
  let turn = Promise.resolve();
  // One at a time, or requests that start together would all see the same state.
  world.beforeChange = () => {
    turn = turn.then(() => new Promise((resolve) => setImmediate(resolve))).then(take);
    return turn;
  };
  await task();
  await turn;
  world.beforeChange = async () => {};
  take();
  return states;
}
