import type { Command } from 'commander';
import { examples, running } from '../options.ts';
import { rearranging, withRearrangingOptions } from '../rearranging.ts';

export function define(command: Command): void {
  withRearrangingOptions(command, 'fail, and copy nothing')
    .summary('copy files and folders within the vault')
    .description(
      'Copies each PATH to the last one: into it, if that is a folder or ends in "/". A copy has ' +
        'the current version and its attributes. It shares that version’s data, so none is sent.',
    )
    .addHelpText('after', examples('cp plan.txt plan-draft.txt', 'cp Project Archive/'))
    .action(running(rearranging('copy')));
}
