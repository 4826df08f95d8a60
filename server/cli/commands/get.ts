import type { Command } from 'commander';
import {
  type ByteRange,
  type Bytes,
  count,
  type Entry,
  type FileEntry,
  type FileSource,
  type FolderEntry,
  messageOf,
  metaOf,
  type PastVault,
  quote,
  type ReadMode,
  StrewError,
  type Vault,
  type Version,
} from '../../../web/engine/index.ts';
import { nonEmpty, type TypedRange } from '../arguments.ts';
import { failingAs } from '../failures.ts';
import { formerFilesIn } from '../former-files.ts';
import type { IncomingFile } from '../local/replace-file.ts';
import { restoreFile } from '../local/restore-file.ts';
import { restoreFolder, type StoredFolder } from '../local/restore-folder.ts';
import type { RestoreReport } from '../local/restore-report.ts';
import {
  examples,
  overwriteOption,
  running,
  withCopiesOption,
  withReadOptions,
  withVaultOptions,
} from '../options.ts';
import { isAnimated, warn } from '../output.ts';
import { atOption, type PastOptions, withVaultAt } from '../past.ts';
import { counted, type Progress, withProgress } from '../progress.ts';
import { concludeRestore, copyToOutput, goesToOutput, refuseLink } from '../restoring.ts';
import { batchesBelow, bytesBelow } from '../stored-batches.ts';
import { warnOfAbsentProviders } from '../vault-access.ts';

export interface GetOptions extends PastOptions {
  range?: TypedRange;
  mode: ReadMode;
  overwrite?: boolean;
}

/** Files are read from `past`, if there is one. */
interface Source {
  vault: Vault;
  past: PastVault | undefined;
}

interface Wanted {
  entry: Entry;
  /** Of a file. By default, the current one. */
  version?: Version;
}

const INCOMPLETE =
  'A catalog record is damaged or missing, so files may be absent or out of date. Bring back the ' +
  'providers that are away, or run "strew repair" on a device that has used the vault.';

export function define(command: Command): void {
  withReadOptions(withCopiesOption(withVaultOptions(command)))
    .summary('restore a file or a folder')
    .description(
      'Restores PATH as TARGET. A file may go inside a folder, and a folder merges with one. A ' +
        'local file with the same content is not fetched again, and one that is newer and ' +
        'differs is kept. What cannot be restored is listed, the rest is restored, and the exit ' +
        'code is 1.',
    )
    .argument('<PATH>', 'a file or a folder in the vault')
    .argument('<TARGET>', 'where it goes; "-" is standard output', nonEmpty)
    .option('--partial', 'leave out a folder’s files that cannot be read, as is the default')
    .addOption(overwriteOption())
    .addOption(atOption())
    .addHelpText(
      'after',
      examples(
        'get Photos ./restored',
        'get papers/tax.pdf .',
        'get Photos ./old --at 3d',
        'get big.log - --range 0-1023',
      ),
    )
    .action(running(get));
}

function get(path: string, target: string, options: GetOptions): Promise<void> {
  return getEntry(target, options, async (vault) => ({ entry: await vault.get(path) }));
}

export async function getEntry(
  target: string,
  options: GetOptions,
  find: (vault: Vault | PastVault) => Promise<Wanted>,
): Promise<void> {
  const isStreamed = await goesToOutput(target, options);
  await withVaultAt(options, async (vault, past) => {
    const source = { vault, past };
    const { entry, version } = await find(past ?? vault);
    if (isStreamed) {
      const file = asFile(entry, 'go to standard output');
      refuseLink(file.path, version ?? file);
      await streamFile(source, file, version ?? file, options);
      warnOfAbsentProviders(vault);
      return;
    }
    const restore = (): Promise<RestoreReport> => {
      if (entry.type === 'folder' && !options.range)
        return getFolder(source, entry, target, options);
      const file = asFile(entry, 'be read with --range');
      if (options.range) refuseLink(file.path, version ?? file);
      return getFile(source, file, version ?? file, target, options);
    };
    const report = await restore().catch(failingAs(`Cannot write to ${quote(target)}`));
    warnOfAbsentProviders(vault);
    const incomplete = entry.type === 'folder' && lacksRecords(vault);
    await concludeRestore(
      options,
      report,
      { path: entry.path, incomplete },
      incomplete && INCOMPLETE,
    );
  });
}

function lacksRecords({ problems }: Vault): boolean {
  return problems.some(({ kind, provider }) => kind === 'record' && !provider);
}

function asFile(entry: Entry, purpose: string): FileEntry {
  if (entry.type === 'file') return entry;
  const path = quote(entry.path || '/');
  throw new StrewError('invalid', `${path} is a folder, and only a file can ${purpose}.`);
}

