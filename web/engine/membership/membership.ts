import type { ObjectName } from '../format/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { listedTwice, NO_ROOT, ProviderSet } from '../providers/index.ts';
import type { Bytes } from '../util/index.ts';
import { gather } from '../util/index.ts';
import { type Generation, generationInForce } from './generation.ts';
import type { VaultKeys } from './keys.ts';
import { compareKit, type KitEntry, type OutdatedKit } from './outdated-kit.ts';
import {
  addressTag,
  byGeneration,
  isAuthentic,
  type Stretching,
  type VaultConfig,
} from './root.ts';
import { type NamedRoot, type RootSurvey, readRoots } from './root-survey.ts';
import { type Session, STRAGGLER_GRACE_MS } from './session.ts';
import { areSplit, OTHER_HALF } from './split.ts';
import type { Unlocked } from './unlock.ts';

const RETIRED = 'it was retired from this vault, so the recovery kit is out of date';
const KIT_TOO_OLD = 'the vault has other providers now; open it with its newest recovery kit';
const WENT_BACK =
  'the providers went back to before a change of providers or passphrase; open the vault again, with the kit and passphrase of that time';

/** The roots that one provider held when it last answered. */
export interface RootHolding {
  names: ObjectName[];
  /** Authentic ones, oldest first. */
  roots: NamedRoot[];
  damaged: ObjectName[];
  /** What to tell the user, if it has a root of another vault or of a newer format. */
  foreign?: string;
  /** The tag of the address that it answered at. */
  address: string;
}

/**
 * The one owner of which providers an open vault has, and of their ids. It follows the roots to the
 * generation that is in force. Transfers and the catalog see it through `providerSet`.
 */
export class Membership {
  readonly keys: VaultKeys;
  readonly vaultKey: Bytes;
  readonly providerSet: ProviderSet;
  readonly session: Session;
  /** In the order of the providers file. */
  readonly #providers: TrackedProvider[];
  readonly #ids = new WeakMap<TrackedProvider, string>();
  /** Why a provider that answers has no id. */
  readonly #exclusions = new WeakMap<TrackedProvider, string>();
  readonly #holdings = new Map<TrackedProvider, RootHolding>();
  readonly #addresses = new WeakMap<TrackedProvider, string>();
  /** The number of the read that each holding came from, so that a slow one cannot undo a later one. */
  readonly #latestRead = new WeakMap<TrackedProvider, number>();
  #readCount = 0;
  #generation: Generation;
  #provenSalt: string | undefined;

