import type { Command } from 'commander';
import { nonEmpty } from '../arguments.ts';
import { examples, withVaultOptions } from '../options.ts';
import { changeProviders, KIT_HELP, NEW_HELP } from '../provider-change.ts';

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('add a provider')
    .description('Adds a provider, for new files and as a spare. Stored files stay where they are.')
    .argument('<NEW>', NEW_HELP, nonEmpty)
    .requiredOption('--kit <FILE>', KIT_HELP, nonEmpty)
    .addHelpText('after', examples('add-provider /mnt/disk7/strew --kit new-kit.json'))
    .action((add: string) => changeProviders({ add }, command.optsWithGlobals()));
}
