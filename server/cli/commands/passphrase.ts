import type { Command } from 'commander';
import {
  describeUnchanged,
  StrewError,
  UnfinishedChangeError,
  type Vault,
} from '../../../web/engine/index.ts';
import { uninterrupted } from '../interruption.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult, warn } from '../output.ts';
import { chooseNewPassphrase, passphraseFromEnvironment } from '../passphrase.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

/** How long a change may go on after Ctrl-C, before it is cut short and says how far it got. */
const FINISHING_MS = 5000;

interface PassphraseOptions extends VaultOptions {
  keyless?: boolean;
}

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('set, change or remove the passphrase')
    .description(
      'Sets the passphrase to $STREW_NEW_PASSPHRASE, or to one from a prompt. All providers must ' +
        'answer. It does not shut out someone who has already opened the vault.',
    )
    .option('--keyless', 'use no passphrase: any k providers together can open the vault')
    .addHelpText('after', examples('passphrase', 'passphrase --keyless'))
    .action(running(passphrase));
}

function passphrase(options: PassphraseOptions): Promise<void> {
  const { keyless = false, signal } = options;
  const closing = new AbortController();
  let isChanging = false;
  signal.addEventListener('abort', () => {
    setTimeout(() => closing.abort(signal.reason), isChanging ? FINISHING_MS : 0);
  });
  return withVault({ ...options, signal: closing.signal }, async (vault) => {
    const chosen = keyless ? undefined : await chooseNewPassphrase(signal, 'STREW_NEW_PASSPHRASE');
    isChanging = true;
    await uninterrupted(() => change(vault, chosen, signal));
    if (signal.aborted) warn('It was too late to cancel.');
    if (passphraseFromEnvironment() !== undefined) {
      warn(`STREW_PASSPHRASE is out of date now: ${keyless ? 'unset' : 'change'} it.`);
    }
    await printResult(options, { vault: vault.id, keyless }, [
      keyless
        ? `The vault is keyless now: any ${vault.k} providers together, or the kit alone, can open it.`
        : 'The vault has its new passphrase. Nobody can reset that.',
      'The recovery kit stays the same.',
    ]);
  });
}

/** Every way of failing says which passphrase holds. */
async function change(
  vault: Vault,
  chosen: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  try {
    await vault.changePassphrase(chosen, { signal });
  } catch (error) {
    const isUnfinished = error instanceof UnfinishedChangeError;
    const statement = isUnfinished ? error.message : describeUnchanged(vault.keyless);
    // After a signal, the command's last line says only that it was cancelled.
    if (signal.aborted) warn(statement);
    if (isUnfinished || !(error instanceof StrewError)) throw error;
    throw new StrewError(error.code, `${error.message} ${statement}`, { cause: error });
  }
}
