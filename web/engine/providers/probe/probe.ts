import type { Connector, ProviderConfig } from '../config.ts';
import type { ProbeOptions } from './checks.ts';
import type { ProbeReport } from './report.ts';

/** Tries all that a vault asks of a provider, with test objects that it then deletes. */
export async function probeProvider(
  platform: Connector,
  config: ProviderConfig,
  options: ProbeOptions = {},
): Promise<ProbeReport> {
  // Loaded on demand, to keep it off the app's first screen.
  const { Probe } = await import('./checks.ts');
  return new Probe(platform, config, options).run();
}

/**
 * Throws unless each passes the probe, with the cause and the fix, and gives the probe's warnings.
 * `others` are already in the vault.
 */
export async function requireSound(
  platform: Connector,
  configs: readonly ProviderConfig[],
  options: Pick<ProbeOptions, 'others' | 'signal'> = {},
): Promise<string[]> {
  const { requireAllPass } = await import('./sound.ts');
  return requireAllPass(platform, configs, options);
}
