import type { PackPart } from '../schemes/index.ts';
import { piecesNeeded } from '../schemes/index.ts';
import { at, type Bytes, concatBytes, range } from '../util/index.ts';
import { moveParts } from './coder.ts';
import type { TransferContext } from './context.ts';
import { type CopyOptions, PackCopies, type PackCopy, stateAfter } from './pack-copies.ts';
import type { Stripe } from './stripe.ts';

/**
 * Makes packs of one stripe again. It downloads n − r packs, with no hedging, and beyond those only
 * what takes the place of pieces that turn out to be bad.
 */
export class StripeRebuilder {
  /** Sources that turned out to be missing or damaged. */
  readonly badSources = new Set<PackCopy>();
  readonly #context: TransferContext;
  readonly #stripe: Stripe;
  readonly #copies: PackCopies;
  readonly #signal: AbortSignal;
  readonly #unasked: Set<PackCopy>;
  /** For each chunk, the packs whose piece of it has arrived sound. */
  readonly #pieces: Set<number>[];
  #parts: PackPart[] = [];

  /** `sources` are asked in their order. The caller has room for n packs in the memory budget. */
  constructor(
    context: TransferContext,
    stripe: Stripe,
    sources: readonly PackCopy[],
    options: CopyOptions,
  ) {
    this.#context = context;
    this.#stripe = stripe;
    this.#copies = new PackCopies(context, stripe, options);
    this.#signal = options.signal;
    this.#unasked = new Set(sources);
    this.#pieces = range(0, this.#copies.shape.chunkCount).map(() => new Set());
  }

  /** A pack as it is at one source; undefined when that copy is not sound. */
  async copy(source: PackCopy): Promise<Bytes | undefined> {
    await this.#fetch(source, 0, this.#pieces.length);
    const part = this.#parts.at(-1);
    const isWhole = this.#pieces.every((packs) => packs.has(source.index));
    return part && isWhole ? concatBytes(part.head, part.spans) : undefined;
  }

  /** Fetches pieces, and tells whether the sources had enough sound pieces of every chunk. */
  async gather(): Promise<boolean> {
    const needed = piecesNeeded(this.#stripe);
    for (;;) {
      const short = [...this.#pieces.keys()].filter((i) => at(this.#pieces, i).size < needed);
      if (short.length === 0) return true;
      const fewest = Math.min(...this.#pieces.map(({ size }) => size));
      const asked = new Map<number, PackCopy>();
      for (const copy of this.#unasked) {
        const helps = short.some((chunk) => !at(this.#pieces, chunk).has(copy.index));
        if (helps && !asked.has(copy.index) && fewest + asked.size < needed)
          asked.set(copy.index, copy);
      }
      if (asked.size === 0) return false;
      const [first, end] = [at(short, 0), at(short, short.length - 1) + 1];
      await Promise.all([...asked.values()].map((copy) => this.#fetch(copy, first, end)));
    }
  }

  /** Call it after `gather`. Each pack has been checked against its name. */
  async rebuild(indexes: number[]): Promise<Bytes[]> {
    const job = { stripe: this.#stripe, parts: this.#parts, indexes };
    const { parts, packs } = await this.#context.coders.run(this.#signal, (coder) =>
      coder.rebuild(moveParts(job)),
    );
    this.#parts = parts;
    return packs;
  }

  release(): void {
    for (const { spans } of this.#parts.splice(0)) this.#context.buffers.give(spans);
  }

  async #fetch(copy: PackCopy, firstChunk: number, endChunk: number): Promise<void> {
    this.#unasked.delete(copy);
    try {
      const { part, badChunks } = await this.#copies.fetch(copy, firstChunk, endChunk);
      this.#parts.push(part);
      if (badChunks.length > 0) this.badSources.add(copy);
      for (const chunk of range(firstChunk, endChunk)) {
        if (!badChunks.includes(chunk)) at(this.#pieces, chunk).add(copy.index);
      }
    } catch (error) {
      if (stateAfter(error) === 'missing') this.badSources.add(copy);
    }
  }
}
