import type { Command } from 'commander';
import { nonEmpty } from '../arguments.ts';
import { examples, withVaultOptions } from '../options.ts';
import { changeProviders, KIT_HELP, NEW_HELP, OLD_HELP } from '../provider-change.ts';

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('put a new provider in the place of another')
    .description(
      'Adds NEW, copies or rebuilds OLD’s packs there, and retires OLD, which may be gone. If ' +
        'it stops part-way, run it again.',
    )
    .argument('<OLD>', OLD_HELP, nonEmpty)
    .argument('<NEW>', NEW_HELP, nonEmpty)
    .requiredOption('--kit <FILE>', KIT_HELP, nonEmpty)
    .option(
      '--gone-for-good',
      'vouch that OLD is lost and that no other device uses it: it is then given up though too few ' +
        'providers answer, or some files cannot be rebuilt',
    )
    .addHelpText('after', examples('replace-provider "Node 3" bucket.json --kit new-kit.json'))
    .action((retire: string, add: string) =>
      changeProviders({ add, retire }, command.optsWithGlobals()),
    );
}
