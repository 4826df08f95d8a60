import type { Command } from 'commander';
import {
  type FileEntry,
  formatBytes,
  quote,
  StrewError,
  type Vault,
  type Version,
} from '../../../web/engine/index.ts';
import { nonEmpty } from '../arguments.ts';
import { edit } from '../editing.ts';
import { isoTime, localTime, SHORT_ID_DIGITS } from '../entry-text.ts';
import {
  examples,
  overwriteOption,
  running,
  withCopiesOption,
  withReadOptions,
  withVaultOptions,
} from '../options.ts';
import { printResult } from '../output.ts';
import { shellWord, undoableEdit, undoLines } from '../past.ts';
import { alignColumns } from '../terminal-text.ts';
import { type VaultOptions, warnOfAbsentProviders, withVault } from '../vault-access.ts';
import { type GetOptions, getEntry } from './get.ts';

const VERSION_ID = 'a version, as "strew versions" lists it';

export function define(command: Command): void {
  withVaultOptions(command)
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
  const subcommand = (name: string, description: string): Command =>
    command
      .command(name, { isDefault: name === 'ls' })
      .description(description)
      .argument('<PATH>', 'a file in the vault');

  withCopiesOption(subcommand('ls', 'list them, newest first')).action(running(listVersions));

  withReadOptions(withCopiesOption(subcommand('get', 'write one to TARGET')))
    .addOption(overwriteOption())
    .argument('<ID>', VERSION_ID, nonEmpty)
    .argument('<TARGET>', 'where it goes; "-" is standard output', nonEmpty)
    .action(running(getVersion));

  subcommand('restore', 'make one the current version, and keep the others')
    .argument('<ID>', VERSION_ID, nonEmpty)
    .action(running(restoreVersion));

  subcommand('rm', 'remove an earlier one, which history keeps for a time')
    .argument('<ID>', VERSION_ID, nonEmpty)
    .action(running(removeVersion));
}

function listVersions(path: string, options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const file = await fileAt(vault, path);
    const versions = [file, ...file.earlier];
    const rows = versions.map((version, i) => [
      shortId(version),
      formatBytes(version.size),
      localTime(version.stored),
      localTime(version.modified) + (i === 0 ? '  current' : ''),
    ]);
    warnOfAbsentProviders(vault);
    const lines = alignColumns([['ID', 'SIZE', 'STORED', 'MODIFIED'], ...rows], [1]);
    await printResult(options, { path: file.path, versions: versions.map(toJson) }, lines);
  });
}

function getVersion(path: string, id: string, target: string, options: GetOptions): Promise<void> {
  return getEntry(target, options, async (vault) => {
    const file = await fileAt(vault, path);
    return { entry: file, version: versionOf(file, id) };
  });
}

function restoreVersion(path: string, id: string, options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const file = await fileAt(vault, path);
    await edit(vault, (it) => vault.versions.restore(file, versionOf(file, id), it));
    const current = await fileAt(vault, file.path);
    await printResult(options, { path: file.path, current: toJson(current) }, [
      `${quote(file.path)} is now the version stored ${localTime(current.stored)}.`,
    ]);
  });
}

function removeVersion(path: string, id: string, options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const file = await fileAt(vault, path);
    const version = versionOf(file, id);
    const { before } = await undoableEdit(vault, (it) => vault.versions.delete(file, version, it));
    await printResult(options, { path: file.path, removed: toJson(version), before }, [
      `Removed the version of ${quote(file.path)} stored ${localTime(version.stored)}.`,
      ...(await undoLines(vault, before, `restore ${shellWord(file.path)}`)),
    ]);
  });
}

async function fileAt(vault: Pick<Vault, 'get'>, path: string): Promise<FileEntry> {
  const entry = await vault.get(path);
  if (entry.type === 'file') return entry;
  throw new StrewError('invalid', `${quote(path)} is a folder, and only a file has versions.`);
}

function versionOf(file: FileEntry, id: string): Version {
  const version = [file, ...file.earlier].find((it) => it.id === id || shortId(it) === id);
  if (version) return version;
  throw new StrewError(
    'not-found',
    `${quote(file.path)} has no version ${quote(id)}. "strew versions" lists them.`,
  );
}

/** Versions that one record added differ only after the point. */
function shortId({ id }: Version): string {
  return id.replace(/^[0-9a-f]+/, (hash) => hash.slice(0, SHORT_ID_DIGITS));
}

function toJson({ id, size, stored, modified }: Version): object {
  return { id, size, stored: isoTime(stored), modified: isoTime(modified) };
}
