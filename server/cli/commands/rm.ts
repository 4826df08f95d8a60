import type { Command } from 'commander';
import { count, quote } from '../../../web/engine/index.ts';
import { edit } from '../editing.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult } from '../output.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('remove a file or a folder')
    .description(
      'Removes a file with all its versions, or a folder with everything in it, for good. ' +
        '"strew trash add" can be undone.',
    )
    .argument('<PATH>', 'a file or a folder in the vault')
    .addHelpText('after', examples('rm papers/tax.pdf', 'rm Photos'))
    .action(running(rm));
}

function rm(path: string, options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const entry = await vault.get(path);
    const files = await edit(vault, (it) => vault.remove(entry, it));
    const contents = entry.type === 'folder' ? `, with ${count(files, 'file')}` : '';
    await printResult(options, { path: entry.path, files }, [
      `Removed ${quote(entry.path)}${contents}.`,
    ]);
  });
}
