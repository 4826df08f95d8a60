import { at, sum } from '../util/index.ts';
import type { FileSource } from './source.ts';
import { fileBytesIn, type Stripe } from './stripe.ts';

/** A pack that no provider took: the id of the one that it was meant for, and the cause if known. */
export type UnsentPack = readonly [provider: string, cause: string | undefined];

/**
 * What the upload pipeline reports, as it happens. `id` is a stripe's, `pack` an index among its
 * packs, and `provider` a provider's id. Each stripe is encoded, then stored or abandoned, and
 * then settled.
 */
export type SendEvent = Readonly<
  | { type: 'file-unreadable'; file: FileSource; cause: string }
  // `length` counts the bytes of files in it.
  | { type: 'stripe-encoded'; id: string; length: number; packCount: number; packBytes: number }
  // The pack waits for this provider from now on, or for none.
  | { type: 'pack-waiting'; id: string; pack: number; provider: string | undefined }
  // `bytes` is negative when a request fails, and what it sent no longer counts.
  | { type: 'pack-progress'; id: string; pack: number; provider: string; bytes: number }
  // Half of the packs are stored. Any that is still on its way after `inMs` is late.
  | { type: 'packs-due'; id: string; inMs: number }
  // It has reached the write threshold. Its other packs may still be on their way.
  | { type: 'stripe-stored'; stripe: Stripe }
  | { type: 'stripe-abandoned'; id: string }
  | { type: 'straggler-stored'; stripe: Stripe }
  // None of its packs is on its way any more.
  | { type: 'stripe-settled'; stripe: Stripe; unsent: readonly UnsentPack[] }
>;

interface StripeInFlight {
  length: number;
  packBytes: number;
  packs: { sentBytes: number; waitingFor?: string | undefined }[];
  isBelowThreshold: boolean;
  lateAt: number;
}

/** Folds a pipeline's events into how far its sending has come. */
export class SendProgress {
  readonly #inFlight = new Map<string, StripeInFlight>();
  readonly #sentBytes = new Map<string, number>();
  readonly #lacking = new Map<string, string | undefined>();
  #storedDataBytes = 0;

  /** Bytes of packs, by provider id. */
  get sentBytes(): ReadonlyMap<string, number> {
    return this.#sentBytes;
  }

  /** The ids of providers that a settled stripe lacks a pack at, with the cause if it is known. */
  get lacking(): ReadonlyMap<string, string | undefined> {
    return this.#lacking;
  }

  /** The ids of providers that some stripe is waiting for, long after the others have finished. */
  get lateProviders(): string[] {
    const now = performance.now();
    const late = [...this.#inFlight.values()].filter(({ lateAt }) => now >= lateAt);
    return [...new Set(late.flatMap(({ packs }) => packs.flatMap((it) => it.waitingFor ?? [])))];
  }

  /** A stripe that is not stored yet counts by how far its leading `threshold` packs have come. */
  dataBytesSent(threshold: number): number {
    let bytes = this.#storedDataBytes;
    for (const { length, packBytes, packs, isBelowThreshold } of this.#inFlight.values()) {
      if (!isBelowThreshold) continue;
      const leading = packs.map(({ sentBytes }) => sentBytes).sort((a, b) => b - a);
      bytes += (sum(leading.slice(0, threshold)) / (threshold * packBytes)) * length;
    }
    return Math.round(bytes);
  }

  apply(event: SendEvent): void {
    if (event.type === 'file-unreadable') return;
    const id = 'id' in event ? event.id : event.stripe.id;
    const stripe = this.#inFlight.get(id);
    switch (event.type) {
      case 'stripe-encoded':
        this.#inFlight.set(id, {
          length: event.length,
          packBytes: event.packBytes,
          packs: Array.from({ length: event.packCount }, () => ({ sentBytes: 0 })),
          isBelowThreshold: true,
          lateAt: Number.POSITIVE_INFINITY,
        });
        break;
      case 'pack-waiting':
        if (stripe) at(stripe.packs, event.pack).waitingFor = event.provider;
        break;
      case 'pack-progress':
        if (stripe) at(stripe.packs, event.pack).sentBytes += event.bytes;
        this.#sentBytes.set(
          event.provider,
          (this.#sentBytes.get(event.provider) ?? 0) + event.bytes,
        );
        break;
      case 'packs-due':
        if (stripe) stripe.lateAt = performance.now() + event.inMs;
        break;
      case 'stripe-stored':
      case 'stripe-abandoned':
        if (stripe) stripe.isBelowThreshold = false;
        if (event.type === 'stripe-stored') this.#storedDataBytes += fileBytesIn(event.stripe);
        break;
      case 'stripe-settled':
        this.#inFlight.delete(id);
        for (const [provider, cause] of event.unsent) {
          this.#lacking.set(provider, cause ?? this.#lacking.get(provider));
        }
    }
  }
}
