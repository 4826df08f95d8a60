import { StrewError, TooFewProvidersError } from '../errors.ts';
import type { Platform } from '../platform.ts';
import type { ProvidersFile } from '../providers/config.ts';
import { listedTwice } from '../providers/roster.ts';
import type { TrackedProvider } from '../providers/tracked.ts';
import { chooseCoding } from '../schemes/layouts.ts';
import { type Coding, DEFAULT_SCHEME } from '../schemes/registry.ts';
import { randomBytes } from '../util/bytes.ts';
import { at } from '../util/lists.ts';
import { newProviderId, rootsOf, shareAfresh } from './generation.ts';
import { deriveKeys, VAULT_KEY_BYTES } from './keys.ts';
import { assembleVault, withSession } from './open.ts';
import { addressTag } from './root.ts';
import { type RootSurvey, surveyRoots } from './root-survey.ts';
import { Session, type SessionOptions } from './session.ts';
import { type Unlocked, unlock } from './unlock.ts';
import type { Vault } from './vault.ts';
import { protectKey } from './vault-secret.ts';

export interface CreateOptions extends SessionOptions {
  /** Without one the vault is keyless: any k providers together open it. */
  passphrase?: string | undefined;
  k?: number | undefined;
  r?: number | undefined;
  /** Marks a vault that nobody asked for. While it is empty, creating another takes it over. */
  provisional?: boolean | undefined;
}

/** The layout that a new vault would get. Throws a `LayoutError` for one that cannot work. */
export function chooseVaultCoding(
  providers: number,
  keyless: boolean,
  wish: Pick<CreateOptions, 'k' | 'r'>,
): Coding {
  const reason = 'A keyless vault needs k of 2 or more, or each provider alone could open it.';
  const limits = keyless ? { providers, leastK: { k: 2, reason } } : { providers };
  return chooseCoding(DEFAULT_SCHEME, { k: wish.k, r: wish.r }, limits);
}

/** Creates a vault on providers that hold none, all of which must answer. Close it when done. */
export async function createVault(
  platform: Platform,
  file: ProvidersFile,
  options: CreateOptions = {},
): Promise<Vault> {
  const { passphrase, provisional = false } = options;
  const { k, r } = chooseVaultCoding(file.providers.length, passphrase === undefined, options);
  return withSession(new Session(platform, file, options), async (session) => {
    const before = await onEveryProvider(session, surveyRoots);
    const replaced = await claim(session, before, provisional);
    const vaultKey = replaced?.vaultKey ?? randomBytes(VAULT_KEY_BYTES);
    const keys = await deriveKeys(vaultKey);
    const { secret, stretching } = await protectKey(session.coders, vaultKey, keys.id, passphrase);
    const generation = shareAfresh(platform.core, secret, {
      vault: keys.id,
      generation: (replaced?.charter.generation ?? 0) + 1,
      k,
      r,
      providers: before.map(({ roots }) => roots[0]?.provider ?? newProviderId()),
      addresses: await Promise.all(session.configs.map((config) => addressTag(keys, config))),
      retired: [],
      passphrase: stretching,
      provisional,
    });
    const unlocked = { vaultKey, keys, ...generation };
    const after = await writeRoots(session, unlocked, before);
    return assembleVault(session, unlocked, after);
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
    await claim(session, await onEveryProvider(session, surveyRoots), false);
  } finally {
    session.close();
  }
}

/** Refuses providers that are in use. Returns the empty provisional vault on them, if any. */
async function claim(
  session: Session,
  surveys: readonly RootSurvey[],
  provisional: boolean,
): Promise<Unlocked | undefined> {
  const records = await onEveryProvider(session, (provider) => provider.listAll('records'));
  const used = surveys.find(({ names }, i) => names.length + at(records, i).length > 0);
  if (!used) return undefined;
  const isUntouched = ({ roots }: RootSurvey, i: number): boolean =>
    roots.length === 1 && at(roots, 0).provisional && at(records, i).length === 0;
  if (provisional || !surveys.every(isUntouched)) {
    throw new StrewError(
      'exists',
      `${used.provider.label} already holds a vault. A new one needs providers that hold none.`,
    );
  }
  // It keeps its key, so that a page which has it open goes on writing readable records.
  return unlock(session, surveys, {});
}

/** Shares the key out afresh, and only then deletes the roots that were there before. */
async function writeRoots(
  session: Session,
  unlocked: Unlocked,
  before: readonly RootSurvey[],
): Promise<RootSurvey[]> {
  const roots = await rootsOf(session.platform.core, unlocked.keys, unlocked);
  try {
    await onEveryProvider(session, (provider, i) =>
      provider.put(at(roots, i).name, at(roots, i).bytes),
    );
    // Two addresses may lead to one store, which shows only now, as a second new root.
    const listings = await onEveryProvider(session, (provider) => provider.listAll('roots'));
    listings.forEach((names, i) => {
      const twin = roots.findIndex(({ name }, other) => other !== i && names.includes(name));
      if (twin >= 0)
        throw listedTwice(at(before, i).provider.label, at(before, twin).provider.label);
      if (names.length > at(before, i).names.length + 1) {
        throw new StrewError('exists', 'Another vault is being created on these providers.');
      }
    });
  } catch (error) {
    await Promise.allSettled(session.providers.map((it, i) => it.delete(at(roots, i).name)));
    throw error;
  }
  return onEveryProvider(session, async (provider, i) => {
    for (const name of at(before, i).names) await provider.delete(name);
    return surveyRoots(provider);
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
