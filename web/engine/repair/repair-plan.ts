import type { Seats } from '../catalog/zone-slots.ts';
import type { ProviderProblem } from '../errors.ts';
import { type Muster, problemAt, type Seat, UNLISTED } from '../membership/member-survey.ts';
import type { TrackedProvider } from '../providers/tracked.ts';
import { piecesNeeded } from '../schemes/scheme.ts';
import type { PackCopies, PackCopy, Scrutiny } from '../transfer/pack-copies.ts';
import type { Stripe } from '../transfer/stripe.ts';
import type { Flaws } from './findings.ts';
import { hasSurplus, homesFor, stating } from './homes.ts';
import { flawsIn, isSound, type Sighting, surveyPack } from './stripe-survey.ts';

export const TOO_FEW_PACKS = 'Too few sound packs are within reach to rebuild';
export const NO_SPARE =
  'No provider is free to take what is lacking, as none may hold two packs of a stripe. Add one';

export interface MendTerms {
  muster: Muster;
  scrutiny: Scrutiny;
  /** Its packs count as lost, though they may be copied from it while it answers. */
  leaver?: { id: string; provider: TrackedProvider | undefined };
  /** Leaves alone every pack but the leaver's. */
  onlyLeaver?: boolean;
  /** The first choice for a pack that needs a new provider. */
  favourite?: string | undefined;
}

/** What one stripe needs. */
export interface MendPlan {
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
export async function planMending(
  stripe: Stripe,
  copies: PackCopies,
  known: Flaws,
  refusals: ReadonlyMap<string, ProviderProblem>,
  { muster, scrutiny, leaver, onlyLeaver, favourite }: MendTerms,
  seats: Seats,
): Promise<MendPlan> {
  const stays = (id: string): boolean => id !== leaver?.id;
  const leaversIndex = stripe.packs.findIndex(({ holders }) => !holders.every(stays));
  const concerns = (index: number): boolean => !onlyLeaver || index === leaversIndex;
  const plan: MendPlan = { stripe, sources: [], targets: [], obstacles: [], flaws: known };
  if (onlyLeaver && leaversIndex < 0) return plan;

  const surveys = await Promise.all(
    stripe.packs.map(({ hash, holders, tried }, index) => {
      const pack = { hash, holders: holders.filter(stays), tried: tried.filter(stays) };
      return surveyPack(muster, pack, index, async (copy) =>
        known[copy.id] === 'damaged'
          ? 'damaged'
          : copies.inspect(copy, concerns(index) ? scrutiny : 'length'),
      );
    }),
  );
  plan.flaws = flawsIn(surveys.flat(), known);
  // The leaver is not surveyed, and counts with its flaws for as long as it is a member.
  const leaversFlaw = leaver && muster.seat(leaver.id) && known[leaver.id];
  if (leaversFlaw) plan.flaws[leaver.id] = leaversFlaw;
  plan.sources = rankSources(surveys.flat());
  const staying = muster.charter.providers.filter(stays);
  const canSpare =
    hasSurplus(stripe, staying, muster.charter.r) &&
    surveys.filter((it) => it.some(isSound)).length >= piecesNeeded(stripe);
  if (leaver?.provider && !leaver.provider.isDown && leaversIndex >= 0) {
    plan.sources.unshift({ index: leaversIndex, id: leaver.id, provider: leaver.provider });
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
    const target = silent ? undefined : await firstWilling(muster, index, homes, refusals);
    const canBeMade =
      available.size >= piecesNeeded(stripe) || (index === leaversIndex && available.has(index));
    if (target && canBeMade) {
      plan.targets.push(target);
      plan.stripe = stating(plan.stripe, index, 'tried', target.id);
    } else {
      plan.obstacles.push(target ? TOO_FEW_PACKS : whyNoHome(muster, homes, refusals));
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
  muster: Muster,
  index: number,
  homes: readonly string[],
  refusals: ReadonlyMap<string, unknown>,
): Promise<PackCopy | undefined> {
  for (const id of homes) {
    const provider = !refusals.has(id) && (await muster.reach(id));
    if (provider) return { index, id, provider };
  }
  return undefined;
}

function whyNoHome(
  muster: Muster,
  [id]: readonly string[],
  refusals: ReadonlyMap<string, ProviderProblem>,
): string {
  if (id && !muster.seat(id)?.provider) {
    return `Provider ${id}: ${UNLISTED}. It may be healthy: repair with the newest recovery kit`;
  }
  if (id === undefined) return NO_SPARE;
  const seat = muster.seat(id) as Seat;
  const { provider, cause } = refusals.get(id) ?? problemAt(seat);
  if (seat.isEmpty) return `${provider}: ${cause}`;
  return `${provider}: ${cause}. Put that right and repair again, or replace the provider`;
}
