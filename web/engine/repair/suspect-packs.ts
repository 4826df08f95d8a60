import type { MemberSurvey } from '../membership/index.ts';
import { PackCopies, type Stripe } from '../transfer/index.ts';
import type { CheckLog } from './check-log.ts';
import type { Flaws } from './findings.ts';
import { checkStripe } from './pack-check.ts';
import type { MaintenanceRun } from './run.ts';
import { VaultPacks, type VaultPacksParts } from './vault-packs.ts';

/**
 * The vault's packs, for a repair that acts on shared findings. A repair rewrites or moves a pack
 * that is known to be damaged, so one that is only said to be is read first.
 */
export class PacksWithSuspects extends VaultPacks {
  readonly #run: MaintenanceRun;
  readonly #log: CheckLog;
  /** For the stripes under way: the suspects that gave no answer. */
  readonly #unchecked = new Map<string, string[]>();

  constructor(parts: VaultPacksParts, run: MaintenanceRun, survey: MemberSurvey, log: CheckLog) {
    super(parts, run, survey);
    this.#run = run;
    this.#log = log;
  }

  override async knownFlaws(stripe: Stripe): Promise<Flaws> {
    const flaws = { ...(await super.knownFlaws(stripe)) };
    const suspects = this.#log.suspects(stripe.id).filter((id) => flaws[id] !== 'damaged');
    if (suspects.length === 0) return flaws;
    const copies = new PackCopies(this.context, stripe, this.#run);
    const store = {
      has: (id: string) => suspects.includes(id) && this.has(id),
      reach: (id: string) => this.reach(id),
    };
    const results = (await checkStripe(store, stripe, (it) => copies.inspect(it, 'whole'))).flat();
    for (const { id, state } of results) if (state === 'damaged') flaws[id] = state;
    const unchecked = results.flatMap(({ id, state }) => (state === 'unknown' ? id : []));
    this.#unchecked.set(stripe.id, unchecked);
    return flaws;
  }

  override saveFlaws(stripe: Stripe, flaws: Flaws): Promise<void> {
    const unchecked = this.#unchecked.get(stripe.id) ?? [];
    this.#unchecked.delete(stripe.id);
    this.#log.note(stripe.id, flaws, (id) => unchecked.includes(id));
    return super.saveFlaws(stripe, flaws);
  }
}
