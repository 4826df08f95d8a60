import type { Command } from 'commander';
import { examples, running } from '../options.ts';
import { rearranging, withRearrangingOptions } from '../rearranging.ts';

export function define(command: Command): void {
  withRearrangingOptions(command, 'fail, and move nothing')
    .summary('move or rename files and folders')
    .description(
      'Moves each PATH to the last one: into it, if that is a folder or ends in "/". Files keep ' +
        'their versions and times, and no data is sent.',
    )
    .addHelpText(
      'after',
      examples('mv tax.pdf tax-2025.pdf', 'mv a.jpg b.jpg Photos/ --on-clash skip'),
    )
    .action(running(rearranging('move')));
}
