import { createRequire } from 'node:module';
import { Command } from 'commander';
import { nonEmpty, wholeNumber } from './arguments.ts';
import {
  examples,
  type OptionsOf,
  overwriteOption,
  vaultCommand,
  withCopiesOption,
  withReadOptions,
} from './command-parts.ts';
import { addDriveCommands, clashOption } from './drive-program.ts';
import { addLinkCommands } from './link-program.ts';
import { addMaintenanceCommands } from './maintenance-program.ts';
import { addMirrorCommands } from './mirror/program.ts';
import { addProviderCommands } from './provider-program.ts';
import { addZoneCommands, withChunkingOptions } from './zone-program.ts';

// Each command's code is loaded when it runs, so that `ls` does not wait for a web server to load.

/** A failure, and also --help, ends in a thrown error; nothing here exits. */
export function buildProgram(signal: AbortSignal): Command {
  const program = new Command('strew')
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
    .option('--json', 'print the result as one JSON document')
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .addHelpText('after', '\nA passphrase comes from $STREW_PASSPHRASE, or else from a prompt.')
    .addHelpText(
      'after',
      examples('up', 'put ~/Photos', 'ls Photos', 'get Photos ./restored', 'help put'),
    );
  const optionsOf = <Options>(command: Command): Options =>
    ({ ...command.optsWithGlobals(), signal }) as Options;
  addServerCommands(program.commandsGroup('Servers:'), optionsOf);
  addFileCommands(program.commandsGroup('Files:'), optionsOf);
  addLinkCommands(program.commandsGroup('Files:'), optionsOf);
  addDriveCommands(program.commandsGroup('Organising:'), optionsOf);
  addVaultCommands(program.commandsGroup('Vault:'), optionsOf);
  addZoneCommands(program.commandsGroup('Deduplication:'), optionsOf);
  addMaintenanceCommands(program.commandsGroup('Maintenance:'), optionsOf);
  addMirrorCommands(program.commandsGroup('Mirrors:'), optionsOf);
  return program.commandsGroup('Help:').helpCommand('help [COMMAND]', 'show help for a command');
}

function addServerCommands(program: Command, optionsOf: OptionsOf): void {
  const up = program
    .command('up')
    .summary('run the web app and local storage nodes')
    .description(
      'Runs the web app and storage nodes on this computer, with a keyless vault to try out. ' +
        'Prints the app’s URL, and writes DIR/providers.json for the other commands.',
    )
    .option('--data <DIR>', 'where the nodes keep their data', nonEmpty, './strew-data')
    .option('--port <P>', 'the app’s port; the nodes take the next ones', wholeNumber, 7400)
    .option('--count <N>', 'the number of nodes (default: as many as DIR has, or 6)', wholeNumber)
    .addHelpText('after', examples('up', 'up --data ~/strew-16 --port 8400 --count 16'));
  up.action(async () => (await import('./commands/up.ts')).up(optionsOf(up)));

  addProviderCommands(program, optionsOf);
}

