import { printResult, warn } from '../output.ts';
import { chooseNewPassphrase, passphraseFromEnvironment } from '../passphrase.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

export interface PassphraseOptions extends VaultOptions {
  keyless?: boolean;
}

export function passphrase(options: PassphraseOptions): Promise<void> {
  const { keyless = false, signal } = options;
  return withVault(options, async (vault) => {
    const chosen = keyless ? undefined : await chooseNewPassphrase(signal, 'STREW_NEW_PASSPHRASE');
    await vault.changePassphrase(chosen, { signal });
    if (passphraseFromEnvironment() !== undefined) {
      warn(`STREW_PASSPHRASE is out of date now: ${keyless ? 'unset' : 'change'} it.`);
    }
    await printResult(options, { vault: vault.id, keyless }, [
      keyless
        ? `The vault is keyless now: any ${vault.k} providers together, or the kit alone, can open it.`
        : 'The vault has its new passphrase. Nobody can reset that.',
      'Save a new recovery kit with "strew kit FILE", and discard any note of the old passphrase.',
    ]);
  });
}
