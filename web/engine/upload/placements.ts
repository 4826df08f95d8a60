import type { Stripe } from '../transfer/index.ts';
import type { UploadEvent } from './progress.ts';

/** A stripe of this upload whose placement is not final in the catalog. */
interface OpenStripe {
  stripe: Stripe;
  isSettled: boolean;
  /** How many stored packs `takeNews` last gave it with. */
  stated: number;
}

/** Folds an upload's events into the stripes that it relies on, and how many packs those have. */
export class Placements {
  /** Stored, but not accepted by the recorder yet, which takes stripes in their order. */
  readonly #queued = new Map<string, OpenStripe>();
  readonly #open = new Map<string, OpenStripe>();
  readonly #accepted = new Set<string>();
  /** Resumed stripes that lack packs, with the number that they have. */
  readonly #incomplete = new Map<string, number>();
  readonly #sent = new Set<string>();
  readonly #reused = new Set<string>();
  #fewestPacks = Number.POSITIVE_INFINITY;

  /** The fewest packs that any stripe has stored. */
  get fewestPacks(): number {
    const open = [...this.#open.values()].map(({ stripe }) => storedCountOf(stripe));
    return Math.min(this.#fewestPacks, ...new Set([...open, ...this.#incomplete.values()]));
  }

  /** The ids of the stripes that the upload stored itself, and of those that it found in the vault. */
  get stripes(): Record<'sent' | 'reused', Iterable<string>> {
    return { sent: this.#sent, reused: this.#reused };
  }

  /** The ids of the resumed stripes that lack packs. */
  get incomplete(): string[] {
    return [...this.#incomplete.keys()];
  }

  apply(event: UploadEvent): void {
    switch (event.type) {
      case 'stripe-stored':
        this.#queued.set(event.stripe.id, { stripe: event.stripe, isSettled: false, stated: 0 });
        break;
      case 'straggler-stored':
      case 'stripe-settled': {
        const { stripe, type } = event;
        const known = this.#open.get(stripe.id) ?? this.#queued.get(stripe.id);
        if (known) Object.assign(known, { stripe, isSettled: type === 'stripe-settled' });
        break;
      }
      case 'stripe-accepted':
        this.#open.set(event.id, this.#queued.get(event.id) as OpenStripe);
        this.#queued.delete(event.id);
        this.#accepted.add(event.id);
        break;
      case 'bytes-recounted':
        // Sending has stopped, so the stripes that were still queued are given up.
        this.#queued.clear();
        break;
      case 'stripe-held':
        if (this.#accepted.has(event.stripe.id)) break;
        this.#reused.add(event.stripe.id);
        this.#countSettled(event.stripe);
        break;
      case 'list-stored':
        this.#countSettled(event.stripe);
        break;
      case 'stripe-resumed': {
        const { id, packs } = event.stripe;
        const stored = event.packs ?? storedCountOf(event.stripe);
        this.#reused.add(id);
        if (stored < packs.length) this.#incomplete.set(id, stored);
        else this.#incomplete.delete(id);
      }
    }
  }

  /** The stripes that have gained packs since the last call, for the catalog to state. */
  takeNews(): Stripe[] {
    const news: Stripe[] = [];
    for (const [id, open] of this.#open) {
      const stored = storedCountOf(open.stripe);
      if (stored > open.stated) news.push(open.stripe);
      open.stated = stored;
      if (!open.isSettled) continue;
      this.#countSettled(open.stripe);
      this.#open.delete(id);
    }
    return news;
  }

  #countSettled(stripe: Stripe): void {
    if (!this.#reused.has(stripe.id)) this.#sent.add(stripe.id);
    if (this.#incomplete.has(stripe.id)) return;
    this.#fewestPacks = Math.min(this.#fewestPacks, storedCountOf(stripe));
  }
}

function storedCountOf({ packs }: Stripe): number {
  return packs.filter(({ holders }) => holders.length > 0).length;
}
