import { type Command, Option } from 'commander';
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

interface ProtectionOptions extends VaultOptions, CodingRequest {
  compression?: 'on' | 'off';
}

export function define(command: Command): void {
  withCodingOptions(withVaultOptions(command))
    .summary('show or set the scheme and layout for new files')
    .description(
      'Shows the vault’s default, or sets it for every device. Stored files keep theirs.',
    )
    .addOption(new Option('--compression <switch>', 'compress new data').choices(['on', 'off']))
    .addHelpText('after', examples('protection', 'protection --scheme secure-raid --k 2 --z 2'))
    .action(running(protection));
}

function protection(options: ProtectionOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const { scheme, k, r, z } = options;
    if ([scheme, k, r, z].some((value) => value !== undefined)) {
      await vault.setCoding(chooseAskedCoding(vault, { scheme, k, r, z }));
    }
    if (options.compression) await vault.compression.set(options.compression === 'on');
    await vault.settled();
    const compression = await vault.compression.get();
    const { coding, keyless } = vault;
    warnOfAbsentProviders(vault);
    await printResult(options, { keyless, compression, ...explainedJson(coding) }, [
      `New files use ${formatCoding(coding)}.`,
      ...explainCoding(coding),
      ...(compression ? [] : ['Compression is off.']),
      ...(keyless
        ? [`The vault is keyless: any ${vault.k} providers together can open it all.`]
        : []),
    ]);
  });
}
