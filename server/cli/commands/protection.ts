import type { CodingRequest } from '../../../web/engine/index.ts';
import { explainCoding, explainedJson, formatCoding } from '../coding-text.ts';
import { printResult } from '../output.ts';
import {
  chooseAskedCoding,
  type VaultOptions,
  warnOfAbsentProviders,
  withVault,
} from '../vault-access.ts';

export interface ProtectionOptions extends VaultOptions, CodingRequest {}

export function protection(options: ProtectionOptions): Promise<void> {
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
