import { setImmediate } from 'node:timers/promises';
import type { Database, RootDatabase } from 'lmdb';
import { getOrAdd } from '../../../web/engine/util/index.ts';
import { CONTAINER_ID_BYTES, type Place } from './container.ts';
import type { Run } from './pack-list.ts';

/** Halves the index. A match is only a hint in any case: the bytes are then compared. */
const KEY_BYTES = 16;
const ROWS_AT_ONCE = 256;
/** Sorts after every tenant's name. */
const PAST_NAMES = Buffer.from([0xff]);

export interface IndexedSpan {
  slot: number;
  length: number;
  fingerprint: Uint8Array;
}

/** Both kinds of array go by slot. An empty slot has length 0. */
export interface ContainerUse {
  id: string;
  lengths: number[];
  references: Map<string, number[]>;
}

/**
 * Where each fingerprint's span lies, and how often each tenant refers to each slot. The index
 * is only a hint: no byte is served, shared or deleted without a look at the files. So after a
 * failure it does not throw, but acts as if empty until it is rebuilt.
 */
export class SpanIndex {
  readonly #root: RootDatabase;
  readonly #onFailure: (error: unknown) => void;
  /** The start of a fingerprint → container id ‖ slot. */
  readonly #places: Database<Buffer, Uint8Array>;
  /** Container id → lengths. */
  readonly #containers: Database<number[], Buffer>;
  /** Container id ‖ tenant → references. A put changes a few such rows, not one for each span. */
  readonly #references: Database<number[], Buffer>;
  #isUsable = true;

  constructor(root: RootDatabase, onFailure: (error: unknown) => void) {
    this.#root = root;
    this.#onFailure = onFailure;
    this.#places = root.openDB({ name: 'places', keyEncoding: 'binary', encoding: 'binary' });
    this.#containers = root.openDB({ name: 'containers', keyEncoding: 'binary' });
    this.#references = root.openDB({ name: 'references', keyEncoding: 'binary' });
  }

  get isUsable(): boolean {
    return this.#isUsable;
  }

  find(fingerprint: Uint8Array): Place | undefined {
    return this.#attempt(() => {
      const row = this.#places.get(fingerprint.subarray(0, KEY_BYTES));
      const container = row?.toString('hex', 0, CONTAINER_ID_BYTES);
      return row && container
        ? { container, slot: row.readUint16BE(CONTAINER_ID_BYTES) }
        : undefined;
    });
  }

  /** New containers, by id. They take their fingerprints over from any older ones. */
  add(containers: Iterable<[string, readonly IndexedSpan[]]>): void {
    this.#write(() => {
      for (const [id, spans] of containers) {
        const lengths = zeros((spans.at(-1)?.slot ?? -1) + 1);
        const row = Buffer.from(`${id}0000`, 'hex');
        for (const { slot, length, fingerprint } of spans) {
          lengths[slot] = length;
          row.writeUint16BE(slot, CONTAINER_ID_BYTES);
          this.#places.putSync(fingerprint.subarray(0, KEY_BYTES), row);
        }
        this.#containers.putSync(keyOf(id), lengths);
      }
    });
  }

  /** After compaction, which has `dropped` these spans and maybe the whole container. */
  remove(id: string, dropped: readonly IndexedSpan[], isDeleted: boolean): void {
    this.#write(() => {
      const lengths = this.#containers.get(keyOf(id));
      for (const { slot, fingerprint } of dropped) {
        if (lengths?.[slot]) lengths[slot] = 0;
        if (this.find(fingerprint)?.container !== id) continue;
        this.#places.removeSync(fingerprint.subarray(0, KEY_BYTES));
      }
      if (isDeleted) this.#containers.removeSync(keyOf(id));
      else if (lengths) this.#containers.putSync(keyOf(id), lengths);
    });
  }

  refer(tenant: string, runs: readonly Run[], change: 1 | -1): void {
    if (runs.length === 0) return;
    const byContainer = new Map<string, Run[]>();
    for (const run of runs) getOrAdd(byContainer, run.container, () => []).push(run);
    this.#write(() => {
      for (const [id, its] of byContainer) {
        const key = keyOf(id, tenant);
        const counts = this.#references.get(key) ?? [];
        for (const { first, count } of its) {
          while (counts.length < first + count) counts.push(0);
          for (let slot = first; slot < first + count; slot++) {
            counts[slot] = Math.max(0, (counts[slot] ?? 0) + change);
          }
        }
        if (counts.some((count) => count > 0)) this.#references.putSync(key, counts);
        else this.#references.removeSync(key);
      }
    });
  }

  clearReferences(): void {
    this.#attempt(() => this.#references.clearSync());
  }

  /** Every container. Requests get their turn in between. */
  async *uses(signal: AbortSignal): AsyncGenerator<ContainerUse> {
    for (let page = this.#usesAfter(); page.length > 0; page = this.#usesAfter(page.at(-1)?.id)) {
      yield* page;
      await setImmediate();
      signal.throwIfAborted();
    }
  }

  close(): Promise<void> {
    this.#isUsable = false;
    return this.#root.close();
  }

  #usesAfter(after?: string): ContainerUse[] {
    const start = after === undefined ? undefined : Buffer.concat([keyOf(after), PAST_NAMES]);
    const page = this.#attempt(() =>
      Array.from(this.#containers.getRange({ start, limit: ROWS_AT_ONCE }), ({ key, value }) => ({
        id: key.toString('hex'),
        lengths: value,
      })).map((row) => ({ ...row, references: this.#referencesTo(row.id) })),
    );
    return page ?? [];
  }

  #referencesTo(id: string): Map<string, number[]> {
    const start = keyOf(id);
    const rows = this.#references.getRange({ start, end: Buffer.concat([start, PAST_NAMES]) });
    return new Map(rows.map(({ key, value }) => [key.toString('utf8', CONTAINER_ID_BYTES), value]));
  }

  #write(change: () => void): void {
    this.#attempt(() => this.#root.transactionSync(change));
  }

  #attempt<T>(work: () => T): T | undefined {
    try {
      return this.#isUsable ? work() : undefined;
    } catch (error) {
      this.#isUsable = false;
      this.#onFailure(error);
      return undefined;
    }
  }
}

function keyOf(id: string, tenant = ''): Buffer {
  return Buffer.concat([Buffer.from(id, 'hex'), Buffer.from(tenant)]);
}

function zeros(count: number): number[] {
  return new Array<number>(count).fill(0);
}
