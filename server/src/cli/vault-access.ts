import {
  type Entry,
  type FolderEntry,
  openVault,
  type Platform,
  type Problem,
  type ProviderStatus,
  type Vault,
} from '../../../web/src/engine/index.ts';
import { createNodePlatform } from '../platform/node-platform.ts';
import { openCache } from './cache-folder.ts';
import { warn } from './output.ts';
import { askPassphrase, passphraseFromEnvironment } from './passphrase.ts';
import { loadProvidersFile } from './providers-file.ts';

/** What every vault command is given. */
export interface VaultOptions {
  providers?: string;
  cache?: string;
  json?: boolean;
  signal: AbortSignal;
}

export function platformFor({ cache }: VaultOptions): Promise<Platform> {
  return createNodePlatform((name) => openCache(cache, name));
}

/** Opens the vault for the length of `task`. */
export async function withVault(
  options: VaultOptions,
  task: (vault: Vault) => Promise<void>,
): Promise<void> {
  const { signal } = options;
  const file = await loadProvidersFile(options.providers);
  let answer: Promise<string> | undefined;
  const vault = await openVault(await platformFor(options), file, {
    signal,
    passphrase: passphraseFromEnvironment(),
    // Roots that disagree make the engine ask once for each version.
    askPassphrase: () => (answer ??= askPassphrase(signal)),
    onProblem: warnOfProblem,
  });
  try {
    await task(vault);
  } finally {
    await vault.close();
  }
}

export function warnOfProblem({ message }: Problem): void {
  warn(message);
}

/** For a command that did without some providers: their owner should hear of it in time. */
export function warnOfAbsentProviders(vault: Vault): void {
  const absent = vault.providers.filter(({ fault }) => fault !== undefined);
  if (absent.length > 0) warn(`Done without ${listFaults(absent)}.`);
}

export function listFaults(providers: readonly ProviderStatus[]): string {
  return providers.map(({ label, fault }) => `${label}: ${fault}`).join('; ');
}

export async function entriesBelow(vault: Vault, folder: FolderEntry): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const entry of vault.walk(folder)) entries.push(entry);
  return entries;
}
