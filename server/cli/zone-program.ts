import { type Command, InvalidArgumentError } from 'commander';
import { nonEmpty, wholeNumber } from './arguments.ts';
import { examples, type OptionsOf, vaultCommand, withCopiesOption } from './command-parts.ts';

const load = () => import('./commands/zone.ts');

export function addZoneCommands(program: Command, optionsOf: OptionsOf): void {
  const zone = program
    .command('zone')
    .summary('show, share or change the zone that files deduplicate in')
    .description(
      'A zone is a secret, k, r and an ordered list of providers. Files that vaults of one zone ' +
        'store with caont-rs or lamassu take their space once.',
    )
    .addHelpText('after', examples('zone show', 'zone export team.json', 'zone import team.json'));

  const show = vaultCommand(zone, 'show', { isDefault: true }).description(
    'Shows the zone that new files go to.',
  );
  show.action(async () => (await load()).showZone(optionsOf(show)));

  const exporting = vaultCommand(zone, 'export')
    .description(
      'Saves the zone for others to import. The file holds its secret, and no credential.',
    )
    .argument('[FILE]', 'a new file (default: standard output)', nonEmpty);
  exporting.action(async (file: string | undefined) =>
    (await load()).exportZone(file, optionsOf(exporting)),
  );

  const importing = vaultCommand(zone, 'import')
    .description('Joins a zone. The vault must have its providers. Stored files stay as they are.')
    .argument('<FILE>', 'an exported zone', nonEmpty)
    .option(
      '--map <THEIRS=MINE>',
      'this vault’s address or name for one of the zone’s providers (repeatable)',
      addMapping,
    )
    .addHelpText('after', examples('zone import team.json --map /mnt/a/ann=/mnt/a/bob'));
  importing.action(async (file: string) => (await load()).importZone(file, optionsOf(importing)));

  const starting = withChunkingOptions(vaultCommand(zone, 'new'))
    .description('Starts a zone with a new secret. Nothing deduplicates against the old one.')
    .option('--k <K>', 'data pieces (default: the vault’s)', wholeNumber)
    .option('--r <R>', 'providers that may be lost (default: the vault’s)', wholeNumber);
  starting.action(async () => (await load()).newZone(optionsOf(starting)));

  const set = withChunkingOptions(vaultCommand(zone, 'set'))
    .description(
      'Sets how new files are cut. Files that are cut differently share next to nothing.',
    )
    .addHelpText('after', examples('zone set --chunk-size 8KiB'));
  set.action(async () => (await load()).setZone(optionsOf(set)));

  const usage = withCopiesOption(vaultCommand(program, 'usage'))
    .summary('show the space that the vault takes, and what deduplication saves')
    .description('Shows the sizes of the vault’s files, before and after deduplication.')
    .addHelpText('after', examples('usage', 'usage --json'));
  usage.action(async () => (await import('./commands/usage.ts')).usage(optionsOf(usage)));
}

export function withChunkingOptions(command: Command): Command {
  return command
    .option(
      '--chunk-size <SIZE>',
      'caont-rs: the average chunk, a power of two from 4KiB to 256KiB',
      chunkSize,
    )
    .option('--fixed-chunks', 'caont-rs: make every chunk that size')
    .option('--no-fixed-chunks', 'caont-rs: cut by content, where the zone does not');
}

/** Only powers of two are possible, so "8k", "8KB" and "8KiB" can mean only one thing. */
function chunkSize(text: string): number {
  const [, amount, unit] = /^(\d{1,9}) ?(k|kb|kib)?$/i.exec(text.trim()) ?? [];
  const bytes = Number(amount) * (unit ? 1024 : 1);
  if (bytes >= 1024) return bytes;
  throw new InvalidArgumentError('It must be a size such as 8KiB or 64KiB.');
}

function addMapping(text: string, map: Record<string, string> = {}): Record<string, string> {
  const [, theirs, mine] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (theirs && mine) return { ...map, [theirs]: mine };
  throw new InvalidArgumentError('It must be an address in the file, "=", and one of this vault.');
}
