import { type ProviderProblem, StrewError, TooFewProvidersError } from '../errors.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { NO_ROOT, unlisted } from '../providers/index.ts';
import { KeySharing } from '../schemes/index.ts';
import type { Bytes } from '../util/index.ts';
import { at, getOrAdd, subsets } from '../util/index.ts';
import { type Generation, sharesIn } from './generation.ts';
import { deriveKeys, type VaultKeys } from './keys.ts';
import { KitInDoubtError } from './outdated-kit.ts';
import {
  byGeneration,
  configText,
  isAuthentic,
  type Root,
  type VaultConfig,
  vaultConfigOf,
} from './root.ts';
import type { RootSurvey } from './root-survey.ts';
import type { Session } from './session.ts';
import { isWholeSecret, openSecret, wrappingKeyOf } from './vault-secret.ts';

/** Enough for any two forged shares among a hundred, or any three among thirty-seven. */
const MAX_SUBSETS = 10_000;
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
}

/** The roots that agree on one vault config, at most one from each provider. */
type RootGroup = Map<TrackedProvider, Root>;

export async function unlock(
  session: Session,
  surveys: readonly RootSurvey[],
  credentials: Credentials,
): Promise<Unlocked> {
  const groups = groupRoots(surveys, credentials.vault);
  const largest = groups[0];
  if (!largest) throw whyNoVault(session, surveys, credentials);
  // One provider can forge a group, so only the largest one's failure is worth reporting.
  let failure: unknown;
  for (const group of groups.toSorted((a, b) => byGeneration(configOf(b), configOf(a)))) {
    try {
      return await unlockGroup(session, surveys, group, credentials);
    } catch (error) {
      if (!(error instanceof StrewError)) throw error;
      if (group === largest) failure = error;
    }
  }
  throw failure;
}

/** Whether more answers could add nothing that opening needs. */
export function hasEnoughRoots(surveys: readonly RootSurvey[], providerCount: number): boolean {
  const [largest] = groupRoots(surveys, undefined);
  return !!largest && largest.size >= configOf(largest).k && largest.size > providerCount / 2;
}

/** Largest first, and only those of the wanted vault, or else of the one that most roots name. */
function groupRoots(surveys: readonly RootSurvey[], vault: string | undefined): RootGroup[] {
  const byConfig = new Map<string, RootGroup>();
  for (const { provider, roots } of surveys) {
    for (const root of roots)
      getOrAdd(byConfig, configText(root), () => new Map()).set(provider, root);
  }
  const groups = [...byConfig.values()].sort(
    (a, b) => b.size - a.size || configOf(b).generation - configOf(a).generation,
  );
  const wanted = vault ?? (groups[0] && configOf(groups[0]).vault);
  return groups.filter((group) => configOf(group).vault === wanted);
}

function configOf(group: RootGroup): VaultConfig {
  return vaultConfigOf(at([...group.values()], 0));
}

async function unlockGroup(
  session: Session,
  surveys: readonly RootSurvey[],
  group: RootGroup,
  credentials: Credentials,
): Promise<Unlocked> {
  const config = configOf(group);
  if (!config.passphrase && credentials.passphrase !== undefined) {
    throw new StrewError(
      'passphrase',
      'A passphrase was given, but this vault is keyless. If its passphrase was removed, open it ' +
        'without one. If it should have one, do not trust it.',
    );
  }
  const distinct = new Set([...group.values()].map(({ provider }) => provider)).size;
  if (distinct < config.k) {
    const outsiders = session.providers.filter((provider) => !group.has(provider));
    const hasChanged = surveys
      .flatMap(({ roots }) => roots)
      .some(
        ({ vault, generation, retired, providers }) =>
          vault === config.vault &&
          (retired.length > 0 || (generation > 1 && providers.length > session.providers.length)),
      );
    const Shortfall = hasChanged ? KitInDoubtError : TooFewProvidersError;
    throw new Shortfall(OPENING, config.k, distinct, [
      ...outsiders.map((provider) => problemOf(provider, surveys)),
      ...unlisted(config.providers.length - outsiders.length - distinct),
    ]);
  }
  let wrappingKey: CryptoKey | undefined;
  for await (const secret of wholeSecrets(session, config, [...group.values()])) {
    if (config.passphrase && !wrappingKey) {
      const passphrase = credentials.passphrase ?? (await credentials.askPassphrase?.());
      if (passphrase === undefined)
        throw new StrewError('passphrase', 'This vault needs its passphrase.');
      wrappingKey = await wrappingKeyOf(session.coders, passphrase, config.passphrase);
    }
    const vaultKey = await openSecret(secret, config.vault, wrappingKey);
    const keys = vaultKey && (await deriveKeys(vaultKey));
    if (vaultKey && keys?.id === config.vault) {
      // Whoever holds k shares can put a vault config of their own around them, but cannot sign it.
      const shares = await authenticShares(keys, group);
      if (shares.filter(Boolean).length < config.k) throw damagedRoots(group);
      return { vaultKey, keys, config, shares };
    }
    // Fewer than k providers cannot forge a checksum, so other shares would give the same secret.
    if (config.k > 1) break;
  }
  if (wrappingKey) throw new StrewError('passphrase', 'The passphrase is wrong.');
  throw damagedRoots(group);
}

async function authenticShares(keys: VaultKeys, group: RootGroup): Promise<Bytes[]> {
  const authentic: Root[] = [];
  for (const root of group.values()) if (await isAuthentic(keys, root)) authentic.push(root);
  return sharesIn(authentic);
}

function damagedRoots(group: RootGroup): StrewError {
  const { k } = configOf(group);
  const holders = [...group.keys()].map(({ label }) => label).join(', ');
  return new StrewError(
    'damaged',
    `The vault’s roots are damaged: no ${k} of the key shares at ${holders} fit together.`,
  );
}

async function* wholeSecrets(
  session: Session,
  { k, providers }: VaultConfig,
  roots: readonly Root[],
): AsyncGenerator<Bytes> {
  let tries = 0;
  for (const subset of subsets(roots.length, k)) {
    if (++tries > MAX_SUBSETS) return;
    const shares = sharesIn(subset.map((i) => at(roots, i)));
    if (shares.filter(Boolean).length < k) continue;
    const secret = new KeySharing(session.platform.core, k, providers.length).combine(shares);
    if (await isWholeSecret(secret)) yield secret;
  }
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
