import type { ObjectName } from '../format/index.ts';
import type { RootLister, TrackedProvider } from '../providers/index.ts';
import { listedTwice, NO_ROOT, ProviderSet } from '../providers/index.ts';
import type { Bytes } from '../util/index.ts';
import { gather } from '../util/index.ts';
import { type Generation, secretOf } from './generation.ts';
import type { VaultKeys } from './keys.ts';
import { compareKit, type KitEntry, type OutdatedKit } from './outdated-kit.ts';
import { addressTag, byGeneration, isAuthentic, membersOf, type VaultConfig } from './root.ts';
import { type NamedRoot, type RootSurvey, readRoots } from './root-survey.ts';
import { type Session, STRAGGLER_GRACE_MS } from './session.ts';
import { heldIn, laterShare } from './share-table.ts';
import { areSplit, isOfOtherHalf, OTHER_HALF } from './split.ts';
import {
  type Approval,
  chooseAmong,
  contendersAmong,
  type Holder,
  knowsBetter,
  mayReplace,
  type Sighting,
  sightGenerations,
} from './succession.ts';
import type { Unlocked } from './unlock.ts';
import { describeSecret } from './vault-secret.ts';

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

/** A generation that is not in force, and has roots at the providers. */
export interface OtherGeneration {
  config: VaultConfig;
  /**
   * 'replaced': the one in force has taken its place, so its roots may be deleted. 'rival': it opens
   * the vault too, and nothing shows that the owner gave it up. 'stray': it opens nothing alone.
   */
  standing: 'replaced' | 'rival' | 'stray';
  /** Whether it is a rival that differs on who the providers are, so that one of the two is false. */
  isDisputing: boolean;
}

/**
 * The one owner of which providers an open vault has, and of their ids. It follows the roots to the
 * generation that is in force. Transfers and the catalog see it through `providerSet`.
 */
export class Membership {
  readonly keys: VaultKeys;
  readonly vaultKey: Bytes;
  /** See `Unlocked`. */
  readonly readOnly: Unlocked['readOnly'];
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
  /** Entries that came after the vault was opened. Such a provider starts without a root. */
  readonly #added = new WeakSet<TrackedProvider>();
  #readCount = 0;
  #generation: Generation;
  #provenSalt: string | undefined;
  readonly #provenSecrets: Set<string>;
  #approval: Approval | undefined;
  #others: OtherGeneration[] = [];
  #hasGoneBack = false;
  /** Counts the changes of all that `#weigh` goes by. */
  #revision = 0;
  #weighed: { revision: number; done: Promise<void> } | undefined;

