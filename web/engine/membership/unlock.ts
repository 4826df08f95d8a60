import { type ProviderProblem, StrewError, TooFewProvidersError } from '../errors.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { NO_ROOT, unlisted } from '../providers/index.ts';
import type { Bytes } from '../util/index.ts';
import { getOrAdd } from '../util/index.ts';
import { collectShares, type Generation, secretOf, sharingsAmong } from './generation.ts';
import { deriveKeys, type VaultKeys } from './keys.ts';
import { KitInDoubtError } from './outdated-kit.ts';
import {
  byGeneration,
  configText,
  isAuthentic,
  type Root,
  type Stretching,
  stretchingText,
  type VaultConfig,
  vaultConfigOf,
} from './root.ts';
import type { RootSurvey } from './root-survey.ts';
import type { Session } from './session.ts';
import { describeSecret, openSecret, wrappingKeyOf } from './vault-secret.ts';

const OPENING = 'Opening the vault';

export interface Credentials {
  /** The vault's id, from a recovery kit. */
  vault?: string | undefined;
  /** A vault that turns out to be keyless is refused: a provider may have swapped it. */
  passphrase?: string | undefined;
  /** Asked only when the vault needs a passphrase and none was given. */
  askPassphrase?: (() => Promise<string>) | undefined;
}

export interface Unlocked extends Generation {
  vaultKey: Bytes;
  keys: VaultKeys;
  /** Every secret that gave the key, as `describeSecret` has it. */
  provenSecrets: string[];
  /** Set if it opened only with the help of a later generation, which too few providers have. */
  readOnly?: TooFewProvidersError | undefined;
}

/** The roots that agree on one vault config. */
interface RootGroup {
  config: VaultConfig;
  roots: Root[];
  holders: Set<TrackedProvider>;
}

/** Gives the key, with one generation that opens. Which is in force is for `Membership` to say. */
export async function unlock(
  session: Session,
  surveys: readonly RootSurvey[],
  credentials: Credentials,
): Promise<Unlocked> {
  const all = groupRoots(surveys);
  const mostHeld = all.filter(({ holders }) => holders.size === all[0]?.holders.size);
  const wanted = credentials.vault ? [credentials.vault] : mostHeld.map((it) => it.config.vault);
  const groups = all.filter(({ config }) => wanted.includes(config.vault));
  if (groups.length === 0) throw whyNoVault(session, surveys, credentials);
  const unlocker = new Unlocker(session, surveys, credentials);
  // Any of them may be forged, so every one is tried, and none can hide another.
  const opened: Unlocked[] = [];
  for (const helpers of ['none', 'older', 'any'] as const) {
    for (const group of opened.length > 0 ? [] : groups)
      opened.push(...(await unlocker.open(group, helpers)));
  }
  const [first] = opened;
  if (!first) throw unlocker.failure;
  const vaults = new Set(opened.map(({ keys }) => keys.id));
  if (vaults.size > 1) {
    throw new StrewError(
      'invalid',
      `These providers hold the roots of several vaults: ${[...vaults].join(', ')}. Open yours ` +
        'with its recovery kit, which names it.',
    );
  }
  return { ...first, provenSecrets: opened.flatMap(({ provenSecrets }) => provenSecrets) };
}

/** Whether more answers could add nothing that opening needs. */
export function hasEnoughRoots(surveys: readonly RootSurvey[], providerCount: number): boolean {
  const common = groupRoots(surveys).filter(({ holders }) => holders.size > providerCount / 2);
  return common.length > 0 && common.every(({ holders, config }) => holders.size >= config.k);
}

/** Those that the most providers hold come first, and of these the latest. */
function groupRoots(surveys: readonly RootSurvey[]): RootGroup[] {
  const groups = new Map<string, RootGroup>();
  for (const { provider, roots } of surveys) {
    for (const root of roots) {
      const create = (): RootGroup => ({
        config: vaultConfigOf(root),
        roots: [],
        holders: new Set(),
      });
      const group = getOrAdd(groups, configText(root), create);
      group.roots.push(root);
      group.holders.add(provider);
    }
  }
  return [...groups.values()].sort(
    (a, b) => b.holders.size - a.holders.size || byGeneration(b.config, a.config),
  );
}

/** Tries groups of roots, and keeps the failure that is most worth reporting. */
class Unlocker {
  failure: StrewError | undefined;
  readonly #session: Session;
  readonly #surveys: readonly RootSurvey[];
  readonly #credentials: Credentials;
  readonly #wrappingKeys = new Map<string, Promise<CryptoKey>>();
  #passphrase: Promise<string | undefined> | undefined;
  /** The providers behind `failure`. One provider can forge a group, so the most count. */
  #weight = 0;

  constructor(session: Session, surveys: readonly RootSurvey[], credentials: Credentials) {
    this.#session = session;
    this.#surveys = surveys;
    this.#credentials = credentials;
  }

