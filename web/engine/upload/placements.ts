import type { Stripe } from '../transfer/stripe.ts';
import type { StripeSender } from '../transfer/stripe-sender.ts';

/** Follows an upload's stripes while their last packs arrive, so that the catalog learns of those. */
export class Placements {
  /** Stripes whose placement is not final in the catalog, with the packs that it states. */
  readonly #open = new Map<StripeSender, number>();
  readonly #followed = new Set<string>();
  /** Resumed stripes that lack packs, with the number that they have. */
  readonly #incomplete = new Map<string, number>();
  readonly #sent = new Set<string>();
  readonly #reused = new Set<string>();
  #fewestPacks = Number.POSITIVE_INFINITY;

  /** The fewest packs that any stripe has stored. */
  get fewestPacks(): number {
    const open = [...this.#open.keys()].map(({ storedCount }) => storedCount);
    return Math.min(this.#fewestPacks, ...new Set([...open, ...this.#incomplete.values()]));
  }

  /** The ids of the stripes that the upload stored itself, and of those that it found in the vault. */
  get stripes(): Record<'sent' | 'reused', Iterable<string>> {
    return { sent: this.#sent, reused: this.#reused };
  }

  get incomplete(): string[] {
    return [...this.#incomplete.keys()];
  }

  follow(sender: StripeSender): void {
    this.#open.set(sender, 0);
    this.#followed.add(sender.stripe.id);
  }

  /** For a stripe that the upload relies on. It may be one of its own, and still on its way. */
  countHeld(stripe: Stripe): void {
    if (this.#followed.has(stripe.id)) return;
    this.#reused.add(stripe.id);
    this.count(stripe);
  }

  /** For a stripe that no pack is on its way to. */
  count(stripe: Stripe): void {
    if (!this.#reused.has(stripe.id)) this.#sent.add(stripe.id);
    if (this.#incomplete.has(stripe.id)) return;
    this.#fewestPacks = Math.min(this.#fewestPacks, storedCountOf(stripe));
  }

  /** For a stripe of an interrupted upload. It may be counted again once it has been completed. */
  countResumed(stripe: Stripe): void {
    this.#reused.add(stripe.id);
    const stored = storedCountOf(stripe);
    if (stored < stripe.packs.length) this.#incomplete.set(stripe.id, stored);
    else this.#incomplete.delete(stripe.id);
  }

  /** The stripes that have more packs than were last taken. */
  takeNews(): Stripe[] {
    const news: Stripe[] = [];
    for (const [sender, stated] of this.#open) {
      if (sender.storedCount > stated) news.push(sender.stripe);
      this.#open.set(sender, sender.storedCount);
      if (sender.isSending) continue;
      this.count(sender.stripe);
      this.#open.delete(sender);
    }
    return news;
  }
}

function storedCountOf({ packs }: Stripe): number {
  return packs.filter(({ holders }) => holders.length > 0).length;
}
