import { type Command, InvalidArgumentError, Option } from 'commander';
import { CLASH_CHOICES } from '../../web/engine/files/clash.ts';
import { nonEmpty, numberFrom } from './arguments.ts';
import {
  examples,
  type OptionsOf,
  overwriteOption,
  vaultCommand,
  withCopiesOption,
  withReadOptions,
} from './command-parts.ts';

const VERSION_ID = 'a version, as "strew versions" lists it';
const TRASH_ID = 'only what has this id in "strew trash ls"';

export function clashOption(otherwise: string): Option {
  return new Option('--on-clash <CHOICE>', `if the name is taken (default: ${otherwise})`).choices(
    CLASH_CHOICES,
  );
}

export function addDriveCommands(program: Command, optionsOf: OptionsOf): void {
  const mkdir = vaultCommand(program, 'mkdir')
    .summary('make a folder')
    .description('Makes a folder, and any above it that are missing.')
    .argument('<PATH>', 'the new folder', nonEmpty)
    .option('-p, --exist-ok', 'succeed if the folder is there already')
    .addHelpText('after', examples('mkdir papers/2026'));
  mkdir.action(async (path: string) =>
    (await import('./commands/mkdir.ts')).mkdir(path, optionsOf(mkdir)),
  );

  const mv = vaultCommand(program, 'mv')
    .summary('move or rename files and folders')
    .description(
      'Moves each PATH to the last one: into it, if that is a folder or ends in "/". Files keep ' +
        'their versions and times, and no data is sent.',
    )
    .usage('[options] <PATH...> <DESTINATION>')
    .argument('<PATH>', 'a file or a folder in the vault', nonEmpty)
    .argument('<MORE...>', 'further ones, and last the destination')
    .option('-T, --exact', 'take the destination as the new path, even if it is a folder')
    .addOption(clashOption('fail, and move nothing'))
    .addHelpText(
      'after',
      examples('mv tax.pdf tax-2025.pdf', 'mv a.jpg b.jpg Photos/ --on-clash skip'),
    );
  mv.action(async (first: string, more: string[]) =>
    (await import('./commands/mv.ts')).mv([first, ...more], optionsOf(mv)),
  );

  const search = withCopiesOption(vaultCommand(program, 'search'))
    .summary('find files and folders by name')
    .description('Lists the entries whose names hold every WORD, in any case and with any accents.')
    .argument('<WORD...>', 'part of a name')
    .option('--in <FOLDER>', 'look only below this folder')
    .option('--limit <N>', 'stop after so many', numberFrom(1), 1000)
    .addHelpText('after', examples('search tax 2025', 'search .jpg --in Photos --json'));
  search.action(async (words: string[]) =>
    (await import('./commands/search.ts')).search(words, optionsOf(search)),
  );

  const info = withCopiesOption(vaultCommand(program, 'info'))
    .summary('show a file’s scheme, shares and health')
    .description(
      'Shows where each share of a file lies, or a folder’s totals. It reads no pack: "strew ' +
        'verify" does that.',
    )
    .argument('[PATH]', 'a file or a folder (default: the top folder)')
    .addHelpText('after', examples('info papers/tax.pdf', 'info Photos'));
  info.action(async (path: string | undefined) =>
    (await import('./commands/info.ts')).info(path, optionsOf(info)),
  );

  addVersionCommands(program, optionsOf);
  addTrashCommands(program, optionsOf);

  const retention = vaultCommand(program, 'retention')
    .summary('show or set how long the trash and earlier versions are kept')
    .description('Shows the vault’s retention, or sets it for every device. "strew gc" applies it.')
    .option('--trash <DAYS>', 'days in the trash, or "forever"', daysOrForever)
    .option('--versions <DAYS>', 'days since a version was replaced, or "forever"', daysOrForever)
    .addHelpText('after', examples('retention', 'retention --trash forever --versions 180'));
  retention.action(async () =>
    (await import('./commands/retention.ts')).retention(optionsOf(retention)),
  );
}

function addVersionCommands(program: Command, optionsOf: OptionsOf): void {
  const load = () => import('./commands/versions.ts');
  const versions = vaultCommand(program, 'versions')
    .summary('list, get, restore or remove a file’s versions')
    .description('Each "put" to a path adds a version. "strew versions PATH" lists them.')
    .addHelpText(
      'after',
      examples(
        'versions plan.txt',
        'versions get plan.txt 3fa1c09b -',
        'versions restore plan.txt 3fa1c09b',
      ),
    );
  const command = (name: string, description: string): Command =>
    versions
      .command(name, { isDefault: name === 'ls' })
      .description(description)
      .argument('<PATH>', 'a file in the vault');

  const ls = withCopiesOption(command('ls', 'list them, newest first'));
  ls.action(async (path: string) => (await load()).listVersions(path, optionsOf(ls)));

  const get = withReadOptions(withCopiesOption(command('get', 'write one to TARGET')))
    .addOption(overwriteOption())
    .argument('<ID>', VERSION_ID, nonEmpty)
    .argument('<TARGET>', 'where it goes; "-" is standard output', nonEmpty);
  get.action(async (path: string, id: string, target: string) =>
    (await load()).getVersion(path, id, target, optionsOf(get)),
  );

  const restore = command('restore', 'make one the current version, and keep the others');
  restore
    .argument('<ID>', VERSION_ID, nonEmpty)
    .action(async (path: string, id: string) =>
      (await load()).restoreVersion(path, id, optionsOf(restore)),
    );

  const rm = command('rm', 'remove an earlier one for good').argument('<ID>', VERSION_ID, nonEmpty);
  rm.action(async (path: string, id: string) =>
    (await load()).removeVersion(path, id, optionsOf(rm)),
  );
}

function addTrashCommands(program: Command, optionsOf: OptionsOf): void {
  const load = () => import('./commands/trash.ts');
  const trash = vaultCommand(program, 'trash')
    .summary('move to the trash, list it, restore from it or empty it')
    .description(
      'What is in the trash keeps its space, and can be restored until it is removed or ' +
        '"strew gc" finds it expired.',
    )
    .addHelpText('after', examples('trash add Photos', 'trash ls', 'trash restore Photos'));

  const add = trash
    .command('add')
    .description('move files and folders to the trash')
    .argument('<PATH...>', 'files or folders in the vault');
  add.action(async (paths: string[]) => (await load()).addToTrash(paths, optionsOf(add)));

  const ls = withCopiesOption(trash.command('ls', { isDefault: true })).description(
    'list the trash, newest first',
  );
  ls.action(async () => (await load()).listTrash(optionsOf(ls)));

  const restore = trash
    .command('restore')
    .description('put items back where they were')
    .argument('[PATH...]', 'where each was; of several from one path, the newest is taken')
    .option('--id <ID>', TRASH_ID, nonEmpty)
    .addOption(clashOption('fail, and restore nothing'));
  restore.action(async (paths: string[]) =>
    (await load()).restoreFromTrash(paths, optionsOf(restore)),
  );

  const rm = trash
    .command('rm')
    .description('remove items for good')
    .argument('[PATH...]', 'where each was')
    .option('--id <ID>', TRASH_ID, nonEmpty);
  rm.action(async (paths: string[]) => (await load()).removeFromTrash(paths, optionsOf(rm)));

  const empty = trash
    .command('empty')
    .description('remove everything in it for good, without asking');
  empty.action(async () => (await load()).emptyTrash(optionsOf(empty)));
}

/** Not null, which Commander would turn into an empty string. */
function daysOrForever(text: string): number | 'forever' {
  if (text === 'forever') return text;
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number of days, or "forever".');
}
