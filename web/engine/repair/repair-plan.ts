import type { Seats } from '../catalog/zone-slots.ts';
import type { ProviderProblem } from '../errors.ts';
import { type MemberSurvey, problemAt, type Slot, UNLISTED } from '../membership/member-survey.ts';
import type { TrackedProvider } from '../providers/tracked.ts';
import { piecesNeeded } from '../schemes/scheme.ts';
import type { CheckDepth, PackCopies, PackCopy } from '../transfer/pack-copies.ts';
import type { Stripe } from '../transfer/stripe.ts';
import type { Flaws } from './findings.ts';
import { hasSurplus, homesFor, stating } from './homes.ts';
import { flawsIn, isSound, type Sighting, surveyPack } from './stripe-survey.ts';

export const TOO_FEW_PACKS = 'Too few sound packs are within reach to rebuild';
export const NO_SPARE =
  'No provider is free to take what is lacking, as none may hold two packs of a stripe. Add one';

export interface RepairTerms {
  memberSurvey: MemberSurvey;
  checkDepth: CheckDepth;
  /** Its packs count as lost, though they may be copied from it while it answers. */
  oldProvider?: { id: string; provider: TrackedProvider | undefined };
  /** Leaves alone every pack but the old provider's. */
  onlyOldProvider?: boolean;
  /** The first choice for a pack that needs a new provider. */
  favourite?: string | undefined;
}

/** What one stripe needs. */
export interface RepairPlan {
  /** With every target stated as tried, and every pack that was found as held. */
  stripe: Stripe;
  /** Best first. */
  sources: PackCopy[];
  targets: PackCopy[];
  /** The cause for each pack that is lacking and has no target. */
  obstacles: string[];
  flaws: Flaws;
}

/** `refusals` are by the id of a provider that has failed to take a pack. */
export async function planRepairing(
  stripe: Stripe,
  copies: PackCopies,
  known: Flaws,
  refusals: ReadonlyMap<string, ProviderProblem>,
  { memberSurvey, checkDepth, oldProvider, onlyOldProvider, favourite }: RepairTerms,
  seats: Seats,
): Promise<RepairPlan> {
  const stays = (id: string): boolean => id !== oldProvider?.id;
  const oldProvidersIndex = stripe.packs.findIndex(({ holders }) => !holders.every(stays));
  const concerns = (index: number): boolean => !onlyOldProvider || index === oldProvidersIndex;
  const plan: RepairPlan = { stripe, sources: [], targets: [], obstacles: [], flaws: known };
  if (onlyOldProvider && oldProvidersIndex < 0) return plan;

  const surveys = await Promise.all(
    stripe.packs.map(({ hash, holders, tried }, index) => {
      const pack = { hash, holders: holders.filter(stays), tried: tried.filter(stays) };
      return surveyPack(memberSurvey, pack, index, async (copy) =>
        known[copy.id] === 'damaged'
          ? 'damaged'
          : copies.inspect(copy, concerns(index) ? checkDepth : 'length'),
      );
    }),
  );
  plan.flaws = flawsIn(surveys.flat(), known);
  // The old provider is not surveyed, and counts with its flaws for as long as it is a member.
  const oldProvidersFlaw =
    oldProvider && memberSurvey.slot(oldProvider.id) && known[oldProvider.id];
  if (oldProvidersFlaw) plan.flaws[oldProvider.id] = oldProvidersFlaw;
  plan.sources = rankSources(surveys.flat());
  const staying = memberSurvey.config.providers.filter(stays);
  const canSpare =
    hasSurplus(stripe, staying, memberSurvey.config.r) &&
    surveys.filter((it) => it.some(isSound)).length >= piecesNeeded(stripe);
  if (oldProvider?.provider && !oldProvider.provider.isDown && oldProvidersIndex >= 0) {
    plan.sources.unshift({
      index: oldProvidersIndex,
      id: oldProvider.id,
      provider: oldProvider.provider,
    });
  }
  const available = new Set(plan.sources.map(({ index }) => index));

  for (const [index, sightings] of surveys.entries()) {
    const sound = sightings.find(isSound);
    if (sound) plan.stripe = stating(plan.stripe, index, 'holders', sound.id);
    if (sound || !concerns(index)) continue;
    // An unreachable holder is unknown, not empty. Only retiring it gives its packs to others.
    const silent = sightings.find(({ isHolder, state }) => isHolder && state === 'unknown');
    const homes = silent
      ? [silent.id]
      : homesFor(plan.stripe, index, staying, { favourite, seats });
    if (homes.length === 0 && canSpare) continue;
    const target = silent ? undefined : await firstWilling(memberSurvey, index, homes, refusals);
    const canBeMade =
      available.size >= piecesNeeded(stripe) ||
      (index === oldProvidersIndex && available.has(index));
    if (target && canBeMade) {
      plan.targets.push(target);
      plan.stripe = stating(plan.stripe, index, 'tried', target.id);
    } else {
      plan.obstacles.push(target ? TOO_FEW_PACKS : whyNoHome(memberSurvey, homes, refusals));
    }
  }
  return plan;
}

/** A damaged copy comes last, for the pieces of it that are still sound. */
function rankSources(sightings: readonly Sighting[]): PackCopy[] {
  return (['sound', 'unknown', 'damaged'] as const).flatMap((rank) =>
    sightings.flatMap(({ copy, state }) => (copy && state === rank ? copy : [])),
  );
}

async function firstWilling(
  memberSurvey: MemberSurvey,
  index: number,
  homes: readonly string[],
  refusals: ReadonlyMap<string, unknown>,
): Promise<PackCopy | undefined> {
  for (const id of homes) {
    const provider = !refusals.has(id) && (await memberSurvey.reach(id));
    if (provider) return { index, id, provider };
  }
  return undefined;
}

function whyNoHome(
  memberSurvey: MemberSurvey,
  [id]: readonly string[],
  refusals: ReadonlyMap<string, ProviderProblem>,
): string {
  if (id && !memberSurvey.slot(id)?.provider) {
    return `Provider ${id}: ${UNLISTED}. It may be healthy: repair with the newest recovery kit`;
  }
  if (id === undefined) return NO_SPARE;
  const slot = memberSurvey.slot(id) as Slot;
  const { provider, cause } = refusals.get(id) ?? problemAt(slot);
  if (slot.isEmpty) return `${provider}: ${cause}`;
  return `${provider}: ${cause}. Put that right and repair again, or replace the provider`;
}