async function streamFile(
  source: Source,
  file: FileEntry,
  version: Version,
  options: GetOptions,
): Promise<void> {
  const { bytes, progress } = readFile(source, { ...file, ...version }, options);
  const copy = (): Promise<boolean> => copyToOutput(bytes);
  // A bar would draw over the file's own text.
  const isWhole = await (process.stdout.isTTY ? copy() : withProgress(() => progress, copy));
  if (isWhole && version.id === file.id && !options.range) await rememberFetched(source, [file]);
}

async function getFile(
  source: Source,
  file: FileEntry,
  version: Version,
  target: string,
  options: GetOptions,
): Promise<RestoreReport> {
  const { range, signal } = options;
  const { bytes, progress } = readFile(source, { ...file, ...version }, options);
  const incoming: IncomingFile = {
    bytes,
    size: progress.totalBytes,
    ...metaOf(version),
    isInexact: range !== undefined,
    supersedes: (local) => isOutdated(source.vault, local, file, version, signal),
  };
  const isCopy = async (local: FileSource): Promise<boolean> =>
    !range &&
    (await source.vault.ancestry.findCopies(new Map([[version, local]]), signal)).size > 0;
  const report = await withProgress(
    () => progress,
    () => restoreFile(target, file, incoming, options, isCopy),
  );
  if (version.id === file.id && !range) await rememberFetched(source, [file]);
  return report;
}

async function getFolder(
  source: Source,
  folder: FolderEntry,
  target: string,
  { mode, overwrite, signal }: GetOptions,
): Promise<RestoreReport> {
  const { vault, past } = source;
  const tree = past ?? vault;
  const stored: StoredFolder<FileEntry> = {
    batches: batchesBelow(tree, folder),
    totalBytes: isAnimated() ? await bytesBelow(tree, folder) : undefined,
    readAll: (some) => tree.readAll(some, { mode, signal, reuseBuffers: true }),
    isReachable: async () => vault.providers.filter(({ fault }) => !fault).length >= vault.k,
    supersedes: (file, local) => isOutdated(vault, local, file, file, signal),
    findCopies: (pairs) => vault.ancestry.findCopies(pairs, signal),
    async onRestored(stamps) {
      await rememberFetched(source, [...stamps.keys()]);
      // Without them, the next get reads the local files.
      await vault.ancestry.rememberWritten(stamps).catch(() => {});
    },
  };
  const { path } = folder;
  const names = new Set((await tree.list(folder)).map(({ name }) => name));
  const top = { path, names, meta: path === '' ? undefined : metaOf(folder) };
  // Without --overwrite, the past does not displace later work.
  const findFormer = formerFilesIn(vault, Boolean(past && overwrite), signal);
  return restoreFolder(target, stored, { ...top, findFormer, overwrite, signal });
}

/** Whether `local` may give way to `version`. Links are all empty, so their targets are compared. */
async function isOutdated(
  vault: Vault,
  local: FileSource,
  file: FileEntry,
  version: Version,
  signal: AbortSignal,
): Promise<boolean> {
  if (local.link === undefined) return vault.ancestry.isOutdated(local, file, version, signal);
  const versions = [file, ...file.earlier];
  const earlier = versions.slice(versions.findIndex(({ id }) => id === version.id) + 1);
  const isCopy = (it: Version): boolean => it.link === local.link && it.modified === local.modified;
  return local.modified < version.modified || earlier.some(isCopy);
}

/** The files are restored by now, so a cache that fails is no reason to fail. */
async function rememberFetched({ vault }: Source, files: readonly FileEntry[]): Promise<void> {
  await vault.ancestry.rememberFetched(files).catch((error) => {
    warn(`${messageOf(error)} A "put" of what was fetched may need --on-clash new-version.`);
  });
}

function readFile(
  { vault, past }: Source,
  file: FileEntry,
  { range: typed, mode, signal }: GetOptions,
): { bytes: AsyncGenerator<Bytes>; progress: Progress } {
  const range = typed && rangeWithin(file, typed);
  const progress = { doneBytes: 0, totalBytes: range?.length ?? file.size };
  return {
    bytes: counted(
      (past ?? vault).read(file, { range, mode, signal, reuseBuffers: true }),
      progress,
    ),
    progress,
  };
}

/** As in HTTP: the last byte is clamped to the file, and the first must be in it. */
function rangeWithin({ path, size }: FileEntry, { first, last = size }: TypedRange): ByteRange {
  if (first < size) return { offset: first, length: Math.min(last + 1, size) - first };
  throw new StrewError(
    'invalid',
    `The range starts at byte ${first}, past the end of ${quote(path)} (${count(size, 'byte')}).`,
  );
}
