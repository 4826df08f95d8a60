import type { Command } from 'commander';
import type { Entry, Vault } from '../../../web/engine/index.ts';
import { entryJson, entryLines } from '../entry-text.ts';
import { examples, running, withCopiesOption, withVaultOptions } from '../options.ts';
import { printResult } from '../output.ts';
import {
  entriesBelow,
  type VaultOptions,
  warnOfAbsentProviders,
  withVault,
} from '../vault-access.ts';

interface LsOptions extends VaultOptions {
  recursive?: boolean;
}

export function define(command: Command): void {
  withCopiesOption(withVaultOptions(command))
    .summary('list a folder')
    .description('Lists a folder of the vault: size, modification time and name.')
    .argument('[PATH]', 'a folder or a file (default: the top folder)')
    .option('-R, --recursive', 'list everything below it, by full path')
    .addHelpText('after', examples('ls', 'ls Photos --recursive --json'))
    .action(running(ls));
}

function ls(path: string | undefined, options: LsOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const { recursive = false } = options;
    const top = await vault.get(path ?? '');
    const entries = await entriesAt(vault, top, recursive);
    warnOfAbsentProviders(vault);
    const result = { path: top.path, entries: entries.map(entryJson) };
    await printResult(options, result, entryLines(entries, recursive ? 'path' : 'name'));
  });
}

async function entriesAt(vault: Vault, top: Entry, recursive: boolean): Promise<Entry[]> {
  if (top.type === 'file') return [top];
  return recursive ? entriesBelow(vault, top) : vault.list(top);
}
