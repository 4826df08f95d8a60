import { ProviderError, TooFewProvidersError } from '../errors.ts';
import type { TrackedProvider } from '../providers/index.ts';
import type { EncodedStripe } from '../schemes/index.ts';
import type { Budget, Bytes } from '../util/index.ts';
import { type AbortScope, abandonOnAbort, abortScope, at, Wakeup } from '../util/index.ts';
import type { TransferContext } from './context.ts';
import type { Placement } from './placement.ts';
import type { SendEvent, UnsentPack } from './send-events.ts';
import type { StageTicket } from './stage-clock.ts';
import { fileBytesIn, type PlacedPack, type Preparation, type Stripe } from './stripe.ts';

const SKIPPED = 'it was skipped';
/** A pack that is less late than this is not worth a user's attention. */
const LEAST_LATE_MS = 2000;

/** What the user may change while stripes are being sent. The pipeline only reads it. */
export interface SendControls {
  /** How many packs make a stripe stored. */
  readonly threshold: number;
  /** The ids of providers that are to get no packs. */
  readonly skipped?: ReadonlySet<string> | undefined;
  /** Calls `listener` after each change, until the returned function is called. */
  onChange?(listener: () => void): () => void;
}

interface SenderOptions {
  placement: Placement;
  controls: SendControls;
  emit(event: SendEvent): void;
}

interface OutgoingPack extends PlacedPack {
  index: number;
  /** The id of the provider that it is meant for. */
  member: string;
  /** Undefined once the buffer is back in the pool. */
  bytes: Bytes | undefined;
  /** The budget that `bytes` is counted in. */
  budget: Budget;
  sentBytes: number;
  request: AbortScope | undefined;
  /** The provider that the request is waiting for now, and a way to move on to the next. */
  target?: { id: string; scope: AbortScope } | undefined;
  /** Why its member did not take it. A full provider answers other requests, and so seems well. */
  cause?: string | undefined;
  /** Whether the request has met a provider that fails. */
  isTroubled(): boolean;
}

/** Sends the packs of one stripe. It owns their buffers, and their part of the memory budget. */
export class StripeSender {
  readonly #context: TransferContext;
  readonly #encoded: EncodedStripe & Preparation;
  readonly #packs: OutgoingPack[];
  readonly #packBytes: number;
  readonly #spares: string[];
  readonly #controls: SendControls;
  readonly #emit: SenderOptions['emit'];
  readonly #unsubscribe: (() => void) | undefined;
  readonly #startedAt = performance.now();
  readonly #changed = new Wakeup();
  #isFinishing = false;
  /** An error that is no provider's fault, and so ends the upload. */
  #defect: { error: unknown } | undefined;

