import { createRequire } from 'node:module';
import { Command } from 'commander';
import { nonEmpty } from './arguments.ts';
import { examples } from './options.ts';
import { rateLimit } from './rate-option.ts';

/** `define` gives the command its help, arguments, options and action. */
type LoadCommand = () => Promise<{ define(command: Command): void }>;

/** Every command, under its heading and in its place in the help. */
const COMMANDS: Record<string, Record<string, LoadCommand>> = {
  Servers: {
    up: () => import('./commands/up.ts'),
    serve: () => import('./commands/serve.ts'),
    provider: () => import('./commands/provider.ts'),
  },
  Files: {
    put: () => import('./commands/put.ts'),
    get: () => import('./commands/get.ts'),
    sync: () => import('./commands/sync.ts'),
    ls: () => import('./commands/ls.ts'),
    rm: () => import('./commands/rm.ts'),
    pending: () => import('./commands/pending.ts'),
    gc: () => import('./commands/gc.ts'),
    link: () => import('./commands/link.ts'),
  },
  Organising: {
    mkdir: () => import('./commands/mkdir.ts'),
    mv: () => import('./commands/mv.ts'),
    cp: () => import('./commands/cp.ts'),
    search: () => import('./commands/search.ts'),
    info: () => import('./commands/info.ts'),
    versions: () => import('./commands/versions.ts'),
    trash: () => import('./commands/trash.ts'),
    retention: () => import('./commands/retention.ts'),
  },
  History: {
    history: () => import('./commands/history.ts'),
    restore: () => import('./commands/restore.ts'),
    discard: () => import('./commands/discard.ts'),
  },
  Vault: {
    init: () => import('./commands/init.ts'),
    probe: () => import('./commands/probe.ts'),
    kit: () => import('./commands/kit.ts'),
    pair: () => import('./commands/pair.ts'),
    protection: () => import('./commands/protection.ts'),
    schemes: () => import('./commands/schemes.ts'),
  },
  Deduplication: {
    zone: () => import('./commands/zone.ts'),
    usage: () => import('./commands/usage.ts'),
  },
  Maintenance: {
    status: () => import('./commands/status.ts'),
    verify: () => import('./commands/verify.ts'),
    repair: () => import('./commands/repair.ts'),
    'add-provider': () => import('./commands/add-provider.ts'),
    'edit-provider': () => import('./commands/edit-provider.ts'),
    'replace-provider': () => import('./commands/replace-provider.ts'),
    'retire-provider': () => import('./commands/retire-provider.ts'),
    recode: () => import('./commands/recode.ts'),
    passphrase: () => import('./commands/passphrase.ts'),
  },
  Mirrors: {
    mirror: () => import('./commands/mirror.ts'),
  },
};

/** It has no commands yet. A failure, and also --help, ends in a thrown error; nothing here exits. */
export function createProgram(signal: AbortSignal): Command {
  return (
    new Command('strew')
      .description(
        'Keeps files on several providers, so that none can read them and some may vanish.',
      )
      .version(createRequire(import.meta.url)('#package').version)
      .option(
        '--providers <FILE>',
        'a providers file or recovery kit (default: $STREW_PROVIDERS, or ./strew-data/providers.json)',
        nonEmpty,
      )
      .option('--cache <DIR>', 'where to cache the catalog (default: your cache folder)', nonEmpty)
      .option(
        '--limit-rate <RATE>',
        'bytes a second to and from all providers: 2MB, or UP:DOWN',
        rateLimit,
      )
      .option('--json', 'print the result as one JSON document')
      .exitOverride()
      .configureOutput({ outputError: () => {} })
      .addHelpText('after', '\nA passphrase comes from $STREW_PASSPHRASE, or else from a prompt.')
      .addHelpText(
        'after',
        examples('up', 'put ~/Photos', 'ls Photos', 'get Photos ./restored', 'help put'),
      )
      // Every action finds the signal among its options.
      .setOptionValue('signal', signal)
  );
}

/** Loads only the command that `args` names. Otherwise it loads all, for the help and suggestions. */
export async function addCommands(program: Command, args: string[] = []): Promise<Command> {
  const [named = ''] = program.parseOptions(args).operands;
  const isKnown = Object.values(COMMANDS).some((group) => Object.hasOwn(group, named));
  for (const [heading, group] of Object.entries(COMMANDS)) {
    program.commandsGroup(`${heading}:`);
    for (const [name, load] of Object.entries(group)) {
      if (!isKnown || name === named) (await load()).define(program.command(name));
    }
  }
  return program.commandsGroup('Help:').helpCommand('help [COMMAND]', 'show help for a command');
}

export async function runProgram(program: Command, args: string[]): Promise<void> {
  await addCommands(program, args);
  await program.parseAsync(args, { from: 'user' });
}
