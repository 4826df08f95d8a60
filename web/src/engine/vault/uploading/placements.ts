import type { Stripe } from '../../transfer/stripe.ts';
import type { StripeSender } from '../../transfer/stripe-sender.ts';

/** Follows an upload's stripes while their last packs arrive, so that the catalog learns of those. */
export class Placements {
  /** Stripes whose placement is not final in the catalog, with the packs that it states. */
  readonly #open = new Map<StripeSender, number>();
  readonly #followed = new Set<string>();
  #fewestPacks = Number.POSITIVE_INFINITY;

  /** The fewest packs that any stripe has stored. */
  get fewestPacks(): number {
    return Math.min(this.#fewestPacks, ...[...this.#open.keys()].map((it) => it.storedCount));
  }

  follow(sender: StripeSender): void {
    this.#open.set(sender, 0);
    this.#followed.add(sender.stripe.id);
  }

  /** For a stripe that the upload relies on. It may be one of its own, and still on its way. */
  countHeld(stripe: Stripe): void {
    if (!this.#followed.has(stripe.id)) this.count(stripe);
  }

  /** For a stripe that no pack is on its way to. */
  count({ packs }: Stripe): void {
    const stored = packs.filter(({ holders }) => holders.length > 0).length;
    this.#fewestPacks = Math.min(this.#fewestPacks, stored);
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
