import type { Catalog } from '../catalog/index.ts';
import {
  claimantQuorum,
  handOverSlots,
  neededStripes,
  probeStripe,
  successionIn,
  type ZoneSlots,
} from '../catalog/index.ts';
import type { ProviderProblem } from '../errors.ts';
import type { Membership } from '../membership/index.ts';
import { MemberSurvey, NOT_IN_PROVIDERS_FILE, problemOfSlot } from '../membership/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { piecesNeeded } from '../schemes/index.ts';
import type { CheckDepth, Stripe, TransferContext } from '../transfer/index.ts';
import type { Many } from '../util/index.ts';
import { at } from '../util/index.ts';
import type { Findings, Flaws } from './findings.ts';
import {
  mayHold,
  type PackRepairOptions,
  type PackRepairResult,
  type RepairableStore,
  repairPacks,
} from './pack-repair.ts';
import { MaintenanceRun } from './run.ts';

export interface VaultPacksParts {
  catalog: Catalog;
  context: TransferContext;
  findings: Findings;
}

export interface VaultRepairOptions extends PackRepairOptions {
  /** The first choice for a pack that needs a new provider. */
  preferred?: string | undefined;
}

interface Choice {
  preferred?: string | undefined;
  zoneSlots: ZoneSlots;
}

/** The vault's own packs. They may move between providers, and the catalog says where they are. */
export class VaultPacks implements RepairableStore {
  readonly context: TransferContext;
  readonly #catalog: Catalog;
  readonly #findings: Findings;
  readonly #run: MaintenanceRun;
  readonly #survey: MemberSurvey;
  /** The providers that may take packs. */
  #staying: readonly string[];
  #choice: Choice = { zoneSlots: new Map() };

  constructor(
    { catalog, context, findings }: VaultPacksParts,
    run: MaintenanceRun,
    survey: MemberSurvey,
  ) {
    this.context = context;
    this.#catalog = catalog;
    this.#findings = findings;
    this.#run = run;
    this.#survey = survey;
    this.#staying = survey.config.providers;
  }

  /** Every stripe that the vault needs. */
  async repairAll(options: VaultRepairOptions): Promise<PackRepairResult> {
    await this.#run.beginWalk(options.onlyOldProvider ? 'moving' : 'repairing', this.#catalog);
    const isLost = (stripe: Stripe) => this.writeOffIfLost(stripe, options.checkDepth);
    return this.repair(neededStripes(this.#catalog, this.#run.signal, isLost), options);
  }

  /**
   * Whether a stripe of thumbnails is beyond repair. If so its flaws are forgotten, since no repair
   * would clear them. Where a pack is said to be damaged, only the contents of the others can tell.
   */
  async writeOffIfLost(stripe: Stripe, depth: CheckDepth): Promise<boolean> {
    const isSuspect = Object.values(await this.#findings.of(stripe.id)).includes('damaged');
    const options = {
      signal: this.#run.signal,
      checkDepth: isSuspect ? 'contents' : depth,
    } as const;
    if ((await probeStripe(this.context, stripe, options)) !== 'lost') return false;
    await this.#findings.save(stripe.id, {});
    return true;
  }

  async repair(stripes: Many<Stripe>, options: VaultRepairOptions): Promise<PackRepairResult> {
    const { config } = this.#survey;
    const { oldProvider, preferred } = options;
    const succession = successionIn(config, oldProvider?.id, preferred);
    const zoneSlots = await handOverSlots(this.#catalog, succession, this.#run.signal);
    this.#staying = config.providers.filter((id) => id !== oldProvider?.id);
    this.#choice = { preferred, zoneSlots };
    return repairPacks(this, stripes, options, this.#run);
  }

  has(id: string): boolean {
    return this.#survey.slot(id) !== undefined;
  }

  reach(id: string): Promise<TrackedProvider | undefined> {
    return this.#survey.reach(id);
  }

  knownFlaws({ id }: Stripe): Promise<Flaws> {
    return this.#findings.read(id);
  }

  saveFlaws({ id }: Stripe, flaws: Flaws): Promise<void> {
    return this.#findings.save(id, flaws);
  }

  candidatesFor(stripe: Stripe, index: number): string[] {
    return candidatesAmong(stripe, index, this.#staying, this.#choice);
  }

  hasSurplus(stripe: Stripe): boolean {
    return hasSurplusAmong(stripe, this.#staying, this.#survey.config.r);
  }

  obstacleAt(id: string, refusal: ProviderProblem | undefined): string {
    const slot = this.#survey.slot(id);
    if (!slot?.provider) {
      return `Provider ${id}: ${NOT_IN_PROVIDERS_FILE}. It may be healthy: repair with the newest recovery kit`;
    }
    const { provider, cause } = refusal ?? problemOfSlot(slot);
    if (slot.isEmpty) return `${provider}: ${cause}`;
    return `${provider}: ${cause}. Put that right and repair again, or replace the provider`;
  }

  /** A placement is no reference, so it revives nothing: the collector keeps a pack by its name. */
  async recordPlacements(stripes: Stripe[]): Promise<void> {
    const catalog = this.#catalog;
    const options = { signal: this.#run.signal, quorum: claimantQuorum(catalog.providerSet) };
    // A claim that another repair left half committed must be committed before it is acted on.
    if (stripes.length === 0) await catalog.spread(options);
    await catalog.commitAll('stripes', stripes, options);
    await catalog.reread(options);
  }

  recorded({ id }: Stripe): Promise<Stripe | undefined> {
    return this.#catalog.stripe(id);
  }

  onDone({ length }: Stripe): void {
    this.#run.advance(length);
  }
}

/** Gives these stripes the packs that they lack. Of the other packs it checks only the length. */
export async function completeStripes(
  parts: VaultPacksParts & { membership: Membership },
  stripes: Many<Stripe>,
  signal: AbortSignal,
): Promise<void> {
  const survey = await MemberSurvey.forWriting(parts.membership, signal);
  await new VaultPacks(parts, new MaintenanceRun(signal, undefined), survey).repair(stripes, {
    checkDepth: 'length',
  });
}

/**
 * The providers among `ids` that pack `index` may go to, best first: where it has been, then
 * `preferred`. The rest rotate by stripe, the same on every device, so that two repairs agree.
 * A pack of a zone has only its slot to go to.
 */
export function candidatesAmong(
  stripe: Stripe,
  index: number,
  ids: readonly string[],
  { preferred, zoneSlots }: Choice,
): string[] {
  const { holders, tried } = at(stripe.packs, index);
  const start = Number.parseInt(stripe.id.slice(0, 4), 16) % ids.length;
  const others = stripe.zoneKey
    ? [zoneSlots.get(stripe.zoneKey)?.[index] ?? '']
    : [preferred ?? '', ...ids.slice(start), ...ids];
  const order = [...holders, ...tried, ...others];
  return [...new Set(order)].filter((id) => ids.includes(id) && mayHold(stripe, index, id));
}

/**
 * Whether the stripe survives the vault's r losses among `ids` alone. A snapshot has a pack for
 * every provider, so it can do without the pack of one that retires.
 */
export function hasSurplusAmong(stripe: Stripe, ids: readonly string[], losses: number): boolean {
  const held = stripe.packs.filter(({ holders }) => holders.some((id) => ids.includes(id)));
  return held.length - piecesNeeded(stripe) >= losses;
}
