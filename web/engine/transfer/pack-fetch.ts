import { messageOf, ProviderError } from '../errors.ts';
import type { ByteRange } from '../format/index.ts';
import type { StripeShape } from '../schemes/index.ts';
import { isHeadOf, type PackPart } from '../schemes/index.ts';
import type { Bytes } from '../util/index.ts';
import { type AbortScope, abortScope, at, median, sum } from '../util/index.ts';
import type { TransferContext } from './context.ts';
import { type Copy, HEAD, type PackRequest } from './read-plan.ts';
import type { Stripe } from './stripe.ts';

/** Below this, a delay is noise, and a second request would not win it back. */
const LEAST_LAG_MS = 200;
/** A fetch lags when the rest of it would take this many times a whole fetch from the others. */
const LAG_FACTOR = 2;
/** With nothing to compare it with, a fetch lags when it is silent, or still needs, this long. */
const LONG_MS = 1500;

export const DAMAGED = 'its pack is damaged';

export type OnReceived = (provider: string, bytes: number) => void;

/** One `PackRequest` on its way: at most two reads from its provider, side by side. */
export class PackFetch {
  readonly copy: Copy;
  /** Never rejects: afterwards `part` or `failure` is set, unless it was cancelled. */
  readonly settled: Promise<void>;
  /** Its head has been checked; its spans have not. */
  part: PackPart | undefined;
  failure: ProviderError | undefined;
  lagging = false;
  readonly #context: TransferContext;
  readonly #wanted: PackRequest;
  readonly #scope: AbortScope;
  readonly #startedAt = performance.now();
  readonly #requests: { length: number; received: number }[] = [];
  #progressAt = this.#startedAt;

  constructor(
    context: TransferContext,
    stripe: Stripe,
    shape: StripeShape,
    wanted: PackRequest,
    options: { signal: AbortSignal; onReceived?: OnReceived | undefined },
  ) {
    this.#context = context;
    this.#wanted = wanted;
    this.copy = wanted.copy;
    this.#scope = abortScope(options.signal);
    this.settled = this.#fetch(stripe, shape, options.onReceived).then(
      (part) => {
        this.part = part;
        this.#scope.abort();
      },
      (error) => {
        if (!this.#scope.signal.aborted) this.failure = asProviderError(error);
        this.#scope.abort();
      },
    );
  }

  covers(chunk: number): boolean {
    return chunk === HEAD || (chunk >= this.#wanted.firstChunk && chunk < this.#wanted.endChunk);
  }

  cancel(): void {
    this.#scope.abort();
  }

  /** Whether asking someone else now would probably finish sooner. */
  isOutrunBy(others: readonly PackFetch[]): boolean {
    const now = performance.now();
    if (now - this.#startedAt < LEAST_LAG_MS) return false;
    if (now - this.#progressAt > LONG_MS) return true;
    const usualMs = median(
      others
        .filter((other) => other.#received > 0)
        .map((other) => other.#projectedMs(now) * Math.max(1, this.#length / other.#length)),
    );
    const elapsedMs = now - this.#startedAt;
    const remainingMs = this.#received > 0 ? this.#projectedMs(now) - elapsedMs : elapsedMs;
    return remainingMs > (usualMs === undefined ? LONG_MS : LAG_FACTOR * usualMs);
  }

  get #length(): number {
    return sum(this.#requests.map(({ length }) => length));
  }

  get #received(): number {
    return sum(this.#requests.map(({ received }) => received));
  }

  #projectedMs(now: number): number {
    if (this.part) return this.#progressAt - this.#startedAt;
    return ((now - this.#startedAt) * this.#length) / this.#received;
  }

  async #fetch(stripe: Stripe, shape: StripeShape, onReceived?: OnReceived): Promise<PackPart> {
    const { copy, firstChunk, endChunk } = this.#wanted;
    const { hash } = at(stripe.packs, copy.index);
    const get = (range: ByteRange): Promise<Bytes> => this.#get(hash, range, onReceived);
    const spanRange = shape.spans(firstChunk, endChunk);
    const known = this.#context.heads.get(hash);
    let head: Bytes;
    let spans: Bytes;
    if (!known && firstChunk === 0) {
      const both = await get({ offset: 0, length: shape.headBytes + spanRange.length });
      [head, spans] = [both.slice(0, shape.headBytes), both.subarray(shape.headBytes)];
    } else {
      [head, spans] = await Promise.all([
        known ?? get({ offset: 0, length: shape.headBytes }),
        spanRange.length > 0 ? get(spanRange) : new Uint8Array(0),
      ]);
    }
    if (!known) {
      if (!(await isHeadOf(stripe, copy.index, head))) {
        throw new ProviderError('corrupt', DAMAGED);
      }
      this.#context.heads.set(hash, head);
    }
    return { index: copy.index, head, firstChunk, endChunk, spans };
  }

  async #get(hash: string, range: ByteRange, onReceived?: OnReceived): Promise<Bytes> {
    const { provider } = this.copy;
    const request = { length: range.length, received: 0 };
    this.#requests.push(request);
    const onProgress = (received: number): void => {
      onReceived?.(provider.label, received - request.received);
      request.received = received;
      this.#progressAt = performance.now();
    };
    const { buffers } = this.#context;
    const into = buffers.take(range.length);
    try {
      return await provider.getRange(`packs/${hash}`, range, {
        into,
        signal: this.#scope.signal,
        onProgress,
      });
    } catch (error) {
      buffers.give(into);
      throw error;
    }
  }
}

function asProviderError(error: unknown): ProviderError {
  if (!(error instanceof ProviderError)) {
    return new ProviderError('permanent', messageOf(error), { cause: error });
  }
  return error.fault === 'absent' ? new ProviderError('absent', 'its pack is missing') : error;
}
