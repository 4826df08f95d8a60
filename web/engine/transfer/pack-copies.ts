import { ProviderError } from '../errors.ts';
import type { ByteRange, ObjectName } from '../format/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import type { PackPart } from '../schemes/index.ts';
import { StripeShape } from '../schemes/index.ts';
import type { Bytes } from '../util/index.ts';
import { at } from '../util/index.ts';
import { moveParts } from './coder.ts';
import type { TransferContext } from './context.ts';
import type { Stripe } from './stripe.ts';

/** Only a definite answer makes a copy missing or damaged. */
export type CopyState = 'sound' | 'missing' | 'damaged' | 'unknown';

/** How closely a copy is looked at. */
export type CheckDepth =
  /** Its last byte, which shows that it is there and not cut short. */
  | 'length'
  /** The provider hashes it, where it can. Elsewhere as `length`. */
  | 'provider'
  /** The provider hashes it, where it can. Elsewhere as `whole`. */
  | 'contents'
  /** Its last byte, its head, and one span chosen at random. */
  | 'sample'
  | 'whole';

/** Pack `index` of a stripe, at the provider with this id. */
export interface PackCopy {
  index: number;
  id: string;
  provider: TrackedProvider;
}

export interface CopyOptions {
  signal: AbortSignal;
  onReceived(bytes: number): void;
}

/** Checks and fetches given copies of one stripe's packs. It never falls back to another provider. */
export class PackCopies {
  readonly shape: StripeShape;
  readonly #context: TransferContext;
  readonly #stripe: Stripe;
  readonly #options: CopyOptions;

  constructor(context: TransferContext, stripe: Stripe, options: CopyOptions) {
    this.shape = new StripeShape(stripe, stripe.length);
    this.#context = context;
    this.#stripe = stripe;
    this.#options = options;
  }

  nameOf({ index }: PackCopy): ObjectName {
    return `packs/${at(this.#stripe.packs, index).hash}`;
  }

  inspect(copy: PackCopy, checkDepth: CheckDepth): Promise<CopyState> {
    return this.#isSound(copy, checkDepth).then(
      (isSound) => (isSound ? 'sound' : 'damaged'),
      stateAfter,
    );
  }

  /** The caller has room for the part in the memory budget, and gives its buffer back. */
  async fetch(
    copy: PackCopy,
    firstChunk: number,
    endChunk: number,
  ): Promise<{ part: PackPart; badChunks: number[] }> {
    const { headBytes } = this.shape;
    const range = this.shape.spans(firstChunk, endChunk);
    let head: Bytes;
    let spans: Bytes;
    if (firstChunk === 0) {
      const both = await this.#get(copy, { offset: 0, length: headBytes + range.length });
      [head, spans] = [both.slice(0, headBytes), both.subarray(headBytes)];
    } else {
      head = await this.#get(copy, { offset: 0, length: headBytes });
      spans = await this.#get(copy, range);
    }
    const job = {
      stripe: this.#stripe,
      parts: [{ index: copy.index, head, firstChunk, endChunk, spans }],
    };
    const { parts, badSpans } = await this.#context.coders.run(this.#options.signal, (coder) =>
      coder.check(moveParts(job)),
    );
    return { part: at(parts, 0), badChunks: badSpans.map(({ chunk }) => chunk) };
  }

  async #isSound(copy: PackCopy, checkDepth: CheckDepth): Promise<boolean> {
    const { chunkCount, packBytes } = this.shape;
    const { signal } = this.#options;
    if (checkDepth === 'whole') return this.#areSound(copy, 0, chunkCount);
    const hashMatches =
      checkDepth === 'provider' || checkDepth === 'contents'
        ? await copy.provider.check(this.nameOf(copy), { signal })
        : undefined;
    if (hashMatches !== undefined) return hashMatches;
    if (checkDepth === 'contents') return this.#areSound(copy, 0, chunkCount);
    const lastByte = await this.#get(copy, { offset: packBytes - 1, length: 1 });
    if (lastByte.length === 0) return false;
    const chunk = Math.floor(Math.random() * chunkCount);
    return checkDepth !== 'sample' || this.#areSound(copy, chunk, chunk + 1);
  }

  #areSound(copy: PackCopy, firstChunk: number, endChunk: number): Promise<boolean> {
    const { memory, buffers } = this.#context;
    const { length } = this.shape.spans(firstChunk, endChunk);
    return memory.run(length, this.#options.signal, async () => {
      const { part, badChunks } = await this.fetch(copy, firstChunk, endChunk);
      buffers.give(part.spans);
      return badChunks.length === 0;
    });
  }

  async #get(copy: PackCopy, range: ByteRange): Promise<Bytes> {
    const { signal, onReceived } = this.#options;
    const into = this.#context.buffers.take(range.length);
    const bytes = await copy.provider.getWithRetries(this.nameOf(copy), range, { into, signal });
    onReceived(bytes.length);
    return bytes;
  }
}

/** What a failed request says of a copy. Any other error is thrown again. */
export function stateAfter(error: unknown): CopyState {
  if (!(error instanceof ProviderError)) throw error;
  return error.fault === 'absent' ? 'missing' : 'unknown';
}
