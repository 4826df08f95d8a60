import type { Command } from 'commander';
import {
  checkUnused,
  chooseVaultCoding,
  count,
  createVault,
  type ProvidersFile,
  quote,
  requireSound,
} from '../../../web/engine/index.ts';
import { prepareProviders } from '../../platform/local-providers.ts';
import { nonEmpty, wholeNumber } from '../arguments.ts';
import { codingJson, formatCoding, formatLosses } from '../coding-text.ts';
import { failingAs } from '../failures.ts';
import { describeKitFile, writeKitFile } from '../kit-file.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult, warn } from '../output.ts';
import { chooseNewPassphrase, passphraseFromEnvironment } from '../passphrase.ts';
import { loadProvidersFile } from '../providers-file.ts';
import { platformFor, type VaultOptions, warnOfProblem } from '../vault-access.ts';

interface InitOptions extends VaultOptions {
  keyless?: boolean;
  k?: number;
  r?: number;
  kit?: string;
}

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('create a vault')
    .description(
      'Creates a vault on providers that hold none. All of them must pass "strew probe".',
    )
    .option('--keyless', 'use no passphrase: any k providers together can open the vault')
    .option('--k <K>', 'providers needed to read (default: 4, or what fits)', wholeNumber)
    .option('--r <R>', 'providers that may be lost (default: 2, or what fits)', wholeNumber)
    .option('--kit <FILE>', 'write the recovery kit to this new file', nonEmpty)
    .addHelpText(
      'after',
      examples('init --providers providers.json --kit kit.json', 'init --keyless --k 3 --r 3'),
    )
    .action(running(init));
}

async function init(options: InitOptions): Promise<void> {
  const { keyless = false, kit } = options;
  const file = await loadProvidersFile(options.providers);
  const providerCount = file.providers.length;
  const coding = chooseVaultCoding(providerCount, keyless, options);
  let id = '';
  const makeKit = async (): Promise<string> => {
    const created = await create(file, options);
    id = created.id;
    return created.kit;
  };
  await (kit === undefined ? makeKit() : writeKitFile(kit, makeKit));
  if (keyless && passphraseFromEnvironment() !== undefined) {
    warn(
      'Unset STREW_PASSPHRASE to use this vault. Given a passphrase, Strew refuses a keyless one.',
    );
  }
  const result = { vault: id, keyless, providerCount, coding: codingJson(coding), kitFile: kit };
  await printResult(options, result, [
    `Created a vault on ${count(providerCount, 'provider')} (${formatCoding(coding)}).`,
    `It survives ${formatLosses(coding.r)}.`,
    keyless
      ? `It is keyless: any ${coding.k} providers together can open it.`
      : 'Nobody can open it without the passphrase, and nobody can reset that.',
    kit === undefined ? 'Save its recovery kit with "strew kit FILE".' : describeKitFile(kit),
  ]);
}

async function create(
  file: ProvidersFile,
  options: InitOptions,
): Promise<{ id: string; kit: string }> {
  const { k, r, keyless, signal } = options;
  await prepareProviders(file, (path) => failingAs(`Cannot create the folder ${quote(path)}`));
  const platform = await platformFor(options);
  // Nobody should make up a passphrase only to hear that it has no use.
  await checkUnused(platform, file, { signal });
  for (const warning of await requireSound(platform, file.providers, { signal })) warn(warning);
  const passphrase = keyless ? undefined : await chooseNewPassphrase(signal);
  signal.throwIfAborted();
  // It gets no signal: cut short, it could leave some providers with a root and others without.
  const vault = await createVault(platform, file, { k, r, passphrase, onProblem: warnOfProblem });
  await vault.close();
  return { id: vault.id, kit: vault.recoveryKit() };
}
