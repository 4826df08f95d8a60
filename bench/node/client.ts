import type { TestObject } from '../../server/testing/objects.ts';
import { messageOf } from '../../web/engine/errors.ts';
import type { Provider } from '../../web/engine/providers/index.ts';
import type { Bytes } from '../../web/engine/util/index.ts';
import { at } from '../../web/engine/util/index.ts';

/** Keeps the disk that a run needs under 1 GB, however fast the node is. */
const MOST_HELD = 6;

export type Operation = 'put' | 'read' | 'list' | 'delete';

export interface Tally {
  milliseconds: Record<Operation, number[]>;
  putBytes: number;
  readBytes: number;
  errors: string[];
}

export function newTally(): Tally {
  const milliseconds = { put: [], read: [], list: [], delete: [] };
  return { milliseconds, putBytes: 0, readBytes: 0, errors: [] };
}

/** Makes one request after another, with no retries, and knows what each reply must be. */
export class Client {
  readonly #provider: Provider;
  readonly #packs: readonly TestObject[];
  readonly #tally: Tally;
  readonly #held = new Set<TestObject>();
  readonly #buffer: Bytes;
  #seed: number;

  constructor(provider: Provider, packs: readonly TestObject[], tally: Tally, seed: number) {
    this.#provider = provider;
    this.#packs = packs;
    this.#tally = tally;
    this.#buffer = new Uint8Array(Math.max(...packs.map(({ bytes }) => bytes.length)));
    this.#seed = seed;
  }

  async runUntil(deadline: number): Promise<void> {
    while (performance.now() < deadline) {
      const operation = this.#nextOperation();
      const startedAt = performance.now();
      try {
        await this[operation]();
        this.#tally.milliseconds[operation].push(performance.now() - startedAt);
      } catch (error) {
        this.#tally.errors.push(`${operation}: ${messageOf(error)}`);
      }
    }
  }

  async put(): Promise<void> {
    const pack = this.#oneOf(this.#packs);
    await this.#provider.put(pack.name, pack.bytes);
    this.#held.add(pack);
    this.#tally.putBytes += pack.bytes.length;
  }

  async read(): Promise<void> {
    const { name, bytes } = this.#oneOf([...this.#held]);
    const range = { offset: this.#below(bytes.length), length: 1 + this.#below(bytes.length) };
    const got = await this.#provider.get(name, range, { into: this.#buffer });
    const expected = bytes.subarray(range.offset, range.offset + range.length);
    if (Buffer.compare(got, expected) !== 0) throw new Error('the bytes are wrong');
    this.#tally.readBytes += got.length;
  }

  async list(): Promise<void> {
    const { names } = await this.#provider.list('packs', undefined);
    const expected = [...this.#held].map(({ name }) => name).sort();
    if (names.join() !== expected.join()) throw new Error('the names are wrong');
  }

  async delete(): Promise<void> {
    const pack = this.#oneOf([...this.#held]);
    await this.#provider.delete(pack.name);
    this.#held.delete(pack);
  }

  #nextOperation(): Operation {
    const dice = this.#below(10);
    if (dice === 0) return 'list';
    if (this.#held.size === 0) return 'put';
    if (dice < 6) return 'read';
    return dice === 6 || this.#held.size >= MOST_HELD ? 'delete' : 'put';
  }

  #oneOf(packs: readonly TestObject[]): TestObject {
    return at(packs, this.#below(packs.length));
  }

  #below(bound: number): number {
    this.#seed = (Math.imul(this.#seed, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((this.#seed / 2 ** 32) * bound);
  }
}
