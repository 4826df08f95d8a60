import type { Command } from 'commander';
import type { CodingRequest } from '../../../web/engine/index.ts';
import { explainCoding, explainedJson, formatCoding } from '../coding-text.ts';
import { examples, running, withCodingOptions, withVaultOptions } from '../options.ts';
import { printResult } from '../output.ts';
import {
  chooseAskedCoding,
  type VaultOptions,
  warnOfAbsentProviders,
  withVault,
} from '../vault-access.ts';

interface ProtectionOptions extends VaultOptions, CodingRequest {}

export function define(command: Command): void {
  withCodingOptions(withVaultOptions(command))
    .summary('show or set the scheme and layout for new files')
    .description(
      'Shows the vault’s default, or sets it for every device. Stored files keep theirs.',
    )
    .addHelpText('after', examples('protection', 'protection --scheme secure-raid --k 2 --z 2'))
    .action(running(protection));
}

function protection(options: ProtectionOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const { scheme, k, r, z } = options;
    if ([scheme, k, r, z].some((value) => value !== undefined)) {
      await vault.setCoding(chooseAskedCoding(vault, { scheme, k, r, z }));
      await vault.settled();
    }
    const { coding, keyless } = vault;
    warnOfAbsentProviders(vault);
    await printResult(options, { keyless, ...explainedJson(coding) }, [
      `New files use ${formatCoding(coding)}.`,
      ...explainCoding(coding),
      ...(keyless
        ? [`The vault is keyless: any ${vault.k} providers together can open it all.`]
        : []),
    ]);
  });
}
