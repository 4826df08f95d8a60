import type { Command } from 'commander';
import type { Entry, PastVault, Vault } from '../../../web/engine/index.ts';
import { entryJson, entryLines } from '../entry-text.ts';
import { examples, running, withCopiesOption, withVaultOptions } from '../options.ts';
import { printResult } from '../output.ts';
import { atOption, type PastOptions, withVaultAt } from '../past.ts';
import { entriesBelow, warnOfAbsentProviders } from '../vault-access.ts';

interface LsOptions extends PastOptions {
  recursive?: boolean;
}

export function define(command: Command): void {
  withCopiesOption(withVaultOptions(command))
    .summary('list a folder')
    .description('Lists a folder of the vault: size, modification time and name.')
    .argument('[PATH]', 'a folder or a file (default: the top folder)')
    .option('-R, --recursive', 'list everything below it, by full path')
    .addOption(atOption())
    .addHelpText('after', examples('ls', 'ls Photos --recursive --json', 'ls Photos --at 3d'))
    .action(running(ls));
}

function ls(path: string | undefined, options: LsOptions): Promise<void> {
  return withVaultAt(options, async (vault, past) => {
    const { recursive = false } = options;
    const top = await (past ?? vault).get(path ?? '');
    const entries = await entriesAt(past ?? vault, top, recursive);
    warnOfAbsentProviders(vault);
    const result = { path: top.path, entries: entries.map(entryJson) };
    await printResult(options, result, entryLines(entries, recursive ? 'path' : 'name'));
  });
}

async function entriesAt(
  vault: Vault | PastVault,
  top: Entry,
  recursive: boolean,
): Promise<Entry[]> {
  if (top.type === 'file') return [top];
  return recursive ? entriesBelow(vault, top) : vault.list(top);
}
