import {
  type Coding,
  type CodingRequest,
  type Entry,
  type FolderEntry,
  KitInDoubtError,
  openVault,
  type Platform,
  type Problem,
  type ProviderStatus,
  type ProvidersFile,
  type RateLimit,
  StrewError,
  type Vault,
} from '../../web/engine/index.ts';

import { MemoryCache } from '../platform/memory-cache.ts';
import { createNodePlatform } from '../platform/node-platform.ts';
import { openCache } from './cache-folder.ts';
import { findCopies } from './copies.ts';
import { warnOfOutdatedKit } from './kit-file.ts';
import { note, warn } from './output.ts';
import { askPassphrase, passphraseFromEnvironment } from './passphrase.ts';
import { loadProvidersFile } from './providers-file.ts';

/** What every vault command is given. */
export interface VaultOptions {
  providers?: string;
  cache?: string;
  json?: boolean;
  limitRate?: RateLimit;
  /** Folders with copies of providers' data, in place of a providers file. */
  from?: string[];
  /** Leaves out warnings of damage, for a command whose result reports it. */
  quiet?: boolean;
  /** Passes over changes in a newer format. */
  ignoreNewer?: boolean;
  signal: AbortSignal;
}

export async function platformFor({ cache, from, limitRate }: VaultOptions): Promise<Platform> {
  // The cache may know of files that are newer than the copies.
  const platform = await createNodePlatform(async (name) =>
    from ? new MemoryCache() : openCache(cache, name),
  );
  return limitRate?.over(platform) ?? platform;
}

/** Opens the vault for the length of `task`. `onOpening` can start what needs no open vault. */
export async function withVault(
  options: VaultOptions,
  task: (vault: Vault) => Promise<void>,
  onOpening?: (file: ProvidersFile) => void,
): Promise<void> {
  const { signal } = options;
  const copies = options.from && (await findCopies(options.from));
  const file = copies?.file ?? (await loadProvidersFile(options.providers));
  const platform = { ...(await platformFor(options)), ...(copies && { connect: copies.connect }) };
  onOpening?.(file);
  let answer: Promise<string> | undefined;
  const vault = await openVault(platform, file, {
    signal,
    passphrase: passphraseFromEnvironment(),
    // Roots that disagree make the engine ask once for each version.
    askPassphrase: () => (answer ??= askPassphrase(signal)),
    fromCopies: options.from !== undefined,
    ignoreNewer: options.ignoreNewer,
    onProblem(problem) {
      // No command's own result tells of changes that the providers have lost.
      if (!options.quiet || problem.kind === 'rollback') warnOfProblem(problem);
    },
  }).catch((error) => {
    throw copies && error instanceof KitInDoubtError ? tooFewCopies(error) : error;
  });
  if (!options.from) warnOfOutdatedKit(vault);
  const { format } = vault;
  try {
    await task(vault);
  } finally {
    if (vault.format > format)
      note(`The vault is now in format ${vault.format}. Update Strew on every other device.`);
    await vault.close();
  }
}

function tooFewCopies({ code, needed, available }: KitInDoubtError): StrewError {
  return new StrewError(
    code,
    `Opening the vault needs copies of ${needed} providers, and only ${available} of these fit ` +
      'together. A retired provider does not count beside its replacement, or after a new passphrase.',
  );
}

export function chooseAskedCoding(vault: Vault, request: CodingRequest): Coding {
  return vault.chooseCodingStrictly(request, (r) => `--r ${r}`);
}

export function warnOfProblem({ message }: Problem): void {
  warn(message);
}

/** Names the providers that a command had to do without. */
export function warnOfAbsentProviders(vault: Vault): void {
  const absent = vault.providers.filter(({ fault }) => fault !== undefined);
  if (absent.length > 0) warn(`Done without ${listFaults(absent)}.`);
}

export function listFaults(providers: readonly ProviderStatus[]): string {
  return providers.map(({ label, fault }) => `${label}: ${fault}`).join('; ');
}

export async function entriesBelow(
  vault: Pick<Vault, 'walk'>,
  folder: FolderEntry,
): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const entry of vault.walk(folder)) entries.push(entry);
  return entries;
}
