import { type ProviderConfig, probeProvider, providerTypeOf } from '../../engine/index.ts';
import { connectInPage } from '../../platform/connect.ts';
import type { HostServer, Probed } from '../../platform/host.ts';

interface Options {
  others: readonly ProviderConfig[];
  /** If it may be asked to lend the provider. */
  host: HostServer | undefined;
  signal: AbortSignal;
}

/** Probes a new provider directly, and through the host what the page cannot reach. */
export async function probeFromPage(
  config: ProviderConfig,
  { others, host, signal }: Options,
): Promise<Probed> {
  if (!host || providerTypeOf(config).open) {
    const report = await probeProvider({ connect: connectInPage }, config, { others, signal });
    const isOutOfReach = report.checks.some(
      ({ check, state }) => state === 'failed' && (check === 'reach' || check === 'cors'),
    );
    if (!host || !isOutOfReach) return { config, report };
  }
  return host.probe(config, others, signal);
}
