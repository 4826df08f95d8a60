import { SecretRefusedError } from '../../platform/try-out.ts';
import { forgetHostLink, recallHostTokens } from './host-link.ts';
import type { Hosting } from './hosting.ts';
import { hostOfPage } from './use-hosting.ts';

interface Needs {
  /** The user has just opened its link. */
  isLinkNew: boolean;
  /** There is a kit to try without the host. */
  hasKit: boolean;
}

/** Reads the host's kit afresh, if this tab has a host's link. */
export async function reachHost({ isLinkNew, hasKit }: Needs): Promise<Hosting | undefined> {
  const tokens = recallHostTokens();
  if (!tokens) return undefined;
  try {
    const known = isLinkNew ? undefined : hostOfPage.get();
    const hosting = known ?? new (await import('./hosting.ts')).Hosting(tokens);
    await hosting.server.readKit();
    hostOfPage.set(hosting);
    return hosting;
  } catch (error) {
    const isRefused = error instanceof SecretRefusedError;
    if (isRefused) leaveHost();
    if (isLinkNew || !(hasKit || isRefused)) throw error;
    return undefined;
  }
}

export function leaveHost(): void {
  forgetHostLink();
  hostOfPage.set(undefined);
}
