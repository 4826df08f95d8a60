import { stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import type { Command } from 'commander';
import {
  type Chunking,
  type ClashChoice,
  type Coding,
  type CodingRequest,
  cleanPath,
  count,
  formatBytes,
  joinPath,
  piecesNeeded,
  quote,
  type Source,
  StrewError,
  schemeById,
  splitPath,
  TooFewProvidersError,
  type Upload,
  type UploadProgress,
  type Vault,
} from '../../../web/engine/index.ts';
import { nonEmpty, wholeNumber } from '../arguments.ts';
import { cacheFolder } from '../cache-folder.ts';
import { askedChunking, type ChunkingOptions, withChunkingOptions } from '../chunking-options.ts';
import { codingJson, formatCoding, formatLosses } from '../coding-text.ts';
import { refuseClash } from '../editing.ts';
import { failingAs, PartlyDone } from '../failures.ts';
import { type Scan, scanFile, scanFolder } from '../local/scan.ts';
import { withSpool } from '../local/spool.ts';
import { clashOption, examples, withCodingOptions, withVaultOptions } from '../options.ts';
import { printResult, warn } from '../output.ts';
import { type Progress, withProgress } from '../progress.ts';
import {
  chooseAskedCoding,
  listFaults,
  type VaultOptions,
  warnOfAbsentProviders,
  withVault,
} from '../vault-access.ts';

interface PutOptions extends VaultOptions, CodingRequest, ChunkingOptions {
  threshold?: number;
  onClash?: ClashChoice;
  allowEmpty?: boolean;
  fromCommand?: string;
}

interface Method {
  coding: Coding;
  chunking: Chunking | undefined;
}

/** What is to be stored, once its clashes are settled. */
interface Plan extends Pick<Scan, 'sources' | 'skipped'> {
  /** As it was typed. */
  source: string;
  /** What it becomes. */
  path: string;
  /** The paths that were taken. */
  clashes: string[];
}

export function define(command: Command): void {
  withChunkingOptions(withCodingOptions(withVaultOptions(command)))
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
    )
    .action((source: string | undefined, path: string | undefined) => {
      const options = command.optsWithGlobals<PutOptions>();
      const { fromCommand } = options;
      if (fromCommand !== undefined)
        return putInput(fromCommand, options, argumentsAfterDashes(command));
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
  if (source === '-') return putInput(typedPath, options);
  const unreadable = failingAs(`Cannot read ${quote(source)}`);
  // Before the passphrase is asked for, so that a mistyped SOURCE shows at once.
  const isFolder = (await stat(source).catch(unreadable)).isDirectory();
  const path = destinationOf(source, typedPath, isFolder);
  await withVault(options, async (vault) => {
    const method = await methodFor(vault, options);
    const scanning = isFolder ? scanFolder(source, path, options.signal) : scanFile(source, path);
    const scan = await scanning.catch(unreadable);
    const settled = await settleClashes(vault, scan.sources, options);
    const top = path === '' ? path : (settled.sources[0]?.path ?? path);
    await store(vault, method, { ...scan, ...settled, source, path: top }, options);
  });
}

/** Stores what `command` writes or, without one, standard input. */
async function putInput(
  typedPath: string | undefined,
  options: PutOptions,
  command?: readonly string[],
): Promise<void> {
  const wanted = cleanPath(typedPath ?? '');
  if (wanted === '' || typedPath?.endsWith('/')) {
    throw new StrewError(
      'invalid',
      `${command ? '--from-command' : 'Standard input'} needs a PATH with a name, such as "dumps/db.sql".`,
    );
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
    const plan = { source: '-', path, clashes, skipped: [] };
    if (sources.length === 0) return store(vault, method, { ...plan, sources: [] }, options);
    await withSpool(cacheFolder(options.cache), command, options.signal, (spool) => {
      if (spool.size === 0 && !options.allowEmpty) {
        if (!command) throw emptyInput(path);
        warn(`The command succeeded and wrote nothing, so ${quote(path)} will be empty.`);
      }
      return store(vault, method, { ...plan, sources: [spool.sourceAt(path)] }, options);
    });
  });
}

function emptyInput(path: string): StrewError {
  return new StrewError(
    'invalid',
    `Standard input was empty, as after a command that failed, so ${quote(path)} was not stored. ` +
      'Add --allow-empty to store an empty file, or let --from-command run the command.',
  );
}

async function methodFor(vault: Vault, options: PutOptions): Promise<Method> {
  const { scheme, k, r, z } = options;
  const coding = chooseAskedCoding(vault, { scheme, k, r, z });
  return { coding, chunking: await askedChunking(vault, options) };
}

async function settleClashes<Item extends Pick<Source, 'path' | 'type'>>(
  vault: Vault,
  sources: Item[],
  { onClash }: PutOptions,
): Promise<{ sources: Item[]; clashes: string[] }> {
  const clashes: string[] = [];
  if (!onClash) return { sources, clashes };
  const settled = await vault.clashes.resolve(sources, ({ path }) => {
    clashes.push(path);
    return onClash;
  });
  return { sources: settled, clashes };
}

async function store(
  vault: Vault,
  { coding, chunking }: Method,
  plan: Plan,
  options: PutOptions,
): Promise<void> {
  const { source, path, clashes } = plan;
  const { threshold, onClash, signal } = options;
  const { folder } = splitPath(path);
  const upload = vault.upload(plan.sources, {
    ...coding,
    chunking,
    threshold,
    folder,
    isFresh: true,
    alwaysCurrent: onClash === 'new-version' || source === '-',
  });
  const survives = await withProgress(
    () => progressOf(upload),
    () => finish(vault, upload),
  );
  signal.throwIfAborted();
  const progress = upload.progress();
  const { storedFiles: files, storedBytes: bytes, reusedBytes, skipped: refused } = progress;
  const whole = refused.find((it) => it.path === path);
  if (whole) throw cannotStore(source, path, whole.cause);
  const skipped = [...plan.skipped, ...refused];
  for (const it of skipped) warn(`Skipped ${quote(it.path)}: ${it.cause}.`);
  const { notCurrent } = progress;
  for (const it of notCurrent) warn(`${quote(it)} is newer in the vault, and stays current there.`);
  if (survives < coding.r) warnOfLowSurvival(vault, upload, survives);
  else warnOfAbsentProviders(vault);
  const lines = [
    reusedBytes > 0 && `Resumed an earlier upload, which had sent ${formatBytes(reusedBytes)}.`,
    clashes.length > 0 && `The vault had ${count(clashes.length, 'name')} already: ${onClash}.`,
    plan.sources.length === 0 && clashes.length > 0
      ? 'Stored nothing.'
      : `Stored ${quote(path || '/')}: ${count(files, 'file')}, ${formatBytes(bytes)} ` +
        `(${formatCoding(coding)}). It survives ${formatLosses(survives)}.`,
    ...describeDeduplication(coding, progress),
    notCurrent.length > 0 &&
      `${count(notCurrent.length, 'file')} went in as an earlier version, since the vault has newer ` +
        'work. "strew versions PATH" lists both; --on-clash new-version makes yours current.',
  ];
  const { newBytes, duplicateBytes } = progress;
  const sizes = { files, bytes, newBytes, duplicateBytes, reusedBytes };
  const failed = skipped.map(({ path, cause }) => ({ path, cause }));
  await printResult(
    options,
    { path, ...sizes, coding: codingJson(coding), survives, clashes, notCurrent, failed },
    lines.filter((it) => it !== false),
  );
  if (skipped.length > 0) {
    throw new PartlyDone(`Skipped ${count(skipped.length, 'entry', 'entries')}; stored the rest.`);
  }
}

function describeDeduplication(
  { scheme }: Coding,
  { newBytes, duplicateBytes, totalBytes }: UploadProgress,
): string[] {
  const { deduplication } = schemeById(scheme);
  if (deduplication === 'blocks') {
    return [
      `All ${formatBytes(newBytes)} was sent. Storage that deduplicates keeps equal blocks once.`,
    ];
  }
  if (!deduplication || totalBytes === 0) return [];
  const percent = Number(((100 * newBytes) / totalBytes).toPrecision(3));
  return [
    `New: ${formatBytes(newBytes)} (${percent}%). Already in the vault: ${formatBytes(duplicateBytes)}.`,
  ];
}

function destinationOf(source: string, typedPath: string | undefined, isFolder: boolean): string {
  const path = cleanPath(typedPath ?? '');
  const goesInside = !typedPath || typedPath.endsWith('/') || (path === '' && !isFolder);
  return goesInside ? cleanPath(joinPath(path, basename(resolve(source)))) : path;
}

function cannotStore(source: string, path: string, cause: string): StrewError {
  return new StrewError('invalid', `Cannot store ${quote(source)} as ${quote(path)}: ${cause}.`);
}

function progressOf(upload: Upload): Progress {
  const { sentBytes, totalBytes } = upload.progress();
  return { doneBytes: sentBytes, totalBytes };
}

/** Returns how many losses the files survive. */
async function finish(vault: Vault, upload: Upload): Promise<number> {
  try {
    await upload.done;
  } catch (error) {
    throw error instanceof TooFewProvidersError ? withAdvice(error, vault, upload) : error;
  }
  return upload.settled;
}

function withAdvice(error: TooFewProvidersError, vault: Vault, upload: Upload): StrewError {
  const spare = error.available - piecesNeeded(upload.coding);
  // No threshold helps when it is the catalog that lacks providers.
  if (spare < 0 || error.available >= upload.threshold || vault.readOnly) return error;
  return new StrewError(
    error.code,
    `${error.message} With --threshold ${error.available} it can be stored now, and survives ` +
      `${formatLosses(spare)}.`,
    { cause: error },
  );
}

function warnOfLowSurvival(vault: Vault, upload: Upload, survives: number): void {
  // A provider that refused a pack and then took the record has no fault left to show.
  const refusals = upload.progress().lacking;
  const lacking = vault.providers.flatMap(({ label, fault }) => {
    const cause = fault ?? refusals.find(({ provider }) => provider === label)?.cause;
    return cause ? { label, fault: cause } : [];
  });
  const unlisted = vault.limits.providers - vault.providers.length;
  if (unlisted > 0) {
    lacking.push({ label: count(unlisted, 'provider'), fault: 'not in the providers file' });
  }
  const missing = lacking.length > 0 ? ` Missing: ${listFaults(lacking)}.` : '';
  warn(
    `What was stored survives ${formatLosses(survives)}, though its layout allows for ` +
      `${upload.coding.r}.${missing}`,
  );
}

/** Nothing before "--" is ever run: it may be a SOURCE that was typed out of habit. */
function argumentsAfterDashes(command: Command): string[] {
  const { args } = command;
  if (args.length > 0 && process.argv.at(-args.length - 1) === '--') return args;
  return command.error('--from-command PATH takes no SOURCE, and needs "--" and then the command');
}
