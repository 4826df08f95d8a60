import { isPackName, type ObjectName } from '../../../web/engine/format/index.ts';
import { Refusal } from '../../../web/engine/providers/index.ts';
import { Budget, formatBytes, getOrAdd, KIB, MIB, sum } from '../../../web/engine/util/index.ts';
import { sizeLimit } from '../objects/object-check.ts';
import type { Chunks, ObjectStore } from '../objects/object-store.ts';
import { headroomOf } from '../util/headroom.ts';
import { ReadWriteLock } from '../util/read-write-lock.ts';

/** A disk block. Otherwise empty objects would be free, and could use up a disk's inodes. */
const LEAST_CHARGE_BYTES = 4 * KIB;
/** How far puts that are still arriving may reach beyond the quota. */
export const DRAFT_ALLOWANCE_BYTES = 256 * MIB;
const LEAST_RECOUNT_INTERVAL_MS = 60_000;
/** Counting holds up the tenant's writes, so it may take only this share of the time. */
const MAX_COUNTING_SHARE = 1 / 20;

export interface Usage {
  objects: number;
  bytes: number;
}

interface Counter {
  bytes: number;
  /** From then on, a put is refused only after a fresh count. Files may have gone by other ways. */
  staleAt: number;
}

export async function measureUsage(store: ObjectStore): Promise<Usage> {
  const usage = { objects: 0, bytes: 0 };
  for await (const sizes of store.sizes()) {
    usage.objects += sizes.length;
    usage.bytes += sum(sizes.map(({ bytes }) => chargeFor(bytes)));
  }
  return usage;
}

/**
 * Puts and deletes for one tenant, within its quota. The usage is never written down: it is counted
 * from the store when first needed, so no crash can leave it wrong, and a put costs no extra sync.
 */
export class Quota {
  /** In bytes. Without one, nothing is counted. */
  limit: number | undefined;
  readonly #store: ObjectStore;
  /** Changes hold it shared, and a count exclusively. */
  readonly #lock = new ReadWriteLock(Number.MAX_SAFE_INTEGER);
  readonly #turns = new Map<ObjectName, Budget>();
  #counter: Counter | undefined;
  #draftBytes = 0;

  constructor(store: ObjectStore) {
    this.#store = store;
  }

  /** Returns the size that arrived, which is what counts. `declaredSize` allows an early refusal. */
  async put(name: ObjectName, chunks: Chunks, declaredSize: number | undefined): Promise<number> {
    const expected = declaredSize ?? sizeLimit(name);
    if (this.limit !== undefined) {
      await this.#withRoom(name, declaredSize ?? 0, async () => {});
      const free = Math.max(0, (this.limit ?? 0) - (this.#counter?.bytes ?? 0));
      if (this.#draftBytes + expected > free + DRAFT_ALLOWANCE_BYTES) {
        throw new Refusal('too-many-requests', 'more is arriving than the quota has room for');
      }
    }
    this.#draftBytes += expected;
    try {
      let arrived = 0;
      await this.#store.put(name, chunks, (size, publish) => {
        arrived = size;
        return this.#withRoom(name, size, (growth) => this.#charge(growth, publish));
      });
      return arrived;
    } finally {
      this.#draftBytes -= expected;
    }
  }

  delete(name: ObjectName): Promise<void> {
    return this.#inTurn(name, async () => {
      const size = this.#currentCounter() && (await this.#store.sizeOf(name));
      await this.#charge(-chargeFor(size), () => this.#store.delete(name));
    });
  }

  async usedBytes(): Promise<number> {
    return (this.#currentCounter() ?? (await this.#count())).bytes;
  }

  /** Runs `change` in the same tick as the check that found room for it. */
  async #withRoom(
    name: ObjectName,
    size: number,
    change: (growth: number) => Promise<void>,
  ): Promise<void> {
    const attempt = async (): Promise<'done' | 'count first'> => {
      const { limit } = this;
      const counter = this.#currentCounter();
      let growth = 0;
      if (limit !== undefined) {
        if (!counter) return 'count first';
        growth = chargeFor(size) - chargeFor(await this.#store.sizeOf(name));
        if (this.#counter !== counter) return 'count first';
        const ceiling = isPackName(name) ? limit - headroomOf(limit) : limit;
        if (growth > 0 && counter.bytes + growth > ceiling) {
          if (performance.now() < counter.staleAt) throw overQuota(counter.bytes, limit, growth);
          this.#counter = undefined;
          return 'count first';
        }
      }
      await change(growth);
      return 'done';
    };
    while ((await this.#inTurn(name, attempt)) === 'count first') await this.#count();
  }

  /** The counter errs on the high side while a change is under way, and after one has failed. */
  async #charge(growth: number, change: () => Promise<void>): Promise<void> {
    const counter = this.#counter;
    if (!counter) return change();
    counter.bytes += Math.max(0, growth);
    try {
      await change();
    } catch (error) {
      counter.staleAt = 0;
      throw error;
    }
    counter.bytes += Math.min(0, growth);
  }

  #currentCounter(): Counter | undefined {
    if (this.limit === undefined) this.#counter = undefined;
    return this.#counter;
  }

  #count(): Promise<Counter> {
    return this.#lock.exclusive(async () => {
      if (this.#counter) return this.#counter;
      const startedAt = performance.now();
      const { bytes } = await measureUsage(this.#store);
      const now = performance.now();
      const interval = Math.max(LEAST_RECOUNT_INTERVAL_MS, (now - startedAt) / MAX_COUNTING_SHARE);
      this.#counter = { bytes, staleAt: now + interval };
      return this.#counter;
    });
  }

  /** One change to a name at a time, so that each sees the size that the one before has left. */
  #inTurn<T>(name: ObjectName, change: () => Promise<T>): Promise<T> {
    return this.#lock.shared(async () => {
      const turn = getOrAdd(this.#turns, name, () => new Budget(1));
      try {
        return await turn.run(1, undefined, change);
      } finally {
        if (turn.used === 0 && this.#turns.get(name) === turn) this.#turns.delete(name);
      }
    });
  }
}

function chargeFor(size: number | undefined): number {
  return size === undefined ? 0 : Math.max(size, LEAST_CHARGE_BYTES);
}

function overQuota(used: number, limit: number, growth: number): Refusal {
  const usage = `${formatBytes(used)} of ${formatBytes(limit)} is used`;
  return new Refusal('over-quota', `${usage}, and ${formatBytes(growth)} more does not fit`);
}
