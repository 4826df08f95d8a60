import { describeKitFile, writeKitFile } from '../kit-file.ts';
import { printResult, writeOutput } from '../output.ts';
import { printableJson } from '../terminal-text.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

export function kit(file: string | undefined, options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    if (file === undefined || file === '-') {
      await writeOutput(`${printableJson(JSON.parse(vault.recoveryKit()))}\n`);
      return;
    }
    await writeKitFile(file, async () => vault.recoveryKit());
    await printResult(options, { vault: vault.id, kitFile: file }, [describeKitFile(file)]);
  });
}
