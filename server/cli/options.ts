import { type Command, type CommandOptions, Option } from 'commander';
import { READ_MODES } from '../../web/engine/transfer/read-plan.ts';
import { nonEmpty, typedRange } from './arguments.ts';

/** Commander's parsers are what give the options their types. */
export type OptionsOf = <Options>(command: Command) => Options;

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  strew ${line}`).join('\n')}`;
}

export function vaultCommand(program: Command, name: string, options?: CommandOptions): Command {
  return program.command(name, options).configureHelp({ showGlobalOptions: true });
}

/** Only for commands that read: a change made to copies would fork the vault. */
export function withCopiesOption(command: Command): Command {
  return command.option(
    '--from <DIR>',
    'read copies of providers’ data in DIR or below it, with no server (may be repeated)',
    (folder: string, earlier: string[] = []) => [...earlier, nonEmpty(folder)],
  );
}

export function overwriteOption(): Option {
  return new Option(
    '--overwrite',
    'also replace local files that are newer, or have changes of their own',
  );
}

export function withReadOptions(command: Command): Command {
  return command
    .option('--range <FIRST-LAST>', 'only these bytes, from 0 and with both ends', typedRange)
    .addOption(
      new Option('--mode <MODE>', 'which providers to ask').choices(READ_MODES).default('hedged'),
    );
}
