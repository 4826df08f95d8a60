import type { Command } from 'commander';
import { quote } from '../../../web/engine/index.ts';
import { nonEmpty } from '../arguments.ts';
import { edit } from '../editing.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult } from '../output.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

interface MkdirOptions extends VaultOptions {
  existOk?: boolean;
}

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('make a folder')
    .description('Makes a folder, and any above it that are missing.')
    .argument('<PATH>', 'the new folder', nonEmpty)
    .option('-p, --exist-ok', 'succeed if the folder is there already')
    .addHelpText('after', examples('mkdir papers/2026'))
    .action(running(mkdir));
}

function mkdir(typed: string, options: MkdirOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const existing = options.existOk ? await vault.find(typed) : undefined;
    const isMade = existing?.type !== 'folder';
    const { path } = isMade ? await edit(vault, (it) => vault.makeFolder(typed, it)) : existing;
    await printResult(options, { path, made: isMade }, [
      isMade ? `Made ${quote(path)}.` : `${quote(path || '/')} is there already.`,
    ]);
  });
}
