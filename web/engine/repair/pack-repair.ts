import { ProviderError, type ProviderProblem } from '../errors.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { piecesNeeded, StripeShape } from '../schemes/index.ts';
import type { Stripe } from '../transfer/index.ts';
import { type CheckDepth, PackCopies, type PackCopy, StripeRebuilder } from '../transfer/index.ts';
import type { Bytes } from '../util/index.ts';
import { at, count, forEachAhead, type Many, mapAhead } from '../util/index.ts';
import type { Flaws } from './findings.ts';
import { type CopyResult, checkStripe, flawsIn, isSound, type PackStore } from './pack-check.ts';
import type { MaintenanceRun } from './run.ts';

/** Stripes whose new placements share a record: a gigabyte of data. */
const STRIPES_PER_RECORD = 64;
/** A browser has six connections to a host. */
const PLANS_AT_ONCE = 5;
const STRIPES_AT_ONCE = 3;

export const TOO_FEW_PACKS = 'Too few sound packs are within reach to rebuild';
const NO_SPARE =
  'No provider is free to take what is lacking, as none may hold two packs of a stripe. Add one';

/** What differs between repairing the vault and a link: where a pack may go, and how that is recorded. */
export interface RepairableStore extends PackStore {
  /** The ids of the providers that pack `index` may go to, best first. */
  candidatesFor(stripe: Stripe, index: number): string[];
  /** Whether the stripe can do without a pack that has nowhere to go. */
  hasSurplus(stripe: Stripe): boolean;
  /** Why a provider takes no pack, as a sentence without its full stop. */
  obstacleAt(id: string, refusal: ProviderProblem | undefined): string;
  /** Makes these placements durable, and learns of those that other devices have made. */
  recordPlacements(stripes: Stripe[]): Promise<void>;
  /** The stripe as it is recorded now; undefined if it has been deleted. */
  recorded(stripe: Stripe): Promise<Stripe | undefined>;
  saveFlaws(stripe: Stripe, flaws: Flaws): Promise<void>;
  /** Called once for each stripe, for progress. */
  onDone?(stripe: Stripe): void;
}

export interface PackRepairOptions {
  checkDepth: CheckDepth;
  /** Its packs count as lost, though they may be copied from it while it answers. */
  oldProvider?: { id: string; provider: TrackedProvider | undefined };
  /** Leaves alone every pack but the old provider's. */
  onlyOldProvider?: boolean;
}

export interface PackRepairResult {
  repaired: number;
  /** Sentences on the packs that could be made, but that no provider has taken. */
  obstacles: string[];
  /** Sentences on the providers that refused a pack, and that no obstacle names. */
  refusals: string[];
  /** The ids of the stripes that have too few sound packs to rebuild from. */
  lost: ReadonlySet<string>;
}

/** Gives each pack of these stripes that lacks a sound copy a new one. */
export function repairPacks(
  store: RepairableStore,
  stripes: Many<Stripe>,
  options: PackRepairOptions,
  run: MaintenanceRun,
): Promise<PackRepairResult> {
  return new PackRepairer(store, options, run).repair(stripes);
}

/** What one stripe needs. */
interface Plan {
  /** The placement that the store has. */
  recorded: Stripe;
  /** That placement, with every target as tried, and every pack that was found as held. */
  stripe: Stripe;
  /** Best first. */
  sources: PackCopy[];
  targets: PackCopy[];
  /** The cause for each pack that is lacking and has no target. */
  obstacles: string[];
  flaws: Flaws;
}

class PackRepairer {
  readonly #store: RepairableStore;
  readonly #options: PackRepairOptions;
  readonly #run: MaintenanceRun;
  /** By the id of a provider that has failed to take a pack. It is sent no more. */
  readonly #refusals = new Map<string, ProviderProblem>();
  /** The number of packs that each cause leaves lacking. */
  readonly #obstacles = new Map<string, number>();
  readonly #lost = new Set<string>();
  #repaired = 0;

  constructor(store: RepairableStore, options: PackRepairOptions, run: MaintenanceRun) {
    this.#store = store;
    this.#options = options;
    this.#run = run;
  }

