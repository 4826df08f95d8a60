import { MemberSurvey } from '../membership/member-survey.ts';
import type { VaultParts } from '../parts.ts';
import { PackRepairer } from '../repair/pack-repairer.ts';
import { Run } from '../repair/run.ts';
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
  const terms = {
    memberSurvey: await MemberSurvey.forWriting(parts.membership, signal),
    checkDepth: 'length' as const,
  };
  await new PackRepairer(parts, new Run(signal, undefined), terms).repair(stripes());
  yield* stripes();
}
