import { claimantQuorum } from '../catalog/quorums.ts';
import { neededStripes } from '../catalog/references.ts';
import { handOverSeats, type Seats, successionIn } from '../catalog/zone-slots.ts';
import { ProviderError, type ProviderProblem } from '../errors.ts';
import type { VaultParts } from '../parts.ts';
import { StripeShape } from '../schemes/stripe-shape.ts';
import { PackCopies, type PackCopy } from '../transfer/pack-copies.ts';
import type { Stripe } from '../transfer/stripe.ts';
import { StripeRebuilder } from '../transfer/stripe-rebuilder.ts';
import { forEachAhead, type Many, mapAhead } from '../util/async.ts';
import type { Bytes } from '../util/bytes.ts';
import { at } from '../util/lists.ts';
import { count } from '../util/text.ts';
import { mayHold, stating } from './homes.ts';
import { filesIn, type LostFile, nameFiles } from './lost-files.ts';
import {
  NO_SPARE,
  planRepairing,
  type RepairPlan,
  type RepairTerms,
  TOO_FEW_PACKS,
} from './repair-plan.ts';
import type { Run } from './run.ts';

/** Stripes whose new placements share a record: a gigabyte of data. */
const STRIPES_PER_RECORD = 64;
/** A browser has six connections to a host. */
const PLANS_AT_ONCE = 5;
const STRIPES_AT_ONCE = 3;

/** Goes through stripes, and gives each pack that lacks a sound copy a new one. */
export class PackRepairer {
  repaired = 0;
  readonly #parts: VaultParts;
  readonly #run: Run;
  readonly #terms: RepairTerms;
  readonly #refusals = new Map<string, ProviderProblem>();
  /** The number of packs that each cause leaves lacking. */
  readonly #obstacles = new Map<string, number>();
  /** The ids of the stripes that have too few sound packs to rebuild from. */
  readonly #lost = new Set<string>();
  #seats: Seats = new Map();

  constructor(parts: VaultParts, run: Run, terms: RepairTerms) {
    this.#parts = parts;
    this.#run = run;
    this.#terms = terms;
  }

