import { StrewError, TooFewProvidersError } from './errors.ts';
import type { ObjectName } from './format/index.ts';
import {
  addressTag,
  classifyRoots,
  clearMarkers,
  deriveKeys,
  describeSecret,
  type ExistingRoots,
  isMarkedUnfinished,
  markUnfinished,
  newProviderId,
  protectKey,
  type RootSurvey,
  rootsOf,
  Session,
  type SessionOptions,
  shareAfresh,
  surveyRoots,
  type Unlocked,
  unlock,
  VAULT_KEY_BYTES,
} from './membership/index.ts';
import { assembleVault, withSession } from './open.ts';
import type { Platform } from './platform.ts';
import type { ProvidersFile, TrackedProvider } from './providers/index.ts';
import { listedTwice } from './providers/index.ts';
import { type Coding, chooseCoding, DEFAULT_SCHEME } from './schemes/index.ts';
import { at, randomBytes } from './util/index.ts';
import type { Vault } from './vault.ts';

export interface CreateOptions extends SessionOptions {
  /** Without one the vault is keyless: any k providers together open it. */
  passphrase?: string | undefined;
  k?: number | undefined;
  r?: number | undefined;
  /** Marks a vault that nobody asked for. While it is empty, creating another takes it over. */
  provisional?: boolean | undefined;
  /** Awaited while the creation can still be run again, so that no crash leaves a vault without a kit. */
  keepKit?: ((vault: Vault) => void | Promise<void>) | undefined;
}

interface Settings {
  k: number;
  r: number;
  passphrase: string | undefined;
  provisional: boolean;
}

/** The layout that a new vault would get. Throws a `LayoutError` for one that cannot work. */
export function chooseVaultCoding(
  providers: number,
  keyless: boolean,
  request: Pick<CreateOptions, 'k' | 'r'>,
): Coding {
  const reason = 'A keyless vault needs k of 2 or more, or each provider alone could open it.';
  const limits = keyless ? { providers, leastK: { k: 2, reason } } : { providers };
  // Three providers would otherwise get three whole copies: 1+2 stores twice as much as 2+1.
  const defaults = providers === 3 && request.k === undefined ? { r: 1 } : {};
  return chooseCoding(DEFAULT_SCHEME, { k: request.k, r: request.r }, limits, defaults);
}

/**
 * Creates a vault on providers that hold none, all of which must answer. If it is cut off, the same
 * call finishes it. Close the vault when done.
 */
export async function createVault(
  platform: Platform,
  file: ProvidersFile,
  options: CreateOptions = {},
): Promise<Vault> {
  const { passphrase, provisional = false } = options;
  const { k, r } = chooseVaultCoding(file.providers.length, passphrase === undefined, options);
  const settings = { k, r, passphrase, provisional };
  return withSession(new Session(platform, file, options), async (session) => {
    const before = await onEveryProvider(session, surveyRoots);
    const found = await requireUnused(session, before, provisional);
    const unlocked =
      found.state === 'written'
        ? await resume(session, found.surveys, settings)
        : await writeRoots(session, before, found, settings);
    const after = await onEveryProvider(session, async (provider, i) => {
      const kept = found.state === 'written' ? at(found.surveys, i).names : [];
      for (const name of at(before, i).names) if (!kept.includes(name)) await provider.delete(name);
      return surveyRoots(provider);
    });
    const vault = await assembleVault(session, unlocked, after);
    try {
      await options.keepKit?.(vault);
      await clearMarkers(session.providers);
      return vault;
    } catch (error) {
      await vault.close();
      throw error;
    }
  });
}

/** Throws what `createVault` would about these providers, and changes nothing. */
export async function checkUnused(
  platform: Platform,
  file: ProvidersFile,
  options: SessionOptions = {},
): Promise<void> {
  const session = new Session(platform, file, options);
  try {
    await requireUnused(session, await onEveryProvider(session, surveyRoots), false);
  } finally {
    session.close();
  }
}

/** Refuses providers that are in use. */
async function requireUnused(
  session: Session,
  surveys: readonly RootSurvey[],
  provisional: boolean,
): Promise<ExistingRoots> {
  const records = await onEveryProvider(session, (provider) => provider.listAll('records'));
  const used = surveys.find(({ names }, i) => names.length + at(records, i).length > 0);
  if (!used) return { state: 'unused' };
  const isEmpty = records.every((names) => names.length === 0);
  const found =
    isEmpty &&
    classifyRoots(surveys, await onEveryProvider(session, isMarkedUnfinished), provisional);
  if (found) return found;
  throw new StrewError(
    'exists',
    `${used.provider.label} already holds a vault. Open that one, or choose providers that hold none.`,
  );
}

