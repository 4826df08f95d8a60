import { StrewError } from '../../errors.ts';
import { forEachAhead } from '../../util/index.ts';
import { type Connector, describeProvider, type ProviderConfig } from '../config.ts';
import { Probe, type ProbeOptions } from './checks.ts';
import type { ProbeCheck } from './report.ts';

const PROBES_AT_ONCE = 6;

export async function requireAllPass(
  platform: Connector,
  configs: readonly ProviderConfig[],
  { others = [], signal }: Pick<ProbeOptions, 'others' | 'signal'>,
): Promise<string[]> {
  const failures: string[] = [];
  const warnings: string[][] = [];
  await forEachAhead(configs.entries(), PROBES_AT_ONCE, signal, async ([i, config], signal) => {
    const options = { others: [...others, ...configs.slice(0, i)], signal };
    const describe = ({ cause, fix }: ProbeCheck): string =>
      `${describeProvider(config)}: ${cause} ${fix}`;
    const failure = async (): Promise<ProbeCheck | undefined> => {
      const { checks, access } = await new Probe(platform, config, options).run();
      warnings[i] = checks.filter(({ state }) => state === 'warning').map(describe);
      // Append-only credentials are the owner's choice, and a vault works with them.
      const isChosen = (check: string): boolean => check === 'delete' && access === 'append-only';
      return checks.find(({ check, state }) => state === 'failed' && !isChosen(check));
    };
    // The probe sends each request once, and one lost reply is no ground for refusing a provider.
    const failed = (await failure()) && (await failure());
    if (failed) failures[i] = describe(failed);
  });
  if (failures.length === 0) return warnings.flat();
  throw new StrewError('invalid', `A provider failed its test. ${failures.flat().join(' ')}`);
}
