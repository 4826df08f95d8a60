import type { HostTokens } from '../../platform/host.ts';
import { linkWithout, readAddressPart } from '../state/address.ts';
import { forget, type Lifetime, recall, remember } from '../state/remembered.ts';

// The tokens of the link that "strew serve" printed. They leave the address at once, since people
// copy that, and stay with the tab unless the user has the device remember them.

/** For a browser that refuses storage. */
let inMemory: string | undefined;

/** Gives whether the address held a link. */
export function takeHostLink(): boolean {
  const [page, setUp] = [readAddressPart('host').trim(), readAddressPart('set-up').trim()];
  if (page === '') return false;
  inMemory = `${page} ${setUp}`;
  remember('host', inMemory, 'tab');
  history.replaceState(null, '', linkWithout('host', 'set-up'));
  return true;
}

function recallLink(): string | undefined {
  return inMemory ?? recall('host', 'tab') ?? recall('host', 'device');
}

export function recallHostTokens(): HostTokens | undefined {
  const [page, setUp] = recallLink()?.split(' ') ?? [];
  return page ? { page, setUp: setUp || undefined } : undefined;
}

export function hostLinkLifetime(): Lifetime {
  return recall('host', 'device') === undefined ? 'tab' : 'device';
}

export function keepHostLink(lifetime: Lifetime): void {
  const link = recallLink();
  if (link === undefined) return;
  forget('host', 'device');
  remember('host', link, lifetime);
}

/** From a pairing. A link that this browser has for the host already may allow more, and stays. */
export function takeHostToken(page: string, lifetime: Lifetime): void {
  if (recallHostTokens()?.page === page) return;
  inMemory = page;
  remember('host', page, lifetime);
}

export function forgetHostLink(): void {
  inMemory = undefined;
  forget('host', 'tab');
  forget('host', 'device');
}
