import type { MemberSurvey } from '../membership/member-survey.ts';
import type { VaultParts } from '../parts.ts';
import { type CopyState, PackCopies } from '../transfer/pack-copies.ts';
import type { PlacedPack, Stripe } from '../transfer/stripe.ts';
import { getOrAdd } from '../util/lists.ts';
import { count } from '../util/text.ts';
import type { Flaws } from './findings.ts';
import { hasSurplus } from './homes.ts';
import type { Run } from './run.ts';
import { flawsIn, isSound, type Sighting, surveyPack } from './stripe-survey.ts';
import type { VerifyDepth } from './verify.ts';

/** A pack that was listed and cannot be fetched is damaged, or the next listing would clear it. */
function flawsFound(sightings: readonly Sighting[], known: Flaws): Flaws {
  const flaws = flawsIn(sightings, known);
  for (const [id, flaw] of Object.entries(flaws)) {
    if (flaw === 'missing' && known[id] !== 'missing') flaws[id] = 'damaged';
  }
  return flaws;
}

/** Checks stripes, counts their packs by provider and state, and notes the flaws it finds. */
export class PackCensus {
  stripes = 0;
  /** By provider id: why a pack there could not be checked. */
  readonly causes = new Map<string, string>();
  readonly #parts: VaultParts;
  readonly #run: Run;
  readonly #memberSurvey: MemberSurvey;
  readonly #depth: VerifyDepth;
  readonly #packs = new Map<string, Record<CopyState, number>>();
  #unplaced = 0;

  constructor(parts: VaultParts, run: Run, memberSurvey: MemberSurvey, depth: VerifyDepth) {
    this.#parts = parts;
    this.#run = run;
    this.#memberSurvey = memberSurvey;
    this.#depth = depth;
  }

  get faults(): string[] {
    if (this.#unplaced === 0) return [];
    return [`No provider of this vault has taken ${count(this.#unplaced, 'pack')}.`];
  }

  packsAt(id: string): Record<CopyState, number> {
    return getOrAdd(this.#packs, id, () => ({ sound: 0, missing: 0, damaged: 0, unknown: 0 }));
  }

  async add(stripe: Stripe, signal: AbortSignal): Promise<void> {
    const { context, findings } = this.#parts;
    const copies = new PackCopies(context, stripe, { signal, onReceived: this.#run.onReceived });
    const known = await findings.read(stripe.id);
    const surveys = await Promise.all(
      stripe.packs.map((pack, index) =>
        surveyPack(this.#memberSurvey, pack, index, async (copy) => {
          if (this.#depth === 'known') return this.#recall(copy.id, pack, known);
          // A sample could miss damage that is already known, and so clear it.
          const isSample = this.#depth === 'quick' && known[copy.id] !== 'damaged';
          const state = await copies.inspect(copy, isSample ? 'sample' : 'whole');
          const cause = state === 'unknown' && copy.provider.fault?.message;
          if (cause) this.causes.set(copy.id, cause);
          return state;
        }),
      ),
    );
    if (!(await this.#wasCollected(stripe, surveys.flat(), signal))) {
      this.stripes += 1;
      for (const sightings of surveys) this.#count(stripe, sightings);
      if (this.#depth !== 'known')
        await findings.note(stripe.id, flawsFound(surveys.flat(), known));
    }
    this.#run.advance(stripe.length);
  }

  #recall(id: string, { holders }: PlacedPack, known: Flaws): CopyState {
    return known[id] ?? (holders.includes(id) ? 'sound' : 'missing');
  }

  /** A pack with one sound copy is whole, whatever has become of others. */
  #count(stripe: Stripe, sightings: readonly Sighting[]): void {
    const { providers, r } = this.#memberSurvey.config;
    const sound = sightings.filter(isSound);
    const counted = sound.length > 0 ? sound : sightings.filter(({ isHolder }) => isHolder);
    if (counted.length === 0 && !hasSurplus(stripe, providers, r)) this.#unplaced += 1;
    for (const { id, state } of counted) this.packsAt(id)[state] += 1;
  }

  /** The collector may have taken a stripe since the walk began. That is no damage. */
  async #wasCollected(
    { id }: Stripe,
    sightings: readonly Sighting[],
    signal: AbortSignal,
  ): Promise<boolean> {
    const { catalog } = this.#parts;
    const isLoss = ({ id, isHolder, state }: Sighting): boolean =>
      isHolder && state === 'missing' && this.#memberSurvey.slot(id)?.rootState === 'sound';
    if (this.#depth === 'known' || !sightings.some(isLoss)) return false;
    await catalog.sync(signal);
    return (await catalog.stripe(id)) === undefined;
  }
}