  async repair(stripes: Many<Stripe>): Promise<PackRepairResult> {
    const batch: Plan[] = [];
    const plans = mapAhead(stripes, PLANS_AT_ONCE, this.#run.signal, (stripe, signal) =>
      this.#plan(stripe, signal),
    );
    for await (const plan of plans) {
      const isSettled = plan.stripe === plan.recorded && plan.targets.length === 0;
      if (isSettled && plan.obstacles.length === 0) await this.#finish(plan);
      else if (batch.push(plan) >= STRIPES_PER_RECORD) await this.#repairBatch(batch.splice(0));
    }
    await this.#repairBatch(batch);
    const obstacles = [...this.#obstacles].map(
      ([cause, packs]) => `${cause} (${count(packs, 'pack')}).`,
    );
    const refusals = [...this.#refusals.values()]
      .filter(({ provider }) => !obstacles.some((it) => it.startsWith(`${provider}:`)))
      .map(({ provider, cause }) => `${provider} refused a pack: ${cause}.`);
    return { repaired: this.#repaired, obstacles, refusals, lost: this.#lost };
  }

  async #plan(stripe: Stripe, signal: AbortSignal): Promise<Plan> {
    const store = this.#store;
    const { checkDepth, oldProvider: old, onlyOldProvider } = this.#options;
    const known = await store.knownFlaws(stripe);
    const oldIndex = stripe.packs.findIndex(({ holders }) => old && holders.includes(old.id));
    const concerns = (index: number): boolean => !onlyOldProvider || index === oldIndex;
    const plan: Plan = {
      recorded: stripe,
      stripe,
      sources: [],
      targets: [],
      obstacles: [],
      flaws: known,
    };
    if (onlyOldProvider && oldIndex < 0) return plan;

    const copies = new PackCopies(store.context, stripe, {
      signal,
      onReceived: this.#run.onReceived,
    });
    const staying = {
      has: (id: string) => id !== old?.id && store.has(id),
      reach: (id: string) => store.reach(id),
    };
    const results = await checkStripe(staying, stripe, async (copy) =>
      known[copy.id] === 'damaged'
        ? 'damaged'
        : copies.inspect(copy, concerns(copy.index) ? checkDepth : 'length'),
    );
    plan.flaws = flawsIn(results.flat(), known);
    // The old provider is not checked, and counts with its flaws for as long as it is a member.
    const oldFlaw = old && store.has(old.id) && known[old.id];
    if (oldFlaw) plan.flaws[old.id] = oldFlaw;
    plan.sources = rankSources(results.flat());
    if (old?.provider && !old.provider.isDown && oldIndex >= 0) {
      plan.sources.unshift({ index: oldIndex, id: old.id, provider: old.provider });
    }
    const needed = piecesNeeded(stripe);
    const available = new Set(plan.sources.map(({ index }) => index));
    const canSpare =
      store.hasSurplus(stripe) && results.filter((it) => it.some(isSound)).length >= needed;

    for (const [index, found] of results.entries()) {
      const sound = found.find(isSound);
      if (sound) plan.stripe = withProvider(plan.stripe, index, 'holders', sound.id);
      if (sound || !concerns(index)) continue;
      // An unreachable holder is unknown, not empty. Only retiring it gives its packs to others.
      const silent = found.find(({ isHolder, state }) => isHolder && state === 'unknown');
      const candidates = silent ? [silent.id] : store.candidatesFor(plan.stripe, index);
      const [best] = candidates;
      if (best === undefined && canSpare) continue;
      const target = silent ? undefined : await this.#firstUsable(index, candidates);
      if (!target) {
        plan.obstacles.push(
          best === undefined ? NO_SPARE : store.obstacleAt(best, this.#refusals.get(best)),
        );
      } else if (available.size >= needed || (index === oldIndex && available.has(index))) {
        plan.targets.push(target);
        plan.stripe = withProvider(plan.stripe, index, 'tried', target.id);
      } else {
        plan.obstacles.push(TOO_FEW_PACKS);
      }
    }
    return plan;
  }

  async #firstUsable(index: number, candidates: readonly string[]): Promise<PackCopy | undefined> {
    for (const id of candidates) {
      const provider = !this.#refusals.has(id) && (await this.#store.reach(id));
      if (provider) return { index, id, provider };
    }
    return undefined;
  }

  async #repairBatch(plans: readonly Plan[]): Promise<void> {
    if (plans.length === 0) return;
    const { signal } = this.#run;
    // A provider is recorded as tried before it is sent anything. So neither a crash nor a second
    // repair, which rereads as this one does, can give it another pack of the stripe.
    await this.#record(plans);
    const refused = new Set<Plan>();
    await forEachAhead(plans, STRIPES_AT_ONCE, signal, async (plan, signal) => {
      if (await this.#repairStripe(plan, signal)) await this.#finish(plan);
      else refused.add(plan);
    });
    await this.#record(plans);
    const again: Plan[] = [];
    for (const { stripe, flaws } of refused) {
      await this.#store.saveFlaws(stripe, flaws);
      again.push(await this.#plan(stripe, signal));
    }
    await this.#repairBatch(again);
  }

  async #record(plans: readonly Plan[]): Promise<void> {
    const changed = plans.filter(({ recorded, stripe }) => stripe !== recorded);
    await this.#store.recordPlacements(changed.map(({ stripe }) => stripe));
    for (const plan of changed) plan.recorded = plan.stripe;
  }

  /** False if a provider refused a pack, which may then go to another. */
  async #repairStripe(plan: Plan, signal: AbortSignal): Promise<boolean> {
    const stripe = await this.#store.recorded(plan.stripe);
    if (!stripe) {
      plan.obstacles = [];
      return true;
    }
    if (plan.targets.some(({ id }) => this.#refusals.has(id))) return false;
    const targets = plan.targets.filter(({ index, id }) => mayHold(stripe, index, id));
    plan.obstacles.push(...plan.targets.slice(targets.length).map(() => NO_SPARE));
    if (targets.length === 0) return true;
    const { storedBytes } = new StripeShape(stripe, stripe.length);
    return this.#store.context.memory.run(storedBytes, signal, async () => {
      const packs = await this.#makePacks(plan, targets, signal);
      if (!packs) {
        plan.obstacles.push(...targets.map(() => TOO_FEW_PACKS));
        return true;
      }
      const sends = targets.map((target, i) => this.#send(plan, target, at(packs, i), signal));
      return (await Promise.all(sends)).every(Boolean);
    });
  }

  /** Adds to `targets` the sources that it finds bad, since their packs cost nothing more. */
  async #makePacks(
    plan: Plan,
    targets: PackCopy[],
    signal: AbortSignal,
  ): Promise<Bytes[] | undefined> {
    const { stripe, sources } = plan;
    const oldProvider = this.#options.oldProvider?.id;
    const options = { signal, onReceived: this.#run.onReceived };
    const rebuilder = new StripeRebuilder(this.#store.context, stripe, sources, options);
    try {
      const [first] = sources;
      const isMove =
        targets.length === 1 && first?.id === oldProvider && first?.index === targets[0]?.index;
      const copy = isMove && first && (await rebuilder.copy(first));
      if (copy) return [copy];
      const isEnough = await rebuilder.gather();
      for (const source of rebuilder.badSources) {
        if (source.id === oldProvider) plan.flaws = { [oldProvider]: 'damaged', ...plan.flaws };
        if (source.id === oldProvider || targets.some(({ index }) => index === source.index))
          continue;
        if (!at(stripe.packs, source.index).holders.includes(source.id)) continue;
        plan.flaws = { ...plan.flaws, [source.id]: 'damaged' };
        if (isEnough && !this.#refusals.has(source.id)) targets.push(source);
      }
      return isEnough ? await rebuilder.rebuild(targets.map(({ index }) => index)) : undefined;
    } finally {
      rebuilder.release();
    }
  }

  async #send(plan: Plan, target: PackCopy, pack: Bytes, signal: AbortSignal): Promise<boolean> {
    const { index, id, provider } = target;
    try {
      await provider.put(`packs/${at(plan.stripe.packs, index).hash}`, pack, { signal });
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      this.#refusals.set(id, provider.problem(error.message));
      return false;
    }
    const { [id]: _cleared, ...flaws } = plan.flaws;
    plan.flaws = flaws;
    plan.stripe = withProvider(plan.stripe, index, 'holders', id);
    this.#repaired += 1;
    return true;
  }

  async #finish({ stripe, flaws, obstacles }: Plan): Promise<void> {
    await this.#store.saveFlaws(stripe, flaws);
    for (const cause of obstacles) {
      if (cause === TOO_FEW_PACKS) this.#lost.add(stripe.id);
      else this.#obstacles.set(cause, (this.#obstacles.get(cause) ?? 0) + 1);
    }
    this.#store.onDone?.(stripe);
  }
}

/** A damaged copy comes last, for the pieces of it that are still sound. */
function rankSources(results: readonly CopyResult[]): PackCopy[] {
  return (['sound', 'unknown', 'damaged'] as const).flatMap((rank) =>
    results.flatMap(({ copy, state }) => (copy && state === rank ? copy : [])),
  );
}

/** A provider that has held one pack of a stripe, or was tried for one, never gets another. */
export function mayHold(stripe: Stripe, index: number, id: string): boolean {
  if (at(stripe.packs, index).holders.includes(id)) return true;
  return stripe.packs.every(
    ({ holders, tried }, other) => other === index || !(holders.includes(id) || tried.includes(id)),
  );
}

/** The stripe with one more holder of a pack, or one more provider tried for it. */
function withProvider(stripe: Stripe, index: number, as: 'holders' | 'tried', id: string): Stripe {
  const pack = at(stripe.packs, index);
  if (pack.holders.includes(id) || pack[as].includes(id)) return stripe;
  const tried = pack.tried.filter((other) => other !== id);
  return {
    ...stripe,
    packs: stripe.packs.with(index, { ...pack, tried, [as]: [...pack[as], id] }),
  };
}
