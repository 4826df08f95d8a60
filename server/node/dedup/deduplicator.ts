import { setTimeout } from 'node:timers/promises';
import { messageOf, StrewError } from '../../../web/engine/errors.ts';
import { Wakeup } from '../../../web/engine/util/async.ts';
import type { NodeLog } from '../operation/log.ts';
import { costly } from '../recent.ts';
import { answerRequests } from './chores.ts';
import { type Arrival, Keeper } from './keeper.ts';
import { completeIndex, heedChangeNote, reclaimRoutinely } from './maintenance.ts';
import { SharedFolder } from './shared-folder.ts';
import { type Shares, sumShares } from './shares.ts';

const TICK_MS = 500;
/** After a round of maintenance the node rests this many times as long, within these bounds. */
const REST = { factor: 10, leastMs: 1000, afterFailureMs: 5000, mostMs: 10 * 60_000 };
/** Puts wait this long for a rebuild, and then go on with what it has found. Clients allow 30 s. */
const REBUILD_PATIENCE_MS = 10_000;
/** Whoever took the claim from us cannot see our process, nor we theirs. This lets them finish. */
const YIELD_MS = 60_000;
const REPEAT_WARNING_MS = 10 * 60_000;

/** What a tenant's store asks of the node. */
export interface PackSharing {
  /** False if the pack must be stored whole after all. */
  store(arrival: Arrival): Promise<boolean>;
  deleteList(path: string): Promise<void>;
}

/**
 * A running node's deduplication. It does nothing until there is something to share, and whatever
 * goes wrong in it, a put can still be stored whole: no reply depends on what others hold.
 */
export class Sharing {
  readonly #shared: SharedFolder;
  readonly #log: NodeLog;
  readonly #stopping = new AbortController();
  readonly #indexReady = new Wakeup();
  readonly #warnedAt = new Map<string, number>();
  #claiming: Promise<Keeper | undefined> | undefined;
  #keeper: Keeper | undefined;
  #tending: Promise<void> | undefined;
  #restUntil = 0;
  #patientUntil = 0;
  #yieldUntil = 0;

  constructor(data: string, log: NodeLog) {
    this.#shared = new SharedFolder(data);
    this.#log = log;
  }

  /** Undefined while the index is not complete. */
  readonly shares = costly(async (): Promise<Shares | undefined> => {
    const ledger = this.#keeper?.ledger;
    return ledger?.isComplete && ledger.index
      ? sumShares(ledger.index.uses(this.#stopping.signal))
      : undefined;
  });

  /** Takes up what an earlier run has shared, in the background. */
  async start(): Promise<void> {
    if (await this.#shared.exists().catch(() => false)) this.#tending ??= this.#tend();
  }

  of(tenant: string): PackSharing {
    return {
      store: (arrival) => this.#store(tenant, arrival),
      deleteList: async (path) => {
        const keeper = (await this.#shared.exists()) ? await this.#keeperNow() : undefined;
        await (keeper ? keeper.deleteList(tenant, path) : this.#shared.deleteListUnseen(path));
      },
    };
  }

  /** Once the puts and deletes have settled. */
  async close(): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    this.#stopping.abort();
    await this.#tending;
    await this.#claiming;
    await this.#keeper?.close().catch((error) => this.#warn('index not kept', error));
  }

  async #store(tenant: string, arrival: Arrival): Promise<boolean> {
    const keeper = await this.#keeperNow();
    if (!keeper) return false;
    const patience = this.#patientUntil - performance.now();
    if (keeper.ledger.needsRebuild && patience > 0) await this.#indexReady.wait(patience);
    try {
      await keeper.store(tenant, arrival);
      return true;
    } catch (error) {
      this.#warn('storing packs whole', error);
      return false;
    }
  }

  async #keeperNow(): Promise<Keeper | undefined> {
    if (this.#stopping.signal.aborted || performance.now() < this.#yieldUntil) return undefined;
    if (this.#keeper) return this.#keeper;
    this.#claiming ??= this.#claim().finally(() => {
      this.#claiming = undefined;
      this.#tending ??= this.#tend();
    });
    return this.#claiming;
  }

  async #claim(): Promise<Keeper | undefined> {
    try {
      const keeper = await Keeper.claim(this.#shared, (error) => this.#warn('index lost', error));
      if (!(keeper instanceof Keeper)) {
        const advice = `If it is not Strew, delete ${keeper.claimsFolder}.`;
        throw new StrewError('invalid', `Process ${keeper.pid} has the containers. ${advice}`);
      }
      this.#patientUntil = performance.now() + REBUILD_PATIENCE_MS;
      this.#keeper = keeper;
    } catch (error) {
      this.#warn('storing packs whole', error);
    }
    return this.#keeper;
  }

  async #tend(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      await this.#attempt('chore failed', () => this.#tick(signal));
      await setTimeout(TICK_MS, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  async #tick(signal: AbortSignal): Promise<void> {
    const keeper = this.#keeper ?? ((await this.#shared.exists()) && (await this.#keeperNow()));
    if (!keeper) return;
    if (!(await keeper.hasClaim())) {
      this.#keeper = undefined;
      this.#yieldUntil = performance.now() + YIELD_MS;
      this.#warn('storing packs whole', `${this.#shared.path} is missing, or was taken over.`);
      return keeper.close({ mayKeepIndex: false });
    }
    if (performance.now() >= this.#restUntil) await this.#round(keeper, signal);
    await answerRequests(keeper, signal);
  }

  async #round(keeper: Keeper, signal: AbortSignal): Promise<void> {
    const { ledger } = keeper;
    const startedAt = performance.now();
    await this.#attempt('chore failed', () => heedChangeNote(keeper));
    if (ledger.isComplete && !keeper.mayHaveWaste) return;
    const isIndexed = await this.#attempt('index not rebuilt', async () => {
      const isRebuild = ledger.needsRebuild;
      if (isRebuild) this.#patientUntil = startedAt + REBUILD_PATIENCE_MS;
      await completeIndex(keeper, signal);
      const milliseconds = Math.round(performance.now() - startedAt);
      if (isRebuild && ledger.isComplete) this.#log.event('info', 'index built', { milliseconds });
    });
    this.#patientUntil = 0;
    this.#indexReady.wake();
    const isSwept = await this.#attempt('space not reclaimed', async () => {
      const freedBytes = await reclaimRoutinely(keeper, signal);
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
