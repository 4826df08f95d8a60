import type { ObjectName } from '../../engine/format/index.ts';
import type { Coding } from '../../engine/schemes/index.ts';
import type { Stripe } from '../../engine/transfer/index.ts';
import { type Bytes, randomBytes } from '../../engine/util/index.ts';
import { fullStripeBytes } from '../measure/sample-stripe.ts';
import { checkBytes } from '../measure/workload.ts';
import { dataOf, type Transfers } from './transfers.ts';

/** Stored files of one coding, for timed reads. Each was read back and compared, untimed. */
export class SampleFiles {
  /** What every stripe holds, up to its length. */
  readonly pattern: Bytes;
  readonly #transfers: Transfers;
  readonly #stripes: Stripe[] = [];

  constructor(coding: Coding, transfers: Transfers) {
    this.pattern = randomBytes(fullStripeBytes(coding));
    this.#transfers = transfers;
  }

  get packNames(): Set<ObjectName> {
    const packs = this.#stripes.flatMap(({ packs }) => packs);
    return new Set(packs.map(({ hash }) => `packs/${hash}` as const));
  }

  /** The heads of its packs, as a reader would know them after its first read. */
  get heads(): Iterable<[hash: string, head: Bytes]> {
    return this.#transfers.context.heads.entries();
  }

  /** Files share their stripes, and only the missing ones are stored. */
  async file(bytes: number): Promise<Stripe[]> {
    const full = this.pattern.length;
    const rest = bytes % full;
    return [
      ...(await this.#take(full, Math.floor(bytes / full))),
      ...(await this.#take(rest, rest > 0 ? 1 : 0)),
    ];
  }

  async #take(length: number, count: number): Promise<Stripe[]> {
    const ready = this.#stripes
      .filter((stripe) => dataOf(stripe).length === length)
      .slice(0, count);
    if (ready.length === count) return ready;
    const added = await this.#transfers.write(this.pattern, (count - ready.length) * length);
    await this.#transfers.read(added, added.map(dataOf), 'plain', (bytes) =>
      checkBytes('A read', bytes, this.pattern.subarray(0, length)),
    );
    this.#stripes.push(...added);
    return [...ready, ...added];
  }
}