/** Opens a vault whose roots all arrived, if it is the one that is asked for again. */
async function resume(
  session: Session,
  surveys: readonly RootSurvey[],
  { k, r, passphrase }: Settings,
): Promise<Unlocked> {
  const root = at(at(surveys, 0).roots, 0);
  const refusal = new StrewError(
    'exists',
    `${at(surveys, 0).provider.label} already holds a vault, whose creation was cut off at its ` +
      `last step. To finish it, create it again with k = ${root.k}, r = ${root.r} and ` +
      `${root.passphrase ? 'the same passphrase' : 'no passphrase'}.`,
  );
  if (root.k !== k || root.r !== r) throw refusal;
  return unlock(session, surveys, { passphrase }).catch((error) => {
    throw error instanceof StrewError && error.code === 'passphrase' ? refusal : error;
  });
}

/** Writes the roots of a new vault. It deletes none that were there before. */
async function writeRoots(
  session: Session,
  before: readonly RootSurvey[],
  found: ExistingRoots,
  { k, r, passphrase, provisional }: Settings,
): Promise<Unlocked> {
  const replaced = found.state === 'provisional' ? found.surveys : undefined;
  // A provisional vault keeps its key, so that a page with it open still writes readable records.
  const vaultKey = replaced
    ? (await unlock(session, replaced, {})).vaultKey
    : randomBytes(VAULT_KEY_BYTES);
  const keys = await deriveKeys(vaultKey);
  const { secret, stretching } = await protectKey(session.coders, vaultKey, keys.id, passphrase);
  const earlier = before.flatMap(({ roots }) => roots).filter(({ vault }) => vault === keys.id);
  const generation = await shareAfresh(session.platform.core, secret, {
    vault: keys.id,
    generation: Math.max(0, ...earlier.map((root) => root.generation)) + 1,
    k,
    r,
    providers: before.map((_, i) => replaced?.[i]?.roots[0]?.provider ?? newProviderId()),
    addresses: await Promise.all(session.configs.map((config) => addressTag(keys, config))),
    retired: [],
    passphrase: stretching,
    provisional,
  });
  const roots = await rootsOf(keys, generation);
  let isWriting = false;
  try {
    await onEveryProvider(session, markUnfinished);
    isWriting = true;
    await onEveryProvider(session, (provider, i) =>
      provider.put(at(roots, i).name, at(roots, i).bytes),
    );
    await checkForOtherRoots(session, before, roots);
  } catch (error) {
    const deletions = await Promise.allSettled(
      isWriting ? session.providers.map((it, i) => it.delete(at(roots, i).name)) : [],
    );
    // The markers stay for as long as any root may.
    const wasBare = before.every(({ names }) => names.length === 0);
    if (wasBare && deletions.every(({ status }) => status === 'fulfilled')) {
      await clearMarkers(session.providers.filter(({ fault }) => isWriting || !fault));
    }
    throw error;
  }
  return { vaultKey, keys, ...generation, provenSecrets: [describeSecret(secret, stretching)] };
}

/** Throws if a provider has gained any root but its own. */
async function checkForOtherRoots(
  session: Session,
  before: readonly RootSurvey[],
  roots: readonly { name: ObjectName }[],
): Promise<void> {
  const listings = await onEveryProvider(session, (provider) => provider.listAll('roots'));
  listings.forEach((names, i) => {
    const { provider, names: earlier } = at(before, i);
    // Two addresses may lead to one store, which shows only now, as a second new root.
    const twin = roots.findIndex(({ name }, other) => other !== i && names.includes(name));
    if (twin >= 0) throw listedTwice(provider.label, at(before, twin).provider.label);
    const { name: own } = at(roots, i);
    if (names.some((name) => name !== own && !earlier.includes(name))) {
      throw new StrewError('exists', 'Another vault is being created on these providers.');
    }
  });
}

async function onEveryProvider<Result>(
  { providers, signal }: Session,
  task: (provider: TrackedProvider, index: number) => Promise<Result>,
): Promise<Result[]> {
  const outcomes = await Promise.allSettled(providers.map((provider, i) => task(provider, i)));
  signal.throwIfAborted();
  const results = outcomes.flatMap((it) => (it.status === 'fulfilled' ? [it.value] : []));
  if (results.length === providers.length) return results;
  const missing = providers.filter((_, i) => at(outcomes, i).status === 'rejected');
  throw new TooFewProvidersError(
    'Creating the vault',
    providers.length,
    results.length,
    missing.map((provider) => provider.problem()),
  );
}