  static async load(
    session: Session,
    unlocked: Unlocked,
    surveys: readonly RootSurvey[],
  ): Promise<Membership> {
    const membership = new Membership(session, unlocked);
    await Promise.all(session.providers.map((provider) => membership.addressOf(provider)));
    for (const survey of surveys)
      membership.#holdings.set(survey.provider, await membership.examine(survey));
    await membership.#update();
    membership.#provenSalt = (membership.isProven ? membership : unlocked).config.passphrase?.salt;
    const seen = new Map<string, TrackedProvider>();
    for (const [provider, holding] of membership.#holdings) {
      const [id, ...others] = new Set(holding.roots.map((root) => root.provider));
      if (id === undefined || others.length > 0 || !membership.config.providers.includes(id))
        continue;
      const twin = seen.get(id);
      if (twin) throw listedTwice(twin.label, provider.label);
      seen.set(id, provider);
    }
    for (const [provider, holding] of membership.#holdings)
      membership.#reportDamage(provider, holding);
    return membership;
  }

  private constructor(session: Session, unlocked: Unlocked) {
    const { keys, vaultKey, config, shares } = unlocked;
    this.keys = keys;
    this.vaultKey = vaultKey;
    this.readOnly = unlocked.readOnly;
    this.#provenSecrets = new Set(unlocked.provenSecrets);
    this.session = session;
    this.#generation = { config, shares };
    const providers = [...session.providers];
    this.#providers = providers;
    session.handProvidersTo({ providers, idOf: (it) => this.#ids.get(it) });
    this.providerSet = new ProviderSet({
      ids: () => this.config.providers,
      losses: () => this.config.r,
      providers,
      identify: (it, list) => this.#identify(it, list),
      whyExcluded: (it) => this.#exclusions.get(it),
    });
  }

  /** The salt of the passphrase that was typed on this device; undefined if it took none. */
  get provenSalt(): string | undefined {
    return this.#provenSalt;
  }

  /** After the user has set this generation's passphrase, or has shown that they know it. */
  acceptPassphrase(generation: Generation): void {
    const { passphrase } = generation.config;
    const secret = secretOf(this.session.platform.core, generation);
    this.#provenSecrets.add(describeSecret(secret, passphrase));
    this.#provenSalt = passphrase?.salt;
    this.#revision += 1;
  }

  /** Puts in force a generation that the user asked for, and that enough providers now hold. */
  async adopt(generation: Generation, approval: Approval): Promise<void> {
    if (byGeneration(generation.config, this.config) >= 0) {
      this.#generation = generation;
      this.#approval = approval;
    }
    if (approval.setsPassphrase) this.acceptPassphrase(generation);
    this.#revision += 1;
    await this.#update();
  }

  /** Changes the entries of the providers file. If `keepKit` fails, the change is taken back. */
  async setProviders(
    providers: readonly TrackedProvider[],
    keepKit?: (kit: string) => void | Promise<void>,
  ): Promise<void> {
    const before = this.#providers.splice(0, Infinity, ...providers);
    for (const provider of providers) if (!before.includes(provider)) this.#added.add(provider);
    this.#revision += 1;
    try {
      await keepKit?.(this.session.kitOf(this.keys.id));
    } catch (error) {
      this.#providers.splice(0, Infinity, ...before);
      this.#revision += 1;
      throw error;
    }
  }

  get generation(): Generation {
    return this.#generation;
  }

  get config(): VaultConfig {
    return this.#generation.config;
  }

  /** As of the last reading of the roots. */
  get otherGenerations(): readonly OtherGeneration[] {
    return this.#others;
  }

  /** Whether this device has had the vault key out of the generation in force. */
  get isProven(): boolean {
    const secret = secretOf(this.session.platform.core, this.#generation);
    return this.#provenSecrets.has(describeSecret(secret, this.config.passphrase));
  }

  /** Whether this device has made the generation in force. */
  get hasMadeGeneration(): boolean {
    return this.#approval !== undefined;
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
    const holding = this.#holdings.get(provider);
    const id = provider.id ?? (holding && this.idIn(holding));
    return { label: provider.label, id, address: this.#addresses.get(provider) };
  }

  /** The id that a provider's roots give it. Where they differ, the generation in force decides. */
  idIn({ roots, address }: RootHolding): string | undefined {
    const { config } = this;
    const inForce = roots.filter((root) => byGeneration(root, config) === 0);
    const ids = (inForce.length > 0 ? inForce : roots).map(({ provider }) => provider);
    const known = [...membersOf(config), ...config.retired].filter(({ id }) => ids.includes(id));
    return (known.find((it) => it.address === address) ?? known[0])?.id ?? ids.at(-1);
  }

  /** Reads every root again. The result has the providers that answered. */
  async survey(signal: AbortSignal): Promise<Map<TrackedProvider, RootHolding>> {
    const providers = [...this.#providers];
    const reads = providers.map((provider) => this.#read(provider, true));
    const holdings = await gather(reads, () => false, 0, signal);
    await this.#update();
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

  /** Whether one of its roots is in force, or leads to its share of that generation. */
  async hasShareAt(provider: TrackedProvider): Promise<boolean> {
    const { config } = this;
    for (const root of this.rootsAt(provider)) {
      if (byGeneration(root, config) === 0 || (await laterShare(heldIn(root), config))) return true;
    }
    return false;
  }

  async #identify(provider: TrackedProvider, list?: RootLister): Promise<void> {
    const hadId = provider.id !== undefined;
    try {
      await this.#review(provider, list);
    } catch (error) {
      // The reason came from an earlier answer, and may no longer hold.
      if (!hadId) this.#exclusions.delete(provider);
      throw error;
    }
  }

  async #review(provider: TrackedProvider, list?: RootLister): Promise<void> {
    const before = this.#holdings.get(provider);
    const holding = await this.#read(provider, false, list);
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
    await this.#update();
    const awaitsRoot = this.#added.has(provider) && !holding.names.length && !before?.names.length;
    if (holding !== before && !awaitsRoot) this.#reportDamage(provider, holding);
  }

  async #read(
    provider: TrackedProvider,
    readAgain: boolean,
    list: RootLister = () => provider.listAll('roots'),
  ): Promise<RootHolding> {
    const number = ++this.#readCount;
    const names = await list();
    const known = this.#holdings.get(provider);
    if (known && !readAgain && known.names.join() === names.join()) return known;
    const holding = await this.examine(await readRoots(provider, names));
    if (number > (this.#latestRead.get(provider) ?? 0)) {
      this.#latestRead.set(provider, number);
      this.#holdings.set(provider, holding);
      this.#revision += 1;
    }
    return holding;
  }

  #isLater(config: VaultConfig): boolean {
    return byGeneration(config, this.config) > 0;
  }

  #isBehind({ roots }: RootHolding): boolean {
    return roots.length > 0 && roots.every((root) => byGeneration(root, this.config) < 0);
  }

  async #update(): Promise<void> {
    for (let revision = -1; revision !== this.#revision; ) {
      revision = this.#revision;
      if (this.#weighed?.revision !== revision) {
        this.#weighed = { revision, done: this.#weigh(revision, !this.#weighed) };
      }
      await this.#weighed.done;
    }
    this.#assignIds();
  }

  /** Chooses the generation in force. Once the vault is open, that is never an earlier one. */
  async #weigh(revision: number, isOpening: boolean): Promise<void> {
    const current = this.#generation;
    const holders = this.#providers.map(
      (it): Holder => ({ address: this.#addresses.get(it), roots: this.rootsAt(it) }),
    );
    const roots = holders.flatMap((holder) => holder.roots);
    if (roots.every((root) => byGeneration(root, current.config) === 0)) {
      [this.#others, this.#hasGoneBack] = [[], false];
      return;
    }
    const knowledge = { current, provenSecrets: this.#provenSecrets };
    const sightings = await sightGenerations(this.session.platform.core, holders, knowledge);
    const contenders = contendersAmong(sightings, holders, current.config);
    const chosen = await chooseAmong(
      contenders.filter(
        ({ config }) =>
          isOpening ||
          (byGeneration(config, current.config) >= 0 && !areSplit(config, current.config)),
      ),
      holders,
      isOpening || this.#provenSalt !== undefined,
    );
    const approval = chosen.generation === current ? this.#approval : undefined;
    const isOwnHalf = holders.map((it) => !isOfOtherHalf(it.roots, chosen.config));
    const held = sightings.filter(
      (it) => it !== chosen && it.roots.some((own, i) => own.length > 0 && isOwnHalf[i]),
    );
    const describe = async (it: Sighting): Promise<OtherGeneration> => {
      const { config } = it;
      if (await mayReplace(it, chosen, holders, approval))
        return { config, standing: 'replaced', isDisputing: false };
      if (!it.generation || !it.opensAlone)
        return { config, standing: 'stray', isDisputing: false };
      const isHalf = held.some((other) => other.opensAlone && areSplit(other.config, config));
      const isDisputing = !it.isSuperseded && (isHalf || knowsBetter(it, chosen));
      return { config, standing: 'rival', isDisputing };
    };
    const others = await Promise.all(held.map(describe));
    if (revision !== this.#revision) return;
    this.#generation = chosen.generation ?? current;
    this.#approval = approval;
    this.#others = others;
    // The generation in memory must not be spread over providers that were restored to an older one.
    this.#hasGoneBack =
      roots.every((root) => byGeneration(root, chosen.config) < 0) &&
      held.some(({ generation }) => generation);
  }

  /** Gives each provider its id or none. */
  #assignIds(): void {
    for (const provider of this.#holdings.keys()) {
      if (!this.#providers.includes(provider)) this.#holdings.delete(provider);
    }
    this.#setOtherHalfApart();
    const { providerSet, config } = this;
    const ahead = [...this.#holdings.values()].filter(
      ({ roots: [oldest] }) =>
        oldest && this.#isLater(oldest) && config.providers.includes(oldest.provider),
    );
    for (const [provider, holding] of this.#holdings) {
      // A root that decays while the vault is open does not take its provider's id away.
      const id = this.idIn(holding) ?? (holding.damaged[0] && provider.id);
      const twin = id === undefined ? undefined : providerSet.get(id);
      if (this.#hasGoneBack) {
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
      if (!isOfOtherHalf(holding.roots, this.config)) continue;
      Object.assign(holding, { roots: [], damaged: [], foreign: OTHER_HALF });
    }
  }

  #whyNoMember(holding: RootHolding): string {
    const { address, foreign } = holding;
    if (foreign === OTHER_HALF) return foreign;
    const { retired, addresses } = this.config;
    const id = this.idIn(holding);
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
    if (holding.names.length === 0) complain('its root is missing, as when a disk is not mounted');
    if (holding.damaged.length > 0) complain('its root is damaged');
    if (holding.foreign) complain(holding.foreign);
  }
}
