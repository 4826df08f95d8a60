import { CACHE_VERSION, Catalog, type OpeningListings } from './catalog/index.ts';
import {
  type Credentials,
  hasEnoughRoots,
  Membership,
  type RootSurvey,
  readRoots,
  Session,
  type SessionOptions,
  STRAGGLER_GRACE_MS,
  type Unlocked,
  unlock,
} from './membership/index.ts';
import type { Platform } from './platform.ts';
import type { ProvidersFile, RecordListing, TrackedProvider } from './providers/index.ts';
import { TransferContext } from './transfer/index.ts';
import { gather } from './util/index.ts';
import { Vault } from './vault.ts';

export interface OpenOptions extends SessionOptions, Omit<Credentials, 'vault'> {}

/** Unlocks the vault on these providers and reads its catalog. Close it when done. */
export async function openVault(
  platform: Platform,
  file: ProvidersFile,
  options: OpenOptions = {},
): Promise<Vault> {
  return withSession(new Session(platform, file, options), async (session) => {
    const opening = { askedAt: Date.now(), records: new Map<TrackedProvider, RecordListing>() };
    const survey = async (provider: TrackedProvider): Promise<RootSurvey> => {
      const { roots, records } = await provider.overview(false);
      if (records) opening.records.set(provider, records);
      return readRoots(provider, roots);
    };
    const answers = await gather(
      session.providers.map(survey),
      (surveys) => hasEnoughRoots(surveys, session.providers.length),
      STRAGGLER_GRACE_MS,
      session.signal,
    );
    const surveys = answers.filter((it) => it !== undefined);
    const unlocked = await unlock(session, surveys, { ...options, vault: file.vault });
    return assembleVault(session, unlocked, surveys, opening);
  });
}

/** Hands the session over to the vault that `task` makes, or closes it if that fails. */
export async function withSession(
  session: Session,
  task: (session: Session) => Promise<Vault>,
): Promise<Vault> {
  try {
    return await task(session);
  } catch (error) {
    session.close();
    throw error;
  }
}

export async function assembleVault(
  session: Session,
  unlocked: Unlocked,
  surveys: readonly RootSurvey[],
  opening?: OpeningListings,
): Promise<Vault> {
  const membership = await Membership.load(session, unlocked, surveys);
  const { keys } = membership;
  const cache = await session.platform.openCache(`${keys.id}-v${CACHE_VERSION}`);
  try {
    const context = new TransferContext(membership.providerSet, session.coders, session.report);
    const { signal, tuning, fromCopies } = session;
    const vaultK = (): number => membership.config.k;
    const catalog = await Catalog.open({
      opening,
      keys,
      cache,
      uptimeMs: session.platform.uptimeMs,
      context,
      tuning,
      vaultK,
      fromCopies,
      readOnly: membership.readOnly,
      ignoreNewer: session.ignoreNewer,
      signal,
    });
    const vault = new Vault({ session, membership, cache, context, catalog });
    await vault.zones.remember();
    return vault;
  } catch (error) {
    await cache.close();
    throw error;
  }
}