  /** Sentences on the packs that could be made, but that no provider has taken. */
  get obstacles(): string[] {
    return [...this.#obstacles].map(([cause, packs]) => `${cause} (${count(packs, 'pack')}).`);
  }

  /** Sentences on the providers that refused a pack, and that no obstacle names. */
  get diversions(): string[] {
    return [...this.#refusals.values()]
      .filter(({ provider }) => !this.obstacles.some((it) => it.startsWith(`${provider}:`)))
      .map(({ provider, cause }) => `${provider} refused a pack: ${cause}.`);
  }

  /** What could not be made. `losses` is in sentences. */
  async losses(): Promise<{ losses: string[]; lostFiles: LostFile[] }> {
    const lostFiles = await filesIn(this.#parts.catalog, this.#lost, this.#run.signal);
    const losses = this.#lost.size > 0 ? [`${TOO_FEW_PACKS} ${nameFiles(lostFiles)}.`] : [];
    return { losses, lostFiles };
  }

  /** Every stripe that the vault needs. */
  async repairAll(): Promise<void> {
    const { catalog } = this.#parts;
    await this.#run.beginWalk(this.#terms.onlyOldProvider ? 'moving' : 'repairing', catalog);
    await this.repair(neededStripes(catalog, this.#run.signal));
  }

  async repair(stripes: Many<Stripe>): Promise<void> {
    const { signal } = this.#run;
    const { memberSurvey, oldProvider, favourite } = this.#terms;
    const succession = successionIn(memberSurvey.config, oldProvider?.id, favourite);
    this.#seats = await handOverSeats(this.#parts.catalog, succession, signal);
    const batch: Job[] = [];
    const jobs = mapAhead(stripes, PLANS_AT_ONCE, signal, (stripe, signal) =>
      this.#plan(stripe, signal),
    );
    for await (const job of jobs) {
      const isSettled = job.plan.stripe === job.stated && job.plan.targets.length === 0;
      if (isSettled && job.plan.obstacles.length === 0) await this.#finish(job);
      else if (batch.push(job) >= STRIPES_PER_RECORD) await this.#repairBatch(batch.splice(0));
    }
    await this.#repairBatch(batch);
  }

  async #plan(stated: Stripe, signal: AbortSignal): Promise<Job> {
    const { context, findings } = this.#parts;
    const copies = new PackCopies(context, stated, { signal, onReceived: this.#run.onReceived });
    const known = await findings.read(stated.id);
    const plan = await planRepairing(
      stated,
      copies,
      known,
      this.#refusals,
      this.#terms,
      this.#seats,
    );
    return { stated, plan };
  }

  async #repairBatch(jobs: readonly Job[]): Promise<void> {
    if (jobs.length === 0) return;
    const { signal } = this.#run;
    // A provider is stated as tried before it is sent anything. So neither a crash nor a second
    // repair, which rereads as this one does, can give it another pack of the stripe.
    await this.#state(jobs);
    const refused = new Set<Job>();
    await forEachAhead(jobs, STRIPES_AT_ONCE, signal, async (job, signal) => {
      if (await this.#repairStripe(job, signal)) await this.#finish(job);
      else refused.add(job);
    });
    await this.#state(jobs);
    const again: Job[] = [];
    for (const { plan } of refused) {
      await this.#parts.findings.note(plan.stripe.id, plan.flaws);
      again.push(await this.#plan(plan.stripe, signal));
    }
    await this.#repairBatch(again);
  }

  /** A placement is no reference, so it revives nothing: the collector keeps a pack by its name. */
  async #state(jobs: readonly Job[]): Promise<void> {
    const { catalog } = this.#parts;
    const options = { signal: this.#run.signal, quorum: claimantQuorum(catalog.providerSet) };
    const changed = jobs.filter(({ stated, plan }) => plan.stripe !== stated);
    // A claim that another repair left half committed must be committed before it is acted on.
    if (changed.length === 0) await catalog.spread(options);
    const stripes = changed.map(({ plan }) => plan.stripe);
    await catalog.commitAll('stripes', stripes, options);
    await catalog.reread(options);
    for (const job of changed) job.stated = job.plan.stripe;
  }

  /** False if a provider refused a pack, which may then go to another. */
  async #repairStripe({ plan }: Job, signal: AbortSignal): Promise<boolean> {
    const { catalog, context } = this.#parts;
    const stripe = await catalog.stripe(plan.stripe.id);
    if (!stripe) {
      plan.obstacles = [];
      return true;
    }
    if (plan.targets.some(({ id }) => this.#refusals.has(id))) return false;
    const targets = plan.targets.filter(({ index, id }) => mayHold(stripe, index, id));
    plan.obstacles.push(...plan.targets.slice(targets.length).map(() => NO_SPARE));
    if (targets.length === 0) return true;
    const { storedBytes } = new StripeShape(stripe, stripe.length);
    return context.memory.run(storedBytes, signal, async () => {
      const packs = await this.#make(plan, targets, signal);
      if (!packs) {
        plan.obstacles.push(...targets.map(() => TOO_FEW_PACKS));
        return true;
      }
      const sendings = targets.map((target, i) => this.#send(plan, target, at(packs, i), signal));
      return (await Promise.all(sendings)).every(Boolean);
    });
  }

  /** Adds to `targets` the sources that it finds bad, since their packs cost nothing more. */
  async #make(
    plan: RepairPlan,
    targets: PackCopy[],
    signal: AbortSignal,
  ): Promise<Bytes[] | undefined> {
    const { stripe, sources } = plan;
    const oldProvider = this.#terms.oldProvider?.id;
    const options = { signal, onReceived: this.#run.onReceived };
    const rebuilder = new StripeRebuilder(this.#parts.context, stripe, sources, options);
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

  async #send(
    plan: RepairPlan,
    target: PackCopy,
    pack: Bytes,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { index, id, provider } = target;
    try {
      await provider.put(`packs/${at(plan.stripe.packs, index).hash}`, pack, { signal });
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      this.#refusals.set(id, provider.problem(error.message));
      return false;
    }
    const { [id]: _repaired, ...flaws } = plan.flaws;
    plan.flaws = flaws;
    plan.stripe = stating(plan.stripe, index, 'holders', id);
    this.repaired += 1;
    return true;
  }

  async #finish({ plan }: Job): Promise<void> {
    await this.#parts.findings.note(plan.stripe.id, plan.flaws);
    for (const cause of plan.obstacles) {
      if (cause === TOO_FEW_PACKS) this.#lost.add(plan.stripe.id);
      else this.#obstacles.set(cause, (this.#obstacles.get(cause) ?? 0) + 1);
    }
    this.#run.advance(plan.stripe.length);
  }
}

interface Job {
  /** The placement that the catalog has. */
  stated: Stripe;
  plan: RepairPlan;
}