  static async load(
    session: Session,
    unlocked: Unlocked,
    surveys: readonly RootSurvey[],
  ): Promise<Membership> {
    const membership = new Membership(session, unlocked);
    await Promise.all(session.providers.map((provider) => membership.addressOf(provider)));
    const seen = new Map<string, TrackedProvider>();
    for (const survey of surveys) {
      const holding = await membership.examine(survey);
      membership.#holdings.set(survey.provider, holding);
      const id = holding.roots.at(-1)?.provider;
      const twin = id && seen.get(id);
      if (twin) throw listedTwice(twin.label, survey.provider.label);
      if (id) seen.set(id, survey.provider);
    }
    membership.#assignIds();
    for (const [provider, holding] of membership.#holdings)
      membership.#reportDamage(provider, holding);
    return membership;
  }

  private constructor(session: Session, { keys, vaultKey, config, shares }: Unlocked) {
    this.keys = keys;
    this.vaultKey = vaultKey;
    this.#provenSalt = config.passphrase?.salt;
    this.session = session;
    this.#generation = { config, shares };
    const providers = [...session.providers];
    this.#providers = providers;
    session.handProvidersTo({ providers, idOf: (it) => this.#ids.get(it) });
    this.providerSet = new ProviderSet({
      ids: () => this.config.providers,
      losses: () => this.config.r,
      providers,
      identify: (it) => this.#identify(it),
      whyExcluded: (it) => this.#exclusions.get(it),
    });
  }

  /** The salt of the passphrase that was typed on this device; undefined if it took none. */
  get provenSalt(): string | undefined {
    return this.#provenSalt;
  }

  /** After the user has set this passphrase, or has shown that they know it. */
  acceptPassphrase(stretching: Stretching | null): void {
    this.#provenSalt = stretching?.salt;
  }

  /** Changes the entries of the providers file. If `keepKit` fails, the change is taken back. */
  async setProviders(
    providers: readonly TrackedProvider[],
    keepKit?: (kit: string) => void | Promise<void>,
  ): Promise<void> {
    const before = this.#providers.splice(0, Infinity, ...providers);
    try {
      await keepKit?.(this.session.kitOf(this.keys.id));
    } catch (error) {
      this.#providers.splice(0, Infinity, ...before);
      throw error;
    }
  }

  get generation(): Generation {
    return this.#generation;
  }

  get config(): VaultConfig {
    return this.#generation.config;
  }

  /** Later than `config` when the providers have moved on, and the kit has too few of them to follow. */
  get newestConfig(): VaultConfig {
    // A provider's older roots are deleted only once the later generation is in force.
    const oldest = [...this.#holdings.values()].flatMap(({ roots }) => roots[0] ?? []);
    return oldest.sort(byGeneration).findLast((it) => this.#isLater(it)) ?? this.config;
  }

  get outdatedKit(): OutdatedKit | undefined {
    const entries = this.#providers.map((provider) => this.entryOf(provider));
    return compareKit(this.newestConfig, entries);
  }

  entryOf(provider: TrackedProvider): KitEntry {
    const id = provider.id ?? this.#holdings.get(provider)?.roots.at(-1)?.provider;
    return { label: provider.label, id, address: this.#addresses.get(provider) };
  }

  /** Reads every root again. The result has the providers that answered. */
  async survey(signal: AbortSignal): Promise<Map<TrackedProvider, RootHolding>> {
    const providers = [...this.#providers];
    const reads = providers.map((provider) => this.#read(provider, true));
    const holdings = await gather(reads, () => false, 0, signal);
    this.#assignIds();
    return new Map(providers.flatMap((it, i) => (holdings[i] ? [[it, holdings[i]] as const] : [])));
  }

  /** Sorts a provider's roots into authentic, damaged and foreign ones. */
  async examine({ provider, names, roots, rejections }: RootSurvey): Promise<RootHolding> {
    const address = await this.addressOf(provider);
    const holding: RootHolding = { names, roots: [], damaged: [], address };
    for (const { name, error } of rejections) {
      if (error.code === 'newer-format') holding.foreign = 'its root has a newer format';
      else holding.damaged.push(name);
    }
    for (const root of roots.toSorted(byGeneration)) {
      const isKnown = this.#holdings.get(provider)?.roots.some(({ name }) => name === root.name);
      if (isKnown || (await isAuthentic(this.keys, root))) holding.roots.push(root);
      else if (root.vault === this.keys.id) holding.damaged.push(root.name);
      else holding.foreign = 'it holds a root of another vault';
    }
    return holding;
  }

  /** The provider's address, as `addressTag` gives it. */
  async addressOf(provider: TrackedProvider): Promise<string> {
    const address =
      this.#addresses.get(provider) ??
      (await addressTag(this.keys, this.session.configOf(provider)));
    this.#addresses.set(provider, address);
    return address;
  }

  /** The authentic roots that the provider held when it last answered. */
  rootsAt(provider: TrackedProvider): readonly NamedRoot[] {
    return this.#holdings.get(provider)?.roots ?? [];
  }

  async #identify(provider: TrackedProvider): Promise<void> {
    const hadId = provider.id !== undefined;
    try {
      await this.#review(provider);
    } catch (error) {
      // The reason came from an earlier answer, and may no longer hold.
      if (!hadId) this.#exclusions.delete(provider);
      throw error;
    }
  }

  async #review(provider: TrackedProvider): Promise<void> {
    const before = this.#holdings.get(provider);
    const holding = await this.#read(provider, false);
    // A provider that is retired loses its root, and must not be taken for a wiped one.
    const hasLostRoot = holding.names.length === 0 && before !== undefined;
    const isOther = this.#isBehind(holding) || holding.roots.some((root) => this.#isLater(root));
    if (holding !== before && (hasLostRoot || isOther)) {
      // Whether a later generation is in force shows only in the roots of several providers.
      await gather(
        this.#providers.map((other) => this.#read(other, false)),
        (holdings) => holdings.length >= this.providerSet.quorum,
        STRAGGLER_GRACE_MS,
        this.session.signal,
      );
    }
    this.#assignIds();
    if (holding !== before) this.#reportDamage(provider, holding);
  }

  async #read(provider: TrackedProvider, readAgain: boolean): Promise<RootHolding> {
    const number = ++this.#readCount;
    const names = await provider.listAll('roots');
    const known = this.#holdings.get(provider);
    if (known && !readAgain && known.names.join() === names.join()) return known;
    const holding = await this.examine(await readRoots(provider, names));
    if (number > (this.#latestRead.get(provider) ?? 0)) {
      this.#latestRead.set(provider, number);
      this.#holdings.set(provider, holding);
    }
    return holding;
  }

  #isLater(config: VaultConfig): boolean {
    return byGeneration(config, this.config) > 0;
  }

  #isBehind({ roots }: RootHolding): boolean {
    return roots.length > 0 && roots.every((root) => byGeneration(root, this.config) < 0);
  }

  /** Moves on to the generation in force, never back, and gives each provider its id or none. */
  #assignIds(): void {
    for (const provider of this.#holdings.keys()) {
      if (!this.#providers.includes(provider)) this.#holdings.delete(provider);
    }
    this.#setOtherHalfApart();
    const roots = [...this.#holdings.values()].flatMap((holding) => holding.roots);
    this.#generation =
      generationInForce(roots.filter((root) => this.#isLater(root))) ?? this.#generation;
    this.#setOtherHalfApart();
    const { providerSet, config } = this;
    const ahead = [...this.#holdings.values()].filter(
      ({ roots: [oldest] }) =>
        oldest && this.#isLater(oldest) && config.providers.includes(oldest.provider),
    );
    // The generation in memory must not be spread over providers that were restored to an older one.
    const hasGoneBack =
      roots.every((root) => byGeneration(root, config) < 0) &&
      generationInForce(roots) !== undefined;
    for (const [provider, holding] of this.#holdings) {
      // A root that decays while the vault is open does not take its provider's id away.
      const id = holding.roots.at(-1)?.provider ?? (holding.damaged[0] && provider.id);
      const twin = id === undefined ? undefined : providerSet.get(id);
      if (hasGoneBack) {
        this.#exclude(provider, WENT_BACK);
      } else if (ahead.length > config.r && ahead.includes(holding)) {
        this.#exclude(provider, KIT_TOO_OLD);
      } else if (twin && twin !== provider) {
        this.#exclude(provider, `it is the same provider as ${twin.label}`);
      } else if (id && config.providers.includes(id)) {
        this.#ids.set(provider, id);
      } else {
        this.#exclude(provider, this.#whyNoMember(holding));
      }
    }
    this.session.changes.emit('status');
  }

  #exclude(provider: TrackedProvider, cause: string): void {
    this.#ids.delete(provider);
    this.#exclusions.set(provider, cause);
  }

  /** A provider of the other half of a split vault counts as another vault's, and is left alone. */
  #setOtherHalfApart(): void {
    for (const holding of this.#holdings.values()) {
      const newest = holding.roots.at(-1);
      if (!newest || !areSplit(newest, this.config)) continue;
      Object.assign(holding, { roots: [], damaged: [], foreign: OTHER_HALF });
    }
  }

  #whyNoMember({ roots, address, foreign }: RootHolding): string {
    if (foreign === OTHER_HALF) return foreign;
    const { retired, addresses } = this.config;
    const id = roots.at(-1)?.provider;
    const isRetired = retired.some((it) => (id ? it.id === id : it.address === address));
    if (isRetired && (id || !addresses.includes(address))) return RETIRED;
    if (id) return 'it was not fully added to this vault';
    return foreign ?? NO_ROOT;
  }

  #reportDamage({ label }: TrackedProvider, holding: RootHolding): void {
    const complain = (cause: string): void =>
      this.session.report({ kind: 'root', provider: label, message: `${label}: ${cause}.` });
    // A retired provider is not damaged, and `outdatedKit` reports it.
    if (this.#whyNoMember(holding) === RETIRED) return;
    if (holding.names.length === 0) complain('its root is missing');
    if (holding.damaged.length > 0) complain('its root is damaged');
    if (holding.foreign) complain(holding.foreign);
  }
}