  /** Empty if it does not open. `helpers` says which other roots of its providers count too. */
  async open(group: RootGroup, helpers: 'none' | 'older' | 'any'): Promise<Unlocked[]> {
    this.#session.signal.throwIfAborted();
    const { config, roots } = group;
    const all = helpers === 'none' ? [] : this.#surveys.flatMap((survey) => survey.roots);
    const others = all.filter(({ vault }) => vault === config.vault);
    const held = await collectShares(config, roots, others, helpers === 'any' ? others : []);
    const ids = new Set([...roots, ...held].map(({ provider }) => provider));
    try {
      if (!config.passphrase && this.#credentials.passphrase !== undefined) {
        throw new StrewError(
          'passphrase',
          'A passphrase was given, but this vault is keyless. If its passphrase was removed, open it ' +
            'without one. If it should have one, do not trust it.',
        );
      }
      if (ids.size < config.k) throw this.#shortfall(group, ids);
      const sharings = sharingsAmong(this.#session.platform.core, config, held);
      const readOnly = helpers === 'any' ? tooFewOfNewest(others, ids) : undefined;
      return [{ ...(await this.#unwrap(group, sharings)), readOnly }];
    } catch (error) {
      if (!(error instanceof StrewError)) throw error;
      const weight = group.holders.size + ids.size - new Set(roots.map((it) => it.provider)).size;
      if (weight > this.#weight) [this.failure, this.#weight] = [error, weight];
      return [];
    }
  }

  async #unwrap(group: RootGroup, sharings: AsyncIterable<Generation>): Promise<Unlocked> {
    const { vault, passphrase } = group.config;
    let wrappingKey: CryptoKey | undefined;
    let unlocked: Unlocked | undefined;
    for await (const generation of sharings) {
      const secret = secretOf(this.#session.platform.core, generation);
      if (passphrase) wrappingKey = await this.#wrappingKey(passphrase);
      const vaultKey = await openSecret(secret, vault, wrappingKey);
      const keys = vaultKey && (await deriveKeys(vaultKey));
      if (!vaultKey || keys?.id !== vault) continue;
      // Whoever holds k shares can put a vault config of their own around them, but cannot sign it.
      const verdicts = await Promise.all(group.roots.map((root) => isAuthentic(keys, root)));
      if (!verdicts.includes(true)) throw damagedRoots(group);
      unlocked ??= { ...generation, vaultKey, keys, provenSecrets: [] };
      unlocked.provenSecrets.push(describeSecret(secret, passphrase));
    }
    if (unlocked) return unlocked;
    throw wrappingKey
      ? new StrewError('passphrase', 'The passphrase is wrong.')
      : damagedRoots(group);
  }

  #wrappingKey(stretching: Stretching): Promise<CryptoKey> {
    return getOrAdd(this.#wrappingKeys, stretchingText(stretching), async () => {
      const { passphrase: given, askPassphrase } = this.#credentials;
      this.#passphrase ??= Promise.resolve(given ?? askPassphrase?.());
      const passphrase = await this.#passphrase;
      if (passphrase === undefined)
        throw new StrewError('passphrase', 'This vault needs its passphrase.');
      return wrappingKeyOf(this.#session.coders, passphrase, stretching);
    });
  }

  #shortfall({ config, holders }: RootGroup, ids: ReadonlySet<string>): StrewError {
    const { providers } = this.#session;
    const surveys = this.#surveys;
    const helpers = surveys.filter(({ roots }) =>
      roots.some(({ vault, provider }) => vault === config.vault && ids.has(provider)),
    );
    const outsiders = providers.filter(
      (it) => !holders.has(it) && !helpers.some(({ provider }) => provider === it),
    );
    const hasChanged = surveys
      .flatMap(({ roots }) => roots)
      .some(
        (it) =>
          it.vault === config.vault &&
          (it.retired.length > 0 || (it.generation > 1 && it.providers.length > providers.length)),
      );
    const Shortfall = hasChanged ? KitInDoubtError : TooFewProvidersError;
    return new Shortfall(OPENING, config.k, ids.size, [
      ...outsiders.map((provider) => problemOf(provider, surveys)),
      ...unlisted(config.providers.length - outsiders.length - ids.size),
    ]);
  }
}

/** Among `ids` is a provider that the newest of the roots has retired. */
function tooFewOfNewest(roots: readonly Root[], ids: ReadonlySet<string>): TooFewProvidersError {
  const { k, providers } = roots.toSorted(byGeneration).at(-1) as Root;
  const available = providers.filter((id) => ids.has(id)).length;
  const missing = unlisted(providers.length - available);
  return new KitInDoubtError('Changing the vault', k, available, missing);
}

function damagedRoots({ config, holders }: RootGroup): StrewError {
  const labels = [...holders].map(({ label }) => label).join(', ');
  return new StrewError(
    'damaged',
    `The vault’s roots are damaged: no ${config.k} of the key shares at ${labels} fit together.`,
  );
}

function problemOf(provider: TrackedProvider, surveys: readonly RootSurvey[]): ProviderProblem {
  const survey = surveys.find((it) => it.provider === provider);
  if (!survey) return provider.problem();
  if (survey.rejections.some(({ error }) => error.code === 'newer-format')) {
    return provider.problem('its root has a newer format, so update Strew');
  }
  return provider.problem(survey.rejections.length > 0 ? 'its root is damaged' : NO_ROOT);
}

function whyNoVault(
  { providers }: Session,
  surveys: readonly RootSurvey[],
  { vault }: Credentials,
): StrewError {
  const rejections = surveys.flatMap((survey) => survey.rejections.map(({ error }) => error));
  const newer = rejections.find(({ code }) => code === 'newer-format');
  if (newer) return newer;
  if (surveys.some(({ roots }) => roots.length > 0)) {
    return new StrewError('not-found', `These providers hold another vault than ${vault}.`);
  }
  if (surveys.length === providers.length && rejections.length === 0) {
    return new StrewError(
      'not-found',
      vault === undefined
        ? 'These providers hold no vault. Create one with "strew init".'
        : 'These providers hold no vault. If they were replaced, this recovery kit is out of date: ' +
            'open the newest one. If they are disks, see that they are mounted.',
    );
  }
  const causes = providers
    .map((provider) => problemOf(provider, surveys))
    .map(({ provider, cause }) => `${provider}: ${cause}`);
  return new StrewError(
    rejections.length > 0 ? 'damaged' : 'too-few-providers',
    `No provider could supply the vault’s root. ${causes.join('; ')}.`,
  );
}
