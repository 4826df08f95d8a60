import { ProviderError } from '../../engine/errors.ts';
import type { Provider, RequestOptions } from '../../engine/providers/provider.ts';
import { onAbort } from '../../engine/util/abort.ts';
import type { Store } from './store.ts';
import type { Process, World } from './world.ts';

/** The chance of each, for one request. */
export interface Mishaps {
  crash: number;
  pause: number;
  /** The request, or only its answer, is lost. */
  failure: number;
  /** It takes seconds, and so may arrive after its sender has moved on or died. */
  delay: number;
}

export const CALM: Mishaps = { crash: 0, pause: 0, failure: 0, delay: 0 };

/** A process's way to a store. Any request is a step at which the process may pause or crash. */
export function linkTo(
  store: Store,
  world: World,
  process: Process,
  mishaps: () => Mishaps,
): Provider {
  const { random } = world;
  const request = <Result>(
    { signal }: RequestOptions = {},
    serve: () => Result,
    isCommit = false,
  ): Promise<Result> =>
    new Promise((resolve, reject) => {
      const { crash, pause, failure, delay } = mishaps();
      const latency = (): number => random.between(1, random.chance(delay) ? 4000 : 15);
      const unlink = onAbort(signal, () => reject(signal?.reason));
      const answer = (settle: () => void): void =>
        void world.schedule(process, latency(), () => {
          unlink();
          settle();
        });
      const fail = (): void =>
        answer(() => reject(new ProviderError('transient', 'not reachable')));
      const arrive = (): void => {
        try {
          if (store.isDown) throw new ProviderError('permanent', 'switched off');
          const result = serve();
          if (random.chance(failure / 2)) fail();
          else answer(() => resolve(result));
        } catch (error) {
          answer(() => reject(error));
        }
      };
      // Races are decided around commits, so that is where most pauses fall.
      if (random.chance(isCommit ? 10 * pause : pause)) {
        process.pausedUntil = world.now + random.between(200, 5000);
      }
      const depart = (): void => {
        if (random.chance(crash)) process.crash();
        else if (random.chance(failure / 2)) fail();
        else world.schedule(world.nature, latency(), arrive);
      };
      if (process.pausedUntil > world.now) world.schedule(process, 1, depart);
      else if (!process.isDead) depart();
    });
  return {
    put(name, bytes, options) {
      const copy = new Uint8Array(bytes);
      return request(options, () => store.put(name, copy), name.startsWith('records/'));
    },
    get: (name, range, options) => request(options, () => store.get(name, range)),
    list: (kind, after, options) => request(options, () => store.list(kind, after)),
    overview: (steady, options) => request(options, () => store.overview(steady)),
    delete: (name, options) => request(options, () => store.delete(name)),
  };
}