function addFileCommands(program: Command, optionsOf: OptionsOf): void {
  const put = withChunkingOptions(withCodingOptions(vaultCommand(program, 'put')))
    .summary('store a file or a folder')
    .description(
      'Stores SOURCE as PATH. Entries that cannot be stored are listed, the rest is stored, and ' +
        'the exit code is 1.',
    )
    .usage(
      '[options] <SOURCE> [PATH]\n       strew put [options] --from-command <PATH> -- <COMMAND...>',
    )
    .argument('[SOURCE]', 'a file or a folder; "-" is standard input', nonEmpty)
    .argument('[PATH]', 'its path in the vault; ending in "/", its folder (default: its own name)')
    .option(
      '--threshold <W>',
      'providers that must take the data (default: n − r + 1)',
      wholeNumber,
    )
    .addOption(clashOption('a new version, which is current unless the vault has newer work'))
    .option('--allow-empty', 'store standard input even if it is empty')
    .option(
      '--from-command <PATH>',
      'store the output of the COMMAND after "--", if it succeeds',
      nonEmpty,
    )
    .allowExcessArguments()
    .addHelpText(
      'after',
      examples(
        'put ~/Photos',
        'put tax.pdf papers/2025/',
        'put - backups/db.sql < dump',
        'put --from-command backups/db.sql -- pg_dump shop',
        'put will.pdf --scheme shamir --z 2',
        'put backup.tar --scheme caont-rs',
      ),
    );
  put.action(async (source: string | undefined, path: string | undefined) => {
    const { fromCommand } = put.opts<{ fromCommand?: string }>();
    const load = () => import('./commands/put.ts');
    if (fromCommand !== undefined) {
      const command = commandAfterDashes(put);
      return (await load()).putInput(fromCommand, optionsOf(put), command);
    }
    if (source === undefined) return put.error("missing required argument 'SOURCE'");
    if (put.args.length > 2)
      put.error(`too many arguments for 'put'. Expected 2 but got ${put.args.length}.`);
    return (await load()).put(source, path, optionsOf(put));
  });

  const get = withReadOptions(withCopiesOption(vaultCommand(program, 'get')))
    .summary('restore a file or a folder')
    .description(
      'Restores PATH as TARGET. A file may go inside a folder, and a folder merges with one. A ' +
        'local file that is newer and differs is kept. What cannot be restored is listed, the rest ' +
        'is restored, and the exit code is 1.',
    )
    .argument('<PATH>', 'a file or a folder in the vault')
    .argument('<TARGET>', 'where it goes; "-" is standard output', nonEmpty)
    .option('--partial', 'leave out a folder’s files that cannot be read, as is the default')
    .addOption(overwriteOption())
    .addHelpText(
      'after',
      examples('get Photos ./restored', 'get papers/tax.pdf .', 'get big.log - --range 0-1023'),
    );
  get.action(async (path: string, target: string) =>
    (await import('./commands/get.ts')).get(path, target, optionsOf(get)),
  );

  const ls = withCopiesOption(vaultCommand(program, 'ls'))
    .summary('list a folder')
    .description('Lists a folder of the vault: size, modification time and name.')
    .argument('[PATH]', 'a folder or a file (default: the top folder)')
    .option('-R, --recursive', 'list everything below it, by full path')
    .addHelpText('after', examples('ls', 'ls Photos --recursive --json'));
  ls.action(async (path: string | undefined) =>
    (await import('./commands/ls.ts')).ls(path, optionsOf(ls)),
  );

  const rm = vaultCommand(program, 'rm')
    .summary('remove a file or a folder')
    .description(
      'Removes a file with all its versions, or a folder with everything in it, for good. ' +
        '"strew trash add" can be undone.',
    )
    .argument('<PATH>', 'a file or a folder in the vault')
    .addHelpText('after', examples('rm papers/tax.pdf', 'rm Photos'));
  rm.action(async (path: string) => (await import('./commands/rm.ts')).rm(path, optionsOf(rm)));

  const pending = vaultCommand(program, 'pending')
    .summary('list or discard unfinished uploads')
    .description('Lists unfinished uploads, from any device. The same "put" again resumes one.')
    .option('--discard <ID>', 'give one up; the files that it has stored stay', nonEmpty)
    .addHelpText('after', examples('pending', 'pending --discard 3fa1c09b'));
  pending.action(async () => (await import('./commands/pending.ts')).pending(optionsOf(pending)));

  const gc = vaultCommand(program, 'gc')
    .summary('free the space of removed files')
    .description(
      'Removes what has outlasted its retention, deletes the packs that nothing needs, and repacks ' +
        'stripes that are mostly unused. It is safe beside other devices, and may be stopped at any time.',
    )
    .option('--accept-loss', 'give up, for good, the lost data that keeps space from being freed')
    .addHelpText('after', examples('gc', 'gc --json'));
  gc.action(async () => (await import('./commands/gc.ts')).gc(optionsOf(gc)));
}

function addVaultCommands(program: Command, optionsOf: OptionsOf): void {
  const init = vaultCommand(program, 'init')
    .summary('create a vault')
    .description('Creates a vault on providers that hold none. All of them must answer.')
    .option('--keyless', 'use no passphrase: any k providers together can open the vault')
    .option('--k <K>', 'providers needed to read (default: 4, or what fits)', wholeNumber)
    .option('--r <R>', 'providers that may be lost (default: 2, or what fits)', wholeNumber)
    .option('--kit <FILE>', 'write the recovery kit to this new file', nonEmpty)
    .addHelpText(
      'after',
      examples('init --providers providers.json --kit kit.json', 'init --keyless --k 3 --r 3'),
    );
  init.action(async () => (await import('./commands/init.ts')).init(optionsOf(init)));

  const probe = vaultCommand(program, 'probe')
    .summary('test each provider')
    .description(
      'Tests each provider with a small object that it then deletes, and says how to fix what ' +
        'fails. It needs no vault.',
    )
    .option('--origin <URL>', 'also test that the web app at this address may use them', nonEmpty)
    .addHelpText('after', examples('probe', 'probe --origin https://drive.example.com'));
  probe.action(async () => (await import('./commands/probe.ts')).probe(optionsOf(probe)));

  const kit = vaultCommand(program, 'kit')
    .summary('save the recovery kit')
    .description(
      'Saves the recovery kit: the vault’s id, its providers and their credentials. Any command ' +
        'takes it as --providers.',
    )
    .argument('[FILE]', 'a new file (default: standard output)', nonEmpty)
    .addHelpText('after', examples('kit /media/usb/strew-kit.json'));
  kit.action(async (file: string | undefined) =>
    (await import('./commands/kit.ts')).kit(file, optionsOf(kit)),
  );

  const protection = withCodingOptions(vaultCommand(program, 'protection'))
    .summary('show or set the scheme and layout for new files')
    .description(
      'Shows the vault’s default, or sets it for every device. Stored files keep theirs.',
    )
    .addHelpText('after', examples('protection', 'protection --scheme secure-raid --k 2 --z 2'));
  protection.action(async () =>
    (await import('./commands/protection.ts')).protection(optionsOf(protection)),
  );

  const schemes = program
    .command('schemes')
    .summary('list the schemes')
    .description('Lists the schemes: what each stores, survives and reveals. It needs no vault.')
    .addHelpText('after', examples('schemes', 'schemes --json'));
  schemes.action(async () => (await import('./commands/schemes.ts')).schemes(optionsOf(schemes)));
}

/** Nothing before "--" is ever run: it may be a SOURCE that was typed out of habit. */
function commandAfterDashes(put: Command): string[] {
  const { args } = put;
  if (args.length > 0 && process.argv.at(-args.length - 1) === '--') return args;
  return put.error('--from-command PATH takes no SOURCE, and needs "--" and then the command');
}

function withCodingOptions(command: Command): Command {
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
