import { type Command, Option } from 'commander';
import { CLASH_CHOICES, READ_MODES } from '../../web/engine/index.ts';
import { nonEmpty, typedRange, wholeNumber } from './arguments.ts';

// What the definitions of several commands have in common.

/** Makes an action that calls `run` with the command's arguments, and then with all its options. */
export function running(
  run: (...args: never[]) => Promise<void>,
): (this: Command) => Promise<void> {
  return function () {
    // Commander's parsers are what give the values their types.
    return run(...([...this.processedArgs, this.optsWithGlobals()] as never[]));
  };
}

/** Lists --providers, --cache and --json in the command's help. */
export function withVaultOptions(command: Command): Command {
  return command.configureHelp({ showGlobalOptions: true });
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  strew ${line}`).join('\n')}`;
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

export function clashOption(otherwise: string): Option {
  return new Option('--on-clash <CHOICE>', `if the name is taken (default: ${otherwise})`).choices(
    CLASH_CHOICES,
  );
}

export function withCodingOptions(command: Command): Command {
  return command
    .option('--scheme <ID>', 'one that "strew schemes" lists')
    .option('--k <K>', 'data pieces', wholeNumber)
    .option('--r <R>', 'providers that may be lost', wholeNumber)
    .option(
      '--z <Z>',
      'providers that may collude and learn nothing (secret sharing)',
      wholeNumber,
    );
}
