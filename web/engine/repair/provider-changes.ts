import type { Catalog } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import type { MemberSurvey, NewProvider, Slot } from '../membership/index.ts';
import {
  MAX_RETIRED,
  membersOf,
  publishGeneration,
  repairRoots,
  secretOf,
} from '../membership/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import type { Coding } from '../schemes/index.ts';
import { count } from '../util/index.ts';
import { type ProviderRequest, planChange } from './change-plan.ts';
import { type LostFile, lossesIn } from './file-reports.ts';
import {
  type CatalogOutcome,
  type RepairParts,
  repairCatalog,
  repairOwnData,
  shortfallOf,
} from './repair.ts';
import type { MaintenanceOptions, MaintenanceRun } from './run.ts';
import { VaultPacks } from './vault-packs.ts';

export interface ChangeOptions extends MaintenanceOptions {
  /**
   * Given the recovery kit whenever it changes. It is awaited before a new provider is used, so
   * that no crash can leave the vault depending on credentials that nobody has kept.
   */
  keepKit?: ((kit: string) => void | Promise<void>) | undefined;
}

export interface ChangeReport {
  /** Packs that were copied or rebuilt. */
  packs: number;
  /** What a later repair has still to do, in sentences. */
  remaining: string[];
  /** Up to a thousand of the files that cannot be rebuilt. `remaining` names them too. */
  lostFiles: LostFile[];
}

interface ChangeParts extends RepairParts {
  /** `withdrawFrom` deletes what a retired provider holds of the share links. */
  links: { withdrawFrom(provider: TrackedProvider, signal: AbortSignal): Promise<void> };
}

/**
 * Adds a provider, retires one, or both. Each generation differs from the last by one provider, so
 * that any majority of the old and any of the new have one in common, and no record is overlooked.
 * Each step is skipped if an earlier try has made it, so a change that stopped can be run again.
 */
export class ProviderChange {
  readonly #parts: ChangeParts;
  readonly #run: MaintenanceRun;
  readonly #keepKit: ChangeOptions['keepKit'];

  constructor(parts: ChangeParts, run: MaintenanceRun, keepKit: ChangeOptions['keepKit']) {
    this.#parts = parts;
    this.#run = run;
    this.#keepKit = keepKit;
  }

