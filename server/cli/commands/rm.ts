import type { Command } from 'commander';
import { count, quote } from '../../../web/engine/index.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult } from '../output.ts';
import { shellWord, undoableEdit, undoLines } from '../past.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('remove a file or a folder')
    .description(
      'Removes a file with all its versions, or a folder with everything in it. "strew restore" ' +
        'undoes that for as long as history is kept, 30 days by default. "strew gc --now" makes it final.',
    )
    .argument('<PATH>', 'a file or a folder in the vault')
    .addHelpText('after', examples('rm papers/tax.pdf', 'rm Photos'))
    .action(running(rm));
}

function rm(path: string, options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const entry = await vault.get(path);
    const { result: files, before } = await undoableEdit(vault, (it) => vault.remove(entry, it));
    const contents = entry.type === 'folder' ? `, with ${count(files, 'file')}` : '';
    await printResult(options, { path: entry.path, files, before }, [
      `Removed ${quote(entry.path)}${contents}.`,
      ...(await undoLines(vault, before, `restore ${shellWord(entry.path)}`)),
    ]);
  });
}
