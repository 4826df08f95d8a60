import { setTimeout } from 'node:timers/promises';
import { messageOf, StrewError } from '../../../web/engine/errors.ts';
import { Wakeup } from '../../../web/engine/util/index.ts';
import { costly } from '../util/recent.ts';
import { ContainerStore, type ReceivedPack } from './container-store.ts';
import { checkStaleFlag, completeIndex, reclaimRoutinely } from './maintenance.ts';
import { answerRequests } from './maintenance-requests.ts';
import { SharedFolder } from './shared-folder.ts';
import { type DedupUsage, sumUsage } from './usage.ts';

const TICK_MS = 500;
/** After a round of maintenance the node rests this many times as long, within these bounds. */
const REST = { factor: 10, leastMs: 1000, afterFailureMs: 5000, mostMs: 10 * 60_000 };
/** Puts wait this long for a rebuild, and then go on with what it has found. Clients allow 30 s. */
const REBUILD_WAIT_MS = 10_000;
/** After losing the claim to a process that it cannot see, the node leaves it alone for this long. */
const YIELD_MS = 60_000;
const REPEAT_WARNING_MS = 10 * 60_000;

interface EventLog {
  event(level: 'info' | 'warn', message: string, fields: object): void;
}

/** The part of deduplication that one tenant's store uses. */
export interface TenantDeduplicator {
  /** False if the pack must be stored whole after all. */
  put(received: ReceivedPack): Promise<boolean>;
  deleteList(path: string): Promise<void>;
}

/**
 * A running node's deduplication. It does nothing until there is something to share, and whatever
 * goes wrong in it, a put can still be stored whole: no reply depends on what others hold.
 */
export class Deduplicator {
  readonly #shared: SharedFolder;
  readonly #log: EventLog;
  readonly #stopping = new AbortController();
  readonly #indexReady = new Wakeup();
  readonly #warnedAt = new Map<string, number>();
  #claiming: Promise<ContainerStore | undefined> | undefined;
  #containers: ContainerStore | undefined;
  #maintaining: Promise<void> | undefined;
  #restUntil = 0;
  #putsWaitUntil = 0;
  #yieldUntil = 0;

  constructor(data: string, log: EventLog) {
    this.#shared = new SharedFolder(data);
    this.#log = log;
  }

  /** Undefined while the index is not complete. */
  readonly usage = costly(async (): Promise<DedupUsage | undefined> => {
    const indexer = this.#containers?.indexer;
    return indexer?.isComplete && indexer.index
      ? sumUsage(indexer.index.uses(this.#stopping.signal))
      : undefined;
  });

  /** Starts background maintenance, if an earlier run has left containers. */
  async start(): Promise<void> {
    if (await this.#shared.exists().catch(() => false)) this.#maintaining ??= this.#maintain();
  }

  forTenant(tenant: string): TenantDeduplicator {
    return {
      put: (received) => this.#put(tenant, received),
      deleteList: async (path) => {
        const containers = (await this.#shared.exists())
          ? await this.#claimedContainers()
          : undefined;
        await (containers
          ? containers.deleteList(tenant, path)
          : this.#shared.deleteListWithoutClaim(path));
      },
    };
  }

  /** Call it once the puts and deletes have settled. */
  async close(): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    this.#stopping.abort();
    await this.#maintaining;
    await this.#claiming;
    await this.#containers?.close().catch((error) => this.#warn('index not kept', error));
  }

  async #put(tenant: string, received: ReceivedPack): Promise<boolean> {
    const containers = await this.#claimedContainers();
    if (!containers) return false;
    const waitMs = this.#putsWaitUntil - performance.now();
    if (containers.indexer.needsRebuild && waitMs > 0) await this.#indexReady.wait(waitMs);
    try {
      await containers.put(tenant, received);
      return true;
    } catch (error) {
      this.#warn('storing packs whole', error);
      return false;
    }
  }

  async #claimedContainers(): Promise<ContainerStore | undefined> {
    if (this.#stopping.signal.aborted || performance.now() < this.#yieldUntil) return undefined;
    if (this.#containers) return this.#containers;
    this.#claiming ??= this.#claim().finally(() => {
      this.#claiming = undefined;
      this.#maintaining ??= this.#maintain();
    });
    return this.#claiming;
  }

  async #claim(): Promise<ContainerStore | undefined> {
    try {
      const containers = await ContainerStore.claim(this.#shared, (error) =>
        this.#warn('index lost', error),
      );
      if (!(containers instanceof ContainerStore)) {
        const advice = `If it is not Strew, delete ${containers.claimsFolder}.`;
        throw new StrewError('invalid', `Process ${containers.pid} has the containers. ${advice}`);
      }
      this.#putsWaitUntil = performance.now() + REBUILD_WAIT_MS;
      this.#containers = containers;
    } catch (error) {
      this.#warn('storing packs whole', error);
    }
    return this.#containers;
  }

  async #maintain(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      await this.#attempt('chore failed', () => this.#tick(signal));
      await setTimeout(TICK_MS, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  async #tick(signal: AbortSignal): Promise<void> {
    const containers =
      this.#containers ?? ((await this.#shared.exists()) && (await this.#claimedContainers()));
    if (!containers) return;
    if (!(await containers.hasClaim())) {
      this.#containers = undefined;
      this.#yieldUntil = performance.now() + YIELD_MS;
      this.#warn('storing packs whole', `${this.#shared.path} is missing, or was taken over.`);
      return containers.close({ mayKeepIndex: false });
    }
    if (performance.now() >= this.#restUntil) await this.#round(containers, signal);
    await answerRequests(containers, signal);
  }

  async #round(containers: ContainerStore, signal: AbortSignal): Promise<void> {
    const { indexer } = containers;
    const startedAt = performance.now();
    await this.#attempt('chore failed', () => checkStaleFlag(containers));
    if (indexer.isComplete && !containers.mayHaveWaste) return;
    const isIndexed = await this.#attempt('index not rebuilt', async () => {
      const isRebuild = indexer.needsRebuild;
      if (isRebuild) this.#putsWaitUntil = startedAt + REBUILD_WAIT_MS;
      await completeIndex(containers, signal);
      const milliseconds = Math.round(performance.now() - startedAt);
      if (isRebuild && indexer.isComplete) this.#log.event('info', 'index built', { milliseconds });
    });
    this.#putsWaitUntil = 0;
    this.#indexReady.wake();
    const isSwept = await this.#attempt('space not reclaimed', async () => {
      const freedBytes = await reclaimRoutinely(containers, signal);
      if (freedBytes > 0) this.#log.event('info', 'space reclaimed', { freedBytes });
    });
    const now = performance.now();
    const leastMs = isIndexed && isSwept ? REST.leastMs : REST.afterFailureMs;
    this.#restUntil =
      now + Math.min(REST.mostMs, Math.max(leastMs, (now - startedAt) * REST.factor));
  }

  async #attempt(failure: string, work: () => Promise<void>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      if (!this.#stopping.signal.aborted) this.#warn(failure, error);
      return false;
    }
  }

  #warn(message: string, error: unknown): void {
    const now = performance.now();
    if (now < (this.#warnedAt.get(message) ?? -REPEAT_WARNING_MS) + REPEAT_WARNING_MS) return;
    this.#warnedAt.set(message, now);
    this.#log.event('warn', message, { cause: messageOf(error) });
  }
}