  /** `coding` gives the vault's default. Whatever can be refused is refused before any change. */
  async make(request: ProviderRequest, coding: () => Coding): Promise<ChangeReport> {
    const parts = this.#parts;
    const { oldProvider, newProvider, lacksQuorum, ...plan } = await planChange(
      parts,
      this.#run,
      request,
      coding,
    );
    const slot = oldProvider && 'slot' in oldProvider ? oldProvider.slot : undefined;
    let { survey, obstacles } = lacksQuorum
      ? { survey: plan.survey, obstacles: [] as string[] }
      : await repairCatalog(parts, this.#run);
    if (newProvider) {
      // No record can be committed before the roots change, so both steps are one generation.
      const givenUp = lacksQuorum ? slot?.id : undefined;
      ({ survey, obstacles } = await this.#admit(survey, newProvider, givenUp, lacksQuorum));
    }
    let report: ChangeReport = { packs: 0, remaining: obstacles, lostFiles: [] };
    if (oldProvider) {
      const entry = 'slot' in oldProvider ? oldProvider.slot.provider : oldProvider.outsider;
      const id = 'slot' in oldProvider ? oldProvider.slot.id : oldProvider.formerId;
      const holding = entry && survey.holdings.get(entry);
      const provider = holding && !holding.foreign && !slot?.isEmpty ? entry : undefined;
      const moved =
        slot && !lacksQuorum
          ? await this.#retire(survey, slot, newProvider?.id, request.goneForGood)
          : 0;
      if (id) report = await this.#finish(survey, { id, provider }, newProvider?.id, moved);
      await this.#unlist(entry);
    }
    parts.session.forgetProblems();
    return report;
  }

  async #admit(
    survey: MemberSurvey,
    newProvider: NewProvider,
    givenUp: string | undefined,
    lacksQuorum: boolean,
  ): Promise<CatalogOutcome> {
    const { id, provider, listed } = newProvider;
    const { providers } = this.#parts.session;
    const after = listed
      ? providers.with(providers.indexOf(listed), provider)
      : [...providers, provider];
    await this.#list(after);
    if (!survey.slot(id)) await this.#publish(survey, newProvider, givenUp);
    const mayFill = (it: string): boolean => it === id;
    const outcome = await repairCatalog(this.#parts, this.#run, { mayFill, lacksQuorum });
    await announceChange(this.#parts.catalog, this.#run.signal);
    return outcome;
  }

  /** Moves its packs, and then takes it out of the roots. Gives the number of packs moved. */
  async #retire(
    before: MemberSurvey,
    { id, label }: Slot,
    preferred: string | undefined,
    goneForGood = false,
  ): Promise<number> {
    const parts = this.#parts;
    const result = await new VaultPacks(parts, this.#run, before).repairAll({
      oldProvider: { id, provider: await before.reach(id) },
      preferred,
      checkDepth: 'provider',
      onlyOldProvider: true,
    });
    const { losses } = await lossesIn(parts.catalog, result.lost, this.#run.signal);
    const blocking = [...result.obstacles, ...(goneForGood ? [] : losses)];
    if (blocking.length > 0) {
      const moved = result.repaired > 0 ? [`Moved ${count(result.repaired, 'other pack')}.`] : [];
      const advice =
        losses.length > 0 && !goneForGood
          ? 'Bring back any missing provider or remove those files and run "strew gc --now", ' +
            'and run the change again. Or run it as gone for good (--gone-for-good), which ' +
            'gives up what is left of them there.'
          : 'Then run the change again: it goes on from here.';
      throw new StrewError(
        'too-few-providers',
        `${label} is still one of the vault’s providers, because not all of its packs could be ` +
          `moved. ${[...blocking, ...moved, advice].join(' ')}`,
      );
    }
    // Moving may have taken hours, in which other devices went on writing and changing.
    const { survey } = await repairCatalog(parts, this.#run);
    if (survey.config.providers.join() !== before.config.providers.join()) {
      throw new StrewError(
        'exists',
        `Another device changed the providers meanwhile. Retire ${label} again.`,
      );
    }
    await this.#publish(survey, undefined, id);
    await repairRoots(parts.membership, this.#run.signal);
    await announceChange(parts.catalog, this.#run.signal);
    return result.repaired;
  }

  /** Once the old provider is retired: moves what it still holds, and removes the old roots. */
  async #finish(
    survey: MemberSurvey,
    oldProvider: { id: string; provider: TrackedProvider | undefined },
    preferred: string | undefined,
    moved: number,
  ): Promise<ChangeReport> {
    const parts = this.#parts;
    const shortfall = shortfallOf(parts.catalog, survey);
    if (shortfall) {
      const waiting =
        'The vault stays read-only, and its packs are not rebuilt, until more providers are ' +
        `replaced or come back. ${shortfall.message}`;
      return { packs: moved, remaining: [waiting], lostFiles: [] };
    }
    if (oldProvider.provider)
      await parts.links.withdrawFrom(oldProvider.provider, this.#run.signal);
    const { repaired, remaining, lostFiles } = await repairOwnData(
      parts,
      this.#run,
      { quick: true },
      { oldProvider, preferred },
    );
    return { packs: moved + repaired.packs, remaining, lostFiles };
  }

  async #publish(
    survey: MemberSurvey,
    newProvider: NewProvider | undefined,
    oldProvider?: string,
  ): Promise<void> {
    const { session } = this.#parts;
    const before = membersOf(survey.config);
    const members = [
      ...before.filter(({ id }) => id !== oldProvider),
      ...(newProvider ? [newProvider] : []),
    ];
    const retired = [
      ...survey.config.retired.filter(({ id }) => id !== newProvider?.id),
      ...before.filter(({ id }) => id === oldProvider),
    ];
    const terms = {
      providers: members.map(({ id }) => id),
      addresses: members.map(({ address }) => address),
      retired: retired.slice(-MAX_RETIRED),
    };
    const secret = secretOf(session.platform.core, survey.generation);
    const lacksQuorum = newProvider !== undefined && oldProvider !== undefined;
    this.#run.begin('roots');
    if (!lacksQuorum) await announceChange(this.#parts.catalog, this.#run.signal);
    await publishGeneration(
      this.#parts.membership,
      survey,
      { config: terms, secret, newProvider, lacksQuorum },
      session.signal,
    );
  }

  #unlist(provider: TrackedProvider | undefined): Promise<void> {
    return this.#list(this.#parts.session.providers.filter((it) => it !== provider));
  }

  #list(providers: readonly TrackedProvider[]): Promise<void> {
    return this.#parts.membership.setProviders(providers, this.#keepKit);
  }
}

/**
 * Commits an empty record, unless the vault is read-only. The one before new roots makes release 1
 * refuse the vault. The one after them makes other devices look at the roots.
 */
export async function announceChange(catalog: Catalog, signal: AbortSignal): Promise<void> {
  await catalog.sync(signal);
  if (catalog.shortfall) return;
  await catalog.commit({}, { signal });
  await catalog.settled();
}

/** What the user vouches for by giving a provider up as gone for good. */
export const GONE_FOR_GOOD =
  'You vouch that this provider is lost for good, and that no other device still uses it. What ' +
  'only it holds is given up. If another device goes on with it, the vault splits into two halves ' +
  'that can never be merged.';

/** After a retirement. The old provider's packs may be needed until the vault is whole. */
export function describeRetirement({ packs, remaining }: ChangeReport): string {
  const when = remaining.length > 0 ? ' once the vault is sound again' : '';
  return `Moved ${count(packs, 'pack')}. What is left at the old provider can be erased${when}.`;
}