  constructor(
    context: TransferContext,
    stripe: EncodedStripe & Preparation,
    packs: readonly Bytes[],
    { placement, controls, emit }: SenderOptions,
  ) {
    this.#context = context;
    this.#encoded = stripe;
    this.#packBytes = at(packs, 0).length;
    this.#spares = placement.spares;
    this.#controls = controls;
    this.#emit = emit;
    this.#packs = packs.map((bytes, index) => ({
      hash: at(stripe.packs, index).hash,
      holders: [],
      tried: [],
      index,
      member: at(placement.members, index),
      bytes,
      budget: context.memory,
      sentBytes: 0,
      request: undefined,
      isTroubled: () => false,
    }));
    this.#unsubscribe = controls.onChange?.(() => this.#followControls());
    emit({
      type: 'stripe-encoded',
      id: stripe.id,
      length: fileBytesIn(stripe),
      packCount: packs.length,
      packBytes: this.#packBytes,
    });
  }

  /** A copy of the stripe, with its placement so far. */
  get stripe(): Stripe {
    const packs = this.#packs.map(({ hash, holders, tried }) => ({
      hash,
      holders: [...holders],
      tried: tried.filter((id) => !holders.includes(id)),
    }));
    return { ...this.#encoded, packs };
  }

  get #storedCount(): number {
    return this.#packs.filter(({ holders }) => holders.length > 0).length;
  }

  /** A provider that the stripe is waiting for, after most others have finished. */
  get #laggard(): string | undefined {
    const waiting = this.#packs.filter(({ request }) => request);
    if (2 * this.#storedCount < this.#packs.length) return undefined;
    const [next] = waiting.sort((a, b) => b.sentBytes - a.sentBytes);
    return this.#context.providerSet.get(next?.tried.at(-1) ?? '')?.label;
  }

  get #unsent(): UnsentPack[] {
    return this.#idlePacks.map(({ member, cause }) => [member, cause]);
  }

  /**
   * Sends every pack that is neither stored nor on its way, and resolves once the threshold is
   * reached. It may be called again after a `TooFewProvidersError`.
   */
  async reach(ticket: StageTicket, signal: AbortSignal): Promise<void> {
    const controls = this.#controls;
    this.#sendIdlePacks(signal);
    while (this.#storedCount < controls.threshold || this.#isSeekingSpare) {
      signal.throwIfAborted();
      if (this.#defect) throw this.#defect.error;
      const possible = this.#packs.length - this.#idlePacks.length;
      if (possible < controls.threshold) {
        const causes = new Map(this.#unsent);
        const missing = this.#context.providerSet.problemsOf([...causes.keys()], (id) =>
          causes.get(id),
        );
        throw new TooFewProvidersError('Storing', controls.threshold, possible, missing);
      }
      ticket.move('network', this.#laggard);
      await this.#changed.wait();
    }
  }

  /**
   * Gives failed packs a last try, and lets all that are on their way go on as stragglers. Those
   * past that budget stay in the main one, and so hold later stripes to the slowest provider's pace.
   */
  async finish(isStored: boolean, signal: AbortSignal): Promise<void> {
    this.#isFinishing = true;
    // The catalog may state the stripe from now on, and a repair must know where packs may land.
    for (const { holders, tried, member } of this.#packs) {
      if (holders.length === 0 && !tried.includes(member)) tried.push(member);
    }
    this.#emit(
      isStored
        ? { type: 'stripe-stored', stripe: this.stripe }
        : { type: 'stripe-abandoned', id: this.#encoded.id },
    );
    if (!signal.aborted && !this.#defect) this.#sendIdlePacks(signal);
    const { stragglers } = this.#context;
    for (const pack of this.#packs) {
      if (!pack.request) {
        this.#release(pack);
      } else if (stragglers.tryAcquire(this.#packBytes)) {
        pack.budget.release(this.#packBytes);
        pack.budget = stragglers;
      }
    }
    while (this.#packs.some(({ request }) => request)) await this.#changed.wait();
    this.#unsubscribe?.();
    const unsent = signal.aborted ? [] : this.#unsent;
    this.#emit({ type: 'stripe-settled', stripe: this.stripe, unsent });
  }

  #followControls(): void {
    for (const { target } of this.#packs) {
      if (target && this.#isSkipped(target.id)) target.scope.abort();
    }
    this.#changed.wake();
  }

  #isSkipped(id: string): boolean {
    return this.#controls.skipped?.has(id) ?? false;
  }

  #setTarget(pack: OutgoingPack, target: OutgoingPack['target']): void {
    pack.target = target;
    this.#emit({
      type: 'pack-waiting',
      id: this.#encoded.id,
      pack: pack.index,
      provider: target?.id,
    });
  }

  /** Worth waiting for, since no pack turns to a spare once the stripe is finishing. */
  get #isSeekingSpare(): boolean {
    return this.#spares.length > 0 && this.#packs.some((it) => it.request && it.isTroubled());
  }

  get #idlePacks(): OutgoingPack[] {
    return this.#packs.filter(({ holders, request }) => holders.length === 0 && !request);
  }

  #sendIdlePacks(signal: AbortSignal): void {
    for (const pack of this.#idlePacks) void this.#send(pack, signal);
  }

  async #send(pack: OutgoingPack, signal: AbortSignal): Promise<void> {
    const request = abortScope(signal);
    pack.request = request;
    try {
      await this.#sendToAnyone(pack, request.signal);
    } catch (error) {
      if (!request.signal.aborted) this.#defect = { error };
    }
    request.abort();
    pack.request = undefined;
    if (pack.holders.length > 0 || this.#isFinishing) this.#release(pack);
    this.#changed.wake();
  }

  async #sendToAnyone(pack: OutgoingPack, signal: AbortSignal): Promise<void> {
    for (const id of [pack.member, ...this.#spares]) {
      if (this.#isFinishing && !pack.tried.includes(id)) continue;
      const scope = abortScope(signal);
      this.#setTarget(pack, { id, scope });
      try {
        if (!this.#isSkipped(id) && (await this.#sendTo(pack, id, scope.signal))) return;
      } catch (error) {
        if (signal.aborted || !scope.signal.aborted) throw error;
      } finally {
        scope.abort();
        this.#setTarget(pack, undefined);
      }
      if (id === pack.member && this.#isSkipped(id)) pack.cause = SKIPPED;
    }
  }

  async #sendTo(pack: OutgoingPack, id: string, signal: AbortSignal): Promise<boolean> {
    pack.isTroubled = () => true;
    const provider = await abandonOnAbort(this.#context.providerSet.reach(id), signal);
    signal.throwIfAborted();
    if (id === pack.member) pack.cause ??= this.#context.providerSet.get(id)?.fault?.message;
    if (!provider || (this.#isFinishing && !pack.tried.includes(id))) return false;
    const { failures } = provider;
    // A pack may be queued behind others that fail, and so meet no failure of its own for a while.
    pack.isTroubled = () =>
      id !== pack.member || provider.fault !== undefined || provider.failures > failures;
    // Two packs of a stripe never meet at one provider, even if it seemed to refuse the first.
    if (this.#packs.some((other) => other !== pack && other.tried.includes(id))) return false;
    if (!pack.tried.includes(id)) pack.tried.push(id);
    return this.#put(pack, id, provider, signal);
  }

  async #put(
    pack: OutgoingPack,
    id: string,
    provider: TrackedProvider,
    signal: AbortSignal,
  ): Promise<boolean> {
    const stripeId = this.#encoded.id;
    const onProgress = (sentBytes: number): void => {
      const bytes = sentBytes - pack.sentBytes;
      pack.sentBytes = sentBytes;
      this.#emit({ type: 'pack-progress', id: stripeId, pack: pack.index, provider: id, bytes });
    };
    try {
      await provider.put(`packs/${pack.hash}`, pack.bytes as Bytes, { signal, onProgress });
    } catch (error) {
      onProgress(0);
      if (!(error instanceof ProviderError)) throw error;
      if (id === pack.member) pack.cause = error.message;
      return false;
    }
    onProgress(this.#packBytes);
    pack.holders.push(id);
    if (this.#storedCount === Math.ceil(this.#packs.length / 2)) {
      // A pack is late once it has taken twice as long as half of the others.
      const inMs = Math.max(LEAST_LATE_MS, performance.now() - this.#startedAt);
      this.#emit({ type: 'packs-due', id: stripeId, inMs });
    }
    if (this.#isFinishing) this.#emit({ type: 'straggler-stored', stripe: this.stripe });
    return true;
  }

  #release(pack: OutgoingPack): void {
    if (!pack.bytes) return;
    this.#context.buffers.give(pack.bytes);
    pack.bytes = undefined;
    pack.budget.release(this.#packBytes);
  }
}
