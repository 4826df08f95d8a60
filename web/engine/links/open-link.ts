import type { Platform } from '../platform.ts';
import type { Problem } from '../transfer/context.ts';
import type { SharedFiles } from './shared-files.ts';

export interface OpenLinkOptions {
  password?: string | undefined;
  /** Called when the link has a password and none was given. */
  askPassword?: (() => Promise<string>) | undefined;
  /** Ends everything that the link is doing, as `close` does. */
  signal?: AbortSignal | undefined;
  /** Called for each damaged or missing pack that is met, and replaced from another provider. */
  onProblem?: ((problem: Problem) => void) | undefined;
}

/**
 * Opens a share link, with no vault. Close it when done. The failures to expect are `invalid`,
 * `passphrase`, `revoked` and `too-few-providers`.
 */
export async function openLink(
  platform: Pick<Platform, 'workerCount' | 'startWorker'>,
  url: string,
  options: OpenLinkOptions = {},
): Promise<SharedFiles> {
  // Loaded on demand, to keep it off the app's first screen.
  const { open } = await import('./opening.ts');
  return open(platform, url, options);
}
