import { StrewError, TooFewProvidersError, UnfinishedChangeError } from '../errors.ts';
import { secretOf } from './generation.ts';
import { MemberSurvey, problemOfSlot, type Slot } from './member-survey.ts';
import type { Membership } from './membership.ts';
import { describeOldRoots, publishGeneration, repairRoots } from './root-repair.ts';
import { openSecret, protectKey, wrappingKeyOf } from './vault-secret.ts';

/** What to tell after a change that was cancelled or refused in time. */
export function describeUnchanged(isKeyless: boolean): string {
  return isKeyless
    ? 'Nothing was changed: the vault still has no passphrase.'
    : 'Nothing was changed: the old passphrase still holds.';
}

/**
 * Without a passphrase, the vault becomes keyless. Once roots are written, a cancel is ignored.
 * `announce` commits a record, which makes other devices look at the roots.
 */
export async function changePassphrase(
  membership: Membership,
  run: { signal: AbortSignal; begin(stage: 'roots'): void },
  passphrase: string | undefined,
  announce: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const { session } = membership;
  if (passphrase === undefined && membership.config.k < 2) {
    throw new StrewError(
      'invalid',
      'This vault cannot be keyless: its k is 1, so each provider alone could open it.',
    );
  }
  run.begin('roots');
  const { vaultKey, keys } = membership;
  const { secret, stretching } = await protectKey(session.coders, vaultKey, keys.id, passphrase);
  requireAll(
    await MemberSurvey.forWriting(membership, run.signal),
    ({ holding }) => holding !== undefined,
  );
  const { memberSurvey } = await repairRoots(membership, run.signal);
  requireAll(memberSurvey, ({ rootState }) => rootState === 'sound');
  run.signal.throwIfAborted();
  await announce(run.signal);

  const ways = {
    old: membership.provenSalt ? 'with the old passphrase' : 'without a passphrase',
    new: stretching ? 'with the new passphrase' : 'without a passphrase',
  };
  const unfinished = (holds: 'old' | 'new', why: string, cause?: unknown): StrewError =>
    new UnfinishedChangeError(
      holds,
      `The change is unfinished. The vault opens ${ways[holds]}, and may also open ` +
        `${ways[holds === 'old' ? 'new' : 'old']}. Make the change again to finish it. ${why}`.trim(),
      cause,
    );
  const failingAs =
    (holds: 'old' | 'new') =>
    (error: unknown): never => {
      // Which passphrase holds then depends on what the other device did.
      const isRival = error instanceof StrewError && error.code === 'exists';
      if (isRival) throw new UnfinishedChangeError(holds, error.message, error);
      throw unfinished(holds, error instanceof StrewError ? error.message : '', error);
    };
  // From here on it takes a moment, and stopping halfway would only leave two ways in.
  const change = { config: { passphrase: stretching }, secret };
  await publishGeneration(membership, memberSurvey, change, session.signal).catch(failingAs('old'));
  const after = await repairRoots(membership, session.signal).catch(failingAs('new'));
  await announce(session.signal).catch(failingAs('new'));
  const silent = after.memberSurvey.slots.filter(({ holding }) => !holding).map(problemOfSlot);
  if (silent.length + describeOldRoots(after.memberSurvey).length > 0) {
    const causes = silent.map((it) => `${it.provider}: ${it.cause}.`);
    throw unfinished('new', causes.join(' ') || (after.obstacles[0] ?? ''));
  }
}

/** For a vault that was open while another device set its passphrase. Throws if this is not it. */
export async function confirmPassphrase(membership: Membership, passphrase: string): Promise<void> {
  const { generation, session } = membership;
  const { passphrase: stretching, vault } = generation.config;
  const key = stretching && (await wrappingKeyOf(session.coders, passphrase, stretching));
  if (!key || !(await openSecret(secretOf(session.platform.core, generation), vault, key))) {
    throw new StrewError('passphrase', 'The passphrase is wrong.');
  }
  membership.acceptPassphrase(generation);
  session.changes.emit('status');
}

/** A provider that missed the change would keep a share that the old passphrase opens. */
function requireAll({ slots }: MemberSurvey, isReady: (slot: Slot) => boolean): void {
  const absent = slots.filter((slot) => !isReady(slot)).map(problemOfSlot);
  if (absent.length === 0) return;
  const needed = slots.length;
  throw new TooFewProvidersError('Changing the passphrase', needed, needed - absent.length, absent);
}
