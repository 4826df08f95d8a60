import { TooFewProvidersError } from '../errors.ts';
import type { ByteRange } from '../format/index.ts';
import type { PackPart } from '../schemes/index.ts';
import { pieceCount, piecesNeeded, StripeShape } from '../schemes/index.ts';
import type { Bytes } from '../util/index.ts';
import { at, sum, Wakeup } from '../util/index.ts';
import { moveDecodeJob } from './coder.ts';
import type { Problem, TransferContext } from './context.ts';
import { DAMAGED, type OnReceived, PackFetch } from './pack-fetch.ts';
import {
  type Copy,
  HEAD,
  type Need,
  planRequests,
  type ReadMode,
  rankCopies,
} from './read-plan.ts';
import { RetryPolicy } from './retry-policy.ts';
import type { StageTicket } from './stage-clock.ts';
import type { Stripe } from './stripe.ts';

const LAG_CHECK_MS = 50;

export interface StripeReadOptions {
  mode: ReadMode;
  signal: AbortSignal;
  ticket: StageTicket;
  /** The result then comes from the pool, and may hold other data beyond its own bytes. */
  reuseBuffers?: boolean | undefined;
  onReceived?: OnReceived | undefined;
  onProblem?: ((problem: Problem) => void) | undefined;
}

/** Reads one range of one stripe, and replaces whatever is missing, damaged or slow. */
export class StripeReader {
  readonly #context: TransferContext;
  readonly #stripe: Stripe;
  readonly #range: ByteRange;
  readonly #options: StripeReadOptions;
  readonly #shape: StripeShape;
  readonly #needs: Need[];
  readonly #copies = new Map<string, Copy>();
  readonly #fetches = new Set<PackFetch>();
  readonly #changed = new Wakeup();

  constructor(
    context: TransferContext,
    stripe: Stripe,
    range: ByteRange,
    options: StripeReadOptions,
  ) {
    this.#context = context;
    this.#stripe = stripe;
    this.#range = range;
    this.#options = options;
    this.#shape = new StripeShape(stripe, stripe.length);
    const takesShortcuts = options.mode === 'hedged' || options.mode === 'plain';
    this.#needs = this.#shape
      .partsOf(range)
      .map(({ chunk, shortcut }) => ({ chunk, shortcut: takesShortcuts ? shortcut : undefined }));
    if (this.#shape.scheme.keyHolder === 'packs') {
      this.#needs.push({ chunk: HEAD, shortcut: undefined });
    }
  }

