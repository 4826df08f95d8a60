import type { Command } from 'commander';
import { nonEmpty } from '../arguments.ts';
import { describeKitFile, writeKitFile } from '../kit-file.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult, writeOutput } from '../output.ts';
import { printableJson } from '../terminal-text.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('save the recovery kit')
    .description(
      'Saves the recovery kit: the vault’s id, its providers and their credentials. Any command ' +
        'takes it as --providers.',
    )
    .argument('[FILE]', 'a new file (default: standard output)', nonEmpty)
    .addHelpText('after', examples('kit /media/usb/strew-kit.json'))
    .action(running(kit));
}

function kit(file: string | undefined, options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    if (file === undefined || file === '-') {
      await writeOutput(`${printableJson(JSON.parse(vault.recoveryKit()))}\n`);
      return;
    }
    await writeKitFile(file, async () => vault.recoveryKit());
    await printResult(options, { vault: vault.id, kitFile: file }, [describeKitFile(file)]);
  });
}
