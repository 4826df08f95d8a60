import { StrewError } from '../errors.ts';
import type { Platform } from '../platform.ts';
import type { ProvidersFile } from '../providers/config.ts';
import { Roster } from '../providers/roster.ts';
import { gather } from '../util/async.ts';
import { isAuthentic } from './root.ts';
import { type RootSurvey, surveyRoots } from './root-survey.ts';
import { Session, type SessionOptions, STRAGGLER_GRACE_MS } from './session.ts';
import { type Credentials, hasEnoughRoots, type Unlocked, unlock } from './unlock.ts';
import { Vault } from './vault.ts';

export interface OpenOptions extends SessionOptions, Omit<Credentials, 'vault'> {}

/** Unlocks the vault on these providers and reads its catalog. Close it when done. */
export function openVault(
  platform: Platform,
  file: ProvidersFile,
  options: OpenOptions = {},
): Promise<Vault> {
  return withSession(new Session(platform, file.providers, options), async (session) => {
    const answers = await gather(
      session.providers.map(surveyRoots),
      (surveys) => hasEnoughRoots(surveys, session.providers.length),
      STRAGGLER_GRACE_MS,
      session.signal,
    );
    const surveys = answers.filter((survey) => survey !== undefined);
    const unlocked = await unlock(session, surveys, { ...options, vault: file.vault });
    return assembleVault(session, unlocked, surveys);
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
): Promise<Vault> {
  const roster = new Roster(unlocked.charter.providers, session.providers, async (provider) =>
    idIn(await surveyRoots(provider), unlocked, session),
  );
  for (const survey of surveys) {
    const id = await idIn(survey, unlocked, session);
    const twin = id === undefined ? undefined : roster.get(id);
    if (twin) throw listedTwice(twin.label, survey.provider.label);
    survey.provider.id = id;
  }
  return Vault.load(session, unlocked, roster);
}

export function listedTwice(one: string, other: string): StrewError {
  return new StrewError(
    'invalid',
    `${one} and ${other} are the same provider. List each provider once.`,
  );
}

/** The provider id in the survey's authentic root. Bad roots are reported on the way. */
async function idIn(
  { provider, roots, rejections }: RootSurvey,
  { keys, charter }: Unlocked,
  { report }: Session,
): Promise<string | undefined> {
  const complain = (cause: string): void =>
    report({ kind: 'root', provider: provider.label, message: `${provider.label}: ${cause}.` });
  for (const { code, message } of rejections) {
    complain(
      code === 'newer-format' ? 'its root has a newer format' : `its root is damaged: ${message}`,
    );
  }
  if (roots.length + rejections.length === 0) complain('its root is missing');
  let id: string | undefined;
  for (const root of roots) {
    if (root.vault !== keys.id) complain('it holds a root of another vault');
    else if (!(await isAuthentic(keys, root))) complain('its root is damaged: it has been altered');
    else if (charter.providers.includes(root.provider)) id = root.provider;
  }
  return id;
}
