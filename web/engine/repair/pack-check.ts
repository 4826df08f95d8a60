import type { MemberSurvey } from '../membership/member-survey.ts';
import type { CopyState, PackCopy } from '../transfer/pack-copies.ts';
import type { PlacedPack } from '../transfer/stripe.ts';
import type { Flaws } from './findings.ts';

/** A place where the catalog says that a pack is, or may be. */
export interface Sighting {
  id: string;
  /** Undefined when its provider cannot be reached. */
  copy: PackCopy | undefined;
  /** False where the pack was only tried, so that its absence is no loss. */
  isHolder: boolean;
  state: CopyState;
}

/** Looks at a pack's holders, and if none is sound, at the providers that it was tried at. */
export async function surveyPack(
  memberSurvey: MemberSurvey,
  { holders, tried }: PlacedPack,
  index: number,
  inspect: (copy: PackCopy) => Promise<CopyState>,
): Promise<Sighting[]> {
  const lookAt = (ids: string[], isHolder: boolean): Promise<Sighting[]> =>
    Promise.all(
      ids
        .filter((id) => memberSurvey.slot(id))
        .map(async (id) => {
          const provider = await memberSurvey.reach(id);
          const copy = provider && { index, id, provider };
          return { id, copy, isHolder, state: copy ? await inspect(copy) : 'unknown' };
        }),
    );
  const held = await lookAt(holders, true);
  return held.some(isSound) ? held : [...held, ...(await lookAt(tried, false))];
}

export function isSound({ state }: Sighting): boolean {
  return state === 'sound';
}

/** A provider that gives no answer now keeps the flaw that it was known to have. */
export function flawsIn(sightings: readonly Sighting[], known: Flaws): Flaws {
  const flaws: Flaws = {};
  for (const { id, copy, isHolder, state } of sightings) {
    if (state === 'sound' || (state !== 'damaged' && !isHolder)) continue;
    const flaw = state === 'unknown' ? (known[id] ?? (copy && state)) : state;
    if (flaw) flaws[id] = flaw;
  }
  return flaws;
}
