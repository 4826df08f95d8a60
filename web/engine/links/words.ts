import { count } from '../util/text.ts';
import type { Reach } from './addresses.ts';
import type { LinkPlan } from './hosts.ts';
import type { Link } from './links.ts';
import type { Revocation } from './revocation.ts';

// What the page and the command line both say.

export const REACH_WARNINGS: Record<Exclude<Reach, 'anywhere'>, string> = {
  computer:
    'The link works only on this computer, in any browser or profile, because the app or its ' +
    'providers have addresses that reach no further.',
  network: 'The link works only on this local network, where the app or its providers are.',
};

export function describePlan({ hosts, chosen, r }: LinkPlan): string {
  if (chosen.length > 0) {
    const losses = r === 0 ? 'needs them all' : `survives the loss of any ${r === 1 ? 'one' : r}`;
    return `It is served by ${count(chosen.length, 'provider')}, and ${losses}.`;
  }
  const able = hosts.filter(({ address }) => address).length;
  return `A link needs ${count(r + 1, 'provider')} that can serve it, and this vault has ${able || 'none'}.`;
}

/** Undefined for a link that opens. */
export function describeTrouble({ state, survives, waitingFor }: Link): string | undefined {
  if (state === 'unfinished') {
    return 'Unfinished. Unless it is being made now, revoke it to free its space.';
  }
  if (state === 'revoked') return `Revoked, but not yet deleted at ${waitingFor.join(', ')}.`;
  if (survives >= 0) return undefined;
  return (
    'It may not open: too many of its providers do not answer, lack their part or have left the ' +
    'vault. Bring them back and repair, or revoke it and share again.'
  );
}

/** Of a live link, as it stands now. */
export function describeStanding({ survives }: Link): string {
  if (survives <= 0) return 'Survives no further loss.';
  return `Survives the loss of any ${survives === 1 ? 'one provider' : `${survives} providers`}.`;
}

/** By what its providers hold, which is less than was planned if one has failed meanwhile. */
export function describeNewLink(link: Link, plan: LinkPlan): string {
  if (link.survives === plan.r) return describePlan(plan);
  const standing = describeTrouble(link) ?? describeStanding(link);
  return `Not all of its ${count(plan.chosen.length, 'provider')} answer now. ${standing}`;
}

export function describeRevocation({ waitingFor, former, mayStillOpen }: Revocation): string {
  if (waitingFor.length + former === 0) return 'The link is revoked, and its copy is deleted.';
  const list = waitingFor.map(({ provider, cause }) => `${provider}: ${cause}`).join('; ');
  return [
    mayStillOpen ? 'The link is revoked, but may still open.' : 'The link no longer opens.',
    list && `A part of its copy is not deleted yet at ${list}.`,
    former > 0 &&
      `${former} of its providers left the vault, and kept a part unless they answered at that time.`,
  ]
    .filter(Boolean)
    .join(' ');
}
