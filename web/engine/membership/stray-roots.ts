import { ProviderError, StrewError } from '../errors.ts';
import type { ObjectName } from '../format/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { count } from '../util/index.ts';
import { MemberSurvey, problemOfSlot } from './member-survey.ts';
import type { Membership } from './membership.ts';
import { configText, type VaultConfig } from './root.ts';

// Roots that are not in force, and that no repair may delete: those of a change that did not take
// effect, and those that a device has forged. Only the owner can say which they are.

const ADVICE =
  'If you began a recode, or a change of providers or passphrase, make it again. If not, a device that has the ' +
  'vault’s key wrote them: revoke its credentials, and run "strew discard".';

/** Faults tell of other roots that open the vault, and notes of those that open nothing. */
export function describeStrayRoots(survey: MemberSurvey): { faults: string[]; notes: string[] } {
  const rivals = survey.otherGenerations.filter(({ standing }) => standing === 'rival');
  if (rivals.length > 0) {
    const configs = rivals.map(({ config }) => config);
    return { faults: [describeRivals(configs, survey.config)], notes: [] };
  }
  const replaced = new Set(
    survey.otherGenerations.flatMap((it) =>
      it.standing === 'replaced' ? configText(it.config) : [],
    ),
  );
  const labels = survey.slots.flatMap(({ label, holding, root }) => {
    const isStray = holding?.roots.some(
      (it) => it.name !== root.name && !replaced.has(configText(it)),
    );
    return isStray || holding?.foreign ? label : [];
  });
  if (labels.length === 0) return { faults: [], notes: [] };
  return {
    faults: [],
    notes: [`There are roots that did not take effect at ${labels.join(', ')}. ${ADVICE}`],
  };
}

/** Throws while two generations disagree on who the providers are. Nothing may be deleted then. */
export function requireUndisputed({ otherGenerations, config }: Membership): void {
  const rivals = otherGenerations.filter(({ isDisputing }) => isDisputing).map((it) => it.config);
  if (rivals.length === 0) return;
  throw new StrewError(
    'damaged',
    `The vault’s roots disagree on who its providers are. ${describeRivals(rivals, config)}`,
  );
}

function describeRivals(rivals: readonly VaultConfig[], inForce: VaultConfig): string {
  const differences = rivals.flatMap(({ k, r, providers, passphrase }) => [
    ...(providers.join() === inForce.providers.join() ? [] : ['other providers']),
    ...(k === inForce.k && r === inForce.r ? [] : ['another k or r']),
    ...(passphrase?.salt === inForce.passphrase?.salt
      ? []
      : [passphrase ? 'another passphrase' : 'no passphrase']),
  ]);
  const list = new Intl.ListFormat('en-GB').format(new Set(differences));
  return (
    `The providers hold ${count(rivals.length, 'set')} of roots besides the one in use` +
    `${list && `, with ${list}`}. ${ADVICE}`
  );
}

export interface DiscardedRoots {
  deleted: number;
  /** Why some may be left, in sentences. */
  remaining: string[];
}

/**
 * Deletes every root but those of the generation in force, whatever its version. Only for when the
 * owner has confirmed it: a real change that is unfinished is taken back too.
 */
export async function discardStrayRoots(
  membership: Membership,
  signal: AbortSignal,
): Promise<DiscardedRoots> {
  const { slots, holdings, config } = await MemberSurvey.forWriting(membership, signal);
  if (!membership.isProven) {
    throw new StrewError(
      'passphrase',
      'The vault’s passphrase has changed. Open it with the new one before you discard roots.',
    );
  }
  const remaining: string[] = [];
  const attempt = (provider: TrackedProvider, task: Promise<unknown>): Promise<boolean> =>
    task.then(
      () => true,
      (error) => {
        if (!(error instanceof ProviderError)) throw error;
        remaining.push(`${provider.label}: its roots could not be put in order: ${error.message}.`);
        return false;
      },
    );
  const strays = new Map<TrackedProvider, ObjectName[]>();
  for (const [i, slot] of slots.entries()) {
    // A provider whose only roots are forged has no id, and is known by its address.
    const [provider, holding] = slot.provider
      ? [slot.provider, slot.holding]
      : ([...holdings].find(([it, { address }]) => !it.id && address === config.addresses[i]) ??
        []);
    // One that has only a root of another vault, or of the other half, may well belong there.
    if (!provider || !holding || (holding.foreign && holding.roots.length === 0)) {
      const { provider: label, cause } = problemOfSlot(slot);
      remaining.push(`${label}: ${cause}.`);
      continue;
    }
    const { name, bytes } = slot.root;
    const isHeld = holding.roots.some((it) => it.name === name);
    if (!isHeld && !(await attempt(provider, provider.put(name, bytes, { signal })))) continue;
    strays.set(
      provider,
      holding.names.filter((it) => it !== name),
    );
  }
  let deleted = 0;
  // With fewer, the roots that go might be all that opens the vault.
  for (const [provider, names] of strays.size >= config.k ? strays : []) {
    for (const name of names) {
      if (!(await attempt(provider, provider.delete(name, { signal })))) break;
      deleted += 1;
    }
  }
  membership.session.forgetProblems();
  await membership.survey(signal);
  return { deleted, remaining };
}
