import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import type { Command } from 'commander';
import {
  cleanPath,
  joinPath,
  quote,
  type Source,
  StrewError,
  type Vault,
} from '../../../web/engine/index.ts';
import { nonEmpty, wholeNumber } from '../arguments.ts';
import { cacheFolder } from '../cache-folder.ts';
import { withChunkingOptions } from '../chunking-options.ts';
import { refuseClash } from '../editing.ts';
import { failingAs } from '../failures.ts';
import { readPatterns } from '../local/excludes.ts';
import { type Input, withSpool } from '../local/spool.ts';
import { clashOption, examples, withCodingOptions, withVaultOptions } from '../options.ts';
import { warn } from '../output.ts';
import { dryRun } from '../put/dry-run.ts';
import { methodFor, type Plan, type PutOptions, settleClashes } from '../put/plan.ts';
import { planFile, startPlanning } from '../put/planning.ts';
import { store } from '../put/store.ts';
import { withVault } from '../vault-access.ts';

export function define(command: Command): void {
  withChunkingOptions(withCodingOptions(withVaultOptions(command)))
    .summary('store a file or a folder')
    .description(
      'Stores SOURCE as PATH, and skips what the vault holds already. A .strewignore file in any ' +
        'folder excludes as a .gitignore does. Entries that cannot be stored are listed, the rest ' +
        'is stored, and the exit code is 1.',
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
    .option('--exclude <PATTERN>', 'leave out what matches, as in .gitignore; repeatable', repeated)
    .option('--exclude-from <FILE>', 'read such patterns from a file; repeatable', repeated)
    .option('--delete', 'move to the trash what this device stored, and SOURCE no longer has')
    .option('-n, --dry-run', 'list what would be stored or trashed, and change nothing')
    .option('--allow-empty', 'go on even if standard input is empty or, with --delete, SOURCE')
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
        "put ~/code --exclude node_modules --exclude '*.log' --delete",
        'put tax.pdf papers/2025/',
        'put - backups/db.sql < dump',
        'put --from-command backups/db.sql -- pg_dump shop',
        'put will.pdf --scheme shamir --z 2',
        'put backup.tar --scheme caont-rs',
      ),
    )
    .action((source: string | undefined, path: string | undefined) => {
      const options = command.optsWithGlobals<PutOptions>();
      const { fromCommand } = options;
      if (fromCommand !== undefined)
        return putInput(fromCommand, options, { command: argumentsAfterDashes(command) });
      if (source === undefined) return command.error("missing required argument 'SOURCE'");
      if (command.args.length > 2) {
        command.error(`too many arguments for 'put'. Expected 2 but got ${command.args.length}.`);
      }
      return put(source, path, options);
    });
}

async function put(
  source: string,
  typedPath: string | undefined,
  options: PutOptions,
): Promise<void> {
  if (source === '-') return putInput(typedPath, options, {});
  const unreadable = failingAs(`Cannot read ${quote(source)}`);
  // Before the passphrase is asked for, so that a mistyped SOURCE shows at once.
  const stats = await stat(source).catch(unreadable);
  if (stats.isFIFO()) return putInput(typedPath, options, { open: () => createReadStream(source) });
  const isFolder = stats.isDirectory();
  if (!isFolder) refuseFolderOptions(options);
  if (options.delete && options.onClash === 'keep-both')
    throw new StrewError('invalid', '--delete cannot go with --on-clash keep-both.');
  const path = destinationOf(source, typedPath, isFolder);
  const exclude = await patternsOf(options);
  let planIn = (vault: Vault): Promise<Plan> => planFile(vault, source, path, options);
  const run = async (vault: Vault): Promise<void> => {
    const method = await methodFor(vault, options);
    const plan = await planIn(vault).catch(unreadable);
    await (options.dryRun ? dryRun : store)(vault, method, plan, options);
  };
  // Unlocking takes a while, and another processor.
  await withVault(options, run, ({ providers }) => {
    if (isFolder) planIn = startPlanning({ source, path, exclude }, providers, options);
  });
}

function refuseFolderOptions(options: PutOptions): void {
  if (options.delete || options.exclude || options.excludeFrom)
    throw new StrewError('invalid', '--delete and --exclude apply only when SOURCE is a folder.');
}

async function patternsOf({ exclude = [], excludeFrom = [] }: PutOptions): Promise<string[]> {
  const lists = excludeFrom.map((path) =>
    readPatterns(path).catch(failingAs(`Cannot read the patterns in ${quote(path)}`)),
  );
  return [...(await Promise.all(lists)).flat(), ...exclude];
}

async function putInput(
  typedPath: string | undefined,
  options: PutOptions,
  input: Input,
): Promise<void> {
  const { command } = input;
  const name = command ? '--from-command' : input.open ? 'A pipe' : 'Standard input';
  refuseFolderOptions(options);
  if (options.dryRun)
    throw new StrewError('invalid', `${name} cannot go with --dry-run, which would use it up.`);
  const wanted = cleanPath(typedPath ?? '');
  if (wanted === '' || typedPath?.endsWith('/')) {
    throw new StrewError('invalid', `${name} needs a PATH with a name, such as "dumps/db.sql".`);
  }
  await withVault(options, async (vault) => {
    const method = await methodFor(vault, options);
    // Before any input is read, since a pipe cannot give its data twice.
    if (vault.readOnly) throw vault.readOnly;
    const arrival = { type: 'file' as const, path: wanted };
    const [obstacle] = (await vault.clashes.ofUpload([arrival])).filter((it) => !it.canMerge);
    if (obstacle && !options.onClash) refuseClash(obstacle);
    const { sources, clashes } = await settleClashes(vault, [arrival], options);
    const { path } = sources[0] ?? arrival;
    const findings = { skipped: [], excluded: 0, notes: [], absent: [] };
    const planOf = (sources: Source[]): Plan => {
      const batches = [{ sources, isLast: true }];
      return { source: '-', path, clashes, isInput: true, batches, findings };
    };
    if (sources.length === 0) return store(vault, method, planOf([]), options);
    await withSpool(cacheFolder(options.cache), input, options.signal, (spool) => {
      if (spool.size === 0 && !options.allowEmpty) {
        if (!command) throw emptyInput(name, path);
        warn(`The command succeeded and wrote nothing, so ${quote(path)} will be empty.`);
      }
      return store(vault, method, planOf([spool.sourceAt(path)]), options);
    });
  });
}

function emptyInput(name: string, path: string): StrewError {
  return new StrewError(
    'invalid',
    `${name} was empty, as after a command that failed, so ${quote(path)} was not stored. ` +
      'Add --allow-empty to store an empty file, or let --from-command run the command.',
  );
}

function destinationOf(source: string, typedPath: string | undefined, isFolder: boolean): string {
  const path = cleanPath(typedPath ?? '');
  const goesInside = !typedPath || typedPath.endsWith('/') || (path === '' && !isFolder);
  return goesInside ? cleanPath(joinPath(path, basename(resolve(source)))) : path;
}

function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, nonEmpty(value)];
}

/** Nothing before "--" is ever run: it may be a SOURCE that was typed out of habit. */
function argumentsAfterDashes(command: Command): string[] {
  const { args } = command;
  if (args.length > 0 && process.argv.at(-args.length - 1) === '--') return args;
  return command.error('--from-command PATH takes no SOURCE, and needs "--" and then the command');
}
