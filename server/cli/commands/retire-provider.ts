import type { Command } from 'commander';
import { nonEmpty } from '../arguments.ts';
import { examples, withVaultOptions } from '../options.ts';
import { changeProviders, KIT_HELP, OLD_HELP } from '../provider-change.ts';

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('do without a provider')
    .description('Moves OLD’s packs to the other providers, if they are enough, and retires it.')
    .argument('<OLD>', OLD_HELP, nonEmpty)
    .requiredOption('--kit <FILE>', KIT_HELP, nonEmpty)
    .option(
      '--gone-for-good',
      'vouch that OLD is lost: retire it though some files cannot be rebuilt',
    )
    .addHelpText('after', examples('retire-provider /mnt/disk7/strew --kit new-kit.json'))
    .action((retire: string) => changeProviders({ retire }, command.optsWithGlobals()));
}