  read(): Promise<Bytes> {
    const { memory, buffers } = this.#context;
    const { signal } = this.#options;
    const chunks = this.#needs.map(({ chunk }) => chunk).filter((chunk) => chunk !== HEAD);
    const spanBytes = sum(chunks.map((chunk) => this.#shape.spans(chunk).length));
    const mostBytes = this.#range.length + spanBytes * pieceCount(this.#stripe);
    return memory.run(mostBytes, signal, async () => {
      try {
        return await new RetryPolicy(false).retry(signal, (attempt) => this.#attempt(attempt));
      } finally {
        await this.#cancelPending();
        for (const { part } of this.#fetches) if (part) buffers.give(part.spans);
      }
    });
  }

  async #attempt(attempt: number): Promise<Bytes> {
    const { providerSet } = this.#context;
    if (attempt > 0) await Promise.all(providerSet.providers.map((it) => providerSet.identify(it)));
    for (const copy of this.#copies.values()) {
      if (copy.failure?.fault === 'transient') copy.failure = undefined;
    }
    for (;;) {
      await this.#fetchEnough();
      await this.#cancelPending();
      this.#options.ticket.move('coding');
      const bytes = await this.#decode();
      if (bytes) return bytes;
    }
  }

  async #fetchEnough(): Promise<void> {
    const { mode, signal } = this.#options;
    for (;;) {
      signal.throwIfAborted();
      const unmet = this.#needs.filter((need) => !this.#isMet(need));
      if (unmet.length === 0) return;
      if (mode === 'hedged') this.#markLagging();
      this.#askFor(unmet);
      if ([...this.#fetches].every((fetch) => fetch.part)) throw this.#shortfall(at(unmet, 0));
      this.#options.ticket.move('network', this.#laggard());
      await this.#changed.wait(mode === 'hedged' ? LAG_CHECK_MS : undefined);
    }
  }

  /** A provider that the read is waiting for, after most others have finished. */
  #laggard(): string | undefined {
    const pending = [...this.#fetches].filter((fetch) => !fetch.part);
    return 2 * pending.length <= this.#fetches.size
      ? pending.at(-1)?.copy.provider.label
      : undefined;
  }

  #isMet(need: Need): boolean {
    const arrived = this.#packsWith(need.chunk, (fetch) => fetch.part !== undefined);
    return this.#shape.canDecode(need, (index) => arrived.includes(index));
  }

  /** The packs whose piece of `chunk` is in one of the fetches that `counts`. */
  #packsWith(chunk: number, counts: (fetch: PackFetch) => boolean): number[] {
    return [...this.#fetches]
      .filter((fetch) => counts(fetch) && fetch.covers(chunk) && !fetch.copy.badChunks.has(chunk))
      .map(({ copy }) => copy.index);
  }

  #askFor(needs: readonly Need[]): void {
    const { mode } = this.#options;
    const enough = piecesNeeded(this.#stripe);
    const ranked = rankCopies(this.#usableCopies(), mode, enough);
    const isAsked = (copy: Copy, chunk: number): boolean =>
      [...this.#fetches].some((fetch) => fetch.copy === copy && fetch.covers(chunk));
    const requests = planRequests({
      needs,
      enough,
      greedy: mode === 'greedy',
      expected: (chunk) => this.#packsWith(chunk, ({ part, lagging }) => !!part || !lagging),
      candidates: (chunk) => ranked.filter((copy) => !isAsked(copy, chunk)),
    });
    for (const request of requests) {
      const fetch = new PackFetch(this.#context, this.#stripe, this.#shape, request, this.#options);
      this.#fetches.add(fetch);
      void fetch.settled.then(() => this.#onSettled(fetch));
    }
  }

  #usableCopies(): Copy[] {
    this.#stripe.packs.forEach(({ holders, tried }, index) => {
      for (const id of [...holders, ...tried]) {
        const provider = this.#context.providerSet.get(id);
        if (!provider || this.#copies.has(id)) continue;
        const confirmed = holders.includes(id);
        this.#copies.set(id, {
          index,
          provider,
          confirmed,
          failure: undefined,
          badChunks: new Set(),
        });
      }
    });
    return [...this.#copies.values()].filter(({ failure }) => !failure);
  }

  #onSettled(fetch: PackFetch): void {
    const { copy } = fetch;
    if (!fetch.part) this.#fetches.delete(fetch);
    if (fetch.failure) {
      copy.failure = fetch.failure;
      const { fault, message } = fetch.failure;
      const isLost = fault === 'corrupt' || (fault === 'absent' && copy.confirmed);
      if (isLost) this.#report(copy, message, fault === 'corrupt');
    }
    this.#changed.wake();
  }

  #markLagging(): void {
    const fetches = [...this.#fetches];
    for (const fetch of fetches) {
      if (fetch.part || fetch.lagging) continue;
      fetch.lagging = fetch.isOutrunBy(
        fetches.filter((other) => other !== fetch && !other.lagging),
      );
    }
  }

  async #cancelPending(): Promise<void> {
    const pending = [...this.#fetches].filter((fetch) => !fetch.part);
    for (const fetch of pending) {
      if (fetch.lagging) fetch.copy.provider.recordLag();
      fetch.cancel();
    }
    await Promise.all(pending.map((fetch) => fetch.settled));
  }

  /** Undefined when bad spans left too little; they are then marked, for others to replace. */
  async #decode(): Promise<Bytes | undefined> {
    const { coders, buffers } = this.#context;
    const { signal, reuseBuffers } = this.#options;
    const { offset, length } = this.#range;
    const arrived = [...this.#fetches].filter((fetch) => fetch.part);
    const result = await coders.run(signal, (coder) =>
      coder.decode(
        moveDecodeJob({
          stripe: this.#stripe,
          parts: arrived.map((fetch) => fetch.part as PackPart),
          offset,
          target: reuseBuffers ? buffers.take(length) : new Uint8Array(length),
        }),
      ),
    );
    arrived.forEach((fetch, position) => {
      fetch.part = result.parts[position];
    });
    for (const { part, chunk } of result.badSpans) {
      const { copy } = at(arrived, part);
      copy.badChunks.add(chunk);
      this.#report(copy, DAMAGED, true);
    }
    return result.decoded ? result.target : undefined;
  }

  #report({ provider, index }: Copy, cause: string, isDamaged: boolean): void {
    const name = at(this.#stripe.packs, index).hash.slice(0, 12);
    const message = `${provider.label}: ${cause} (${name}).`;
    const report = this.#options.onProblem ?? this.#context.report;
    const { id } = provider;
    const damaged = isDamaged && id ? { stripe: this.#stripe.id, provider: id } : undefined;
    report({ kind: 'pack', provider: provider.label, message, damaged });
  }

  #shortfall({ chunk }: Need): TooFewProvidersError {
    const sound = new Set(this.#packsWith(chunk, () => true));
    const lacking = this.#stripe.packs.filter((_, index) => !sound.has(index));
    const ids = lacking.flatMap(({ holders, tried }) => (holders.length > 0 ? holders : tried));
    const missing = this.#context.providerSet.problemsOf(ids, (id) => {
      const copy = this.#copies.get(id);
      return copy && (copy.failure?.message ?? DAMAGED);
    });
    const unsent = lacking.filter(({ holders, tried }) => holders.length + tried.length === 0);
    if (unsent.length > 0) {
      missing.push({ provider: `${unsent.length} more`, cause: 'down when the file was stored' });
    }
    return new TooFewProvidersError('Reading', piecesNeeded(this.#stripe), sound.size, missing);
  }
}
