import type { Command } from 'commander';
import { nonEmpty } from './arguments.ts';

/** Commander's parsers are what give the options their types. */
export type OptionsOf = <Options>(command: Command) => Options;

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  strew ${line}`).join('\n')}`;
}

export function vaultCommand(program: Command, name: string): Command {
  return program.command(name).configureHelp({ showGlobalOptions: true });
}

/** Only for commands that read: a change made to copies would fork the vault. */
export function withCopiesOption(command: Command): Command {
  return command.option(
    '--from <DIR>',
    'read copies of providers’ data in DIR or below it, with no server (may be repeated)',
    (folder: string, earlier: string[] = []) => [...earlier, nonEmpty(folder)],
  );
}
