import type { Platform } from '../platform.ts';
import type { OpenLinkOptions, SharedFiles } from './shared-files.ts';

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
  const { openShared } = await import('./shared-files.ts');
  return openShared(platform, url, options);
}
