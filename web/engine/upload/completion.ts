import type { VaultParts } from '../parts.ts';
import { completeStripes } from '../repair/vault-packs.ts';
import type { Stripe } from '../transfer/stripe.ts';

/**
 * Repairs the stripes that an upload took over with fewer than n packs. Often the last pack did
 * arrive, and only the record of that was cut off. Then nothing is downloaded or sent.
 * Yields the stripes as they are afterwards.
 */
export async function* completeResumed(
  parts: VaultParts,
  ids: readonly string[],
  signal: AbortSignal,
): AsyncGenerator<Stripe> {
  if (ids.length === 0) return;
  async function* stripes(): AsyncGenerator<Stripe> {
    for (const id of ids) {
      const stripe = await parts.catalog.stripe(id);
      if (stripe) yield stripe;
    }
  }
  await completeStripes(parts, stripes(), signal);
  yield* stripes();
}
