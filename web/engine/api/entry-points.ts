import { checkUnused, chooseVaultCoding, createVault } from '../create.ts';
import { editKit, withFields } from '../edit-kit.ts';
import { StrewError } from '../errors.ts';
import { openLink } from '../links/index.ts';
import { entryCalled } from '../membership/index.ts';
import { type OpenOptions as EngineOptions, openVault } from '../open.ts';
import type { Platform } from '../platform.ts';
import { type ProvidersFile, parseProvidersFile, requireSound } from '../providers/index.ts';
import { publicLink } from './public-link.ts';
import { publicVault } from './public-vault.ts';
import type { CreateVault, EditProvider, OpenLink, OpenVault } from './signatures.ts';
import type {
  CreateOptions,
  EditedKit,
  Files,
  OpenLinkOptions,
  OpenOptions,
  Providers,
  Vault,
} from './types.ts';

/** What differs between Node and a page. */
export interface Runtime {
  platform(cache: string | undefined): Promise<Platform>;
  /** Readies the providers for a vault that `isNew`, or for one that is there. */
  prepare?(file: ProvidersFile, isNew: boolean): Promise<ProvidersFile>;
}

interface EntryPoints {
  openVault: OpenVault;
  createVault: CreateVault;
  editProvider: EditProvider;
  openLink: OpenLink;
}

export function entryPointsFor(runtime: Runtime): EntryPoints {
  return {
    openVault: (providers, options = {}) => openVaultIn(runtime, providers, options),
    createVault: (providers, options = {}) => createVaultIn(runtime, providers, options),
    editProvider: (providers, provider, fields, options = {}) =>
      editProviderIn(runtime, providers, { provider, fields }, options),
    openLink: (url, options = {}) => openLinkIn(runtime, url, options),
  };
}

async function openVaultIn(
  runtime: Runtime,
  providers: Providers,
  options: OpenOptions,
): Promise<Vault> {
  const file = await fileOf(runtime, providers, false);
  const platform = await runtime.platform(options.cache);
  const vault = await openVault(platform, file, engineOptions(options));
  if (vault.outdatedKit) options.onWarning?.(`${vault.outdatedKit.message} Open the newest kit.`);
  return publicVault(vault);
}

async function createVaultIn(
  runtime: Runtime,
  providers: Providers,
  options: CreateOptions,
): Promise<Vault> {
  const { passphrase, keyless = false, k, r } = options;
  // An unset environment variable must not make a vault that k providers can open.
  if (keyless ? passphrase !== undefined : !passphrase) {
    throw new StrewError('invalid', 'A new vault needs either a passphrase or "keyless: true".');
  }
  const file = await fileOf(runtime, providers, true);
  const platform = await runtime.platform(options.cache);
  const { signal } = options;
  chooseVaultCoding(file.providers.length, keyless, { k, r });
  await checkUnused(platform, file, { signal });
  for (const warning of await requireSound(platform, file.providers, { signal }))
    options.onWarning?.(warning);
  return publicVault(await createVault(platform, file, { ...engineOptions(options), k, r }));
}

async function editProviderIn(
  runtime: Runtime,
  providers: Providers,
  { provider, fields }: { provider: string; fields: Record<string, string | undefined> },
  options: OpenOptions,
): Promise<EditedKit> {
  const file = await fileOf(runtime, providers, false);
  const changed = withFields(entryCalled(file.providers, provider), fields);
  const [config = changed] = (await fileOf(runtime, { providers: [changed] }, false)).providers;
  const platform = await runtime.platform(options.cache);
  const { kit, warnings } = await editKit(
    platform,
    file,
    { provider, config },
    engineOptions(options),
  );
  return { kit, warnings };
}

async function openLinkIn(
  runtime: Runtime,
  url: string,
  { password, signal }: OpenLinkOptions,
): Promise<Files> {
  return publicLink(await openLink(await runtime.platform(undefined), url, { password, signal }));
}

async function fileOf(
  runtime: Runtime,
  providers: Providers,
  isNew: boolean,
): Promise<ProvidersFile> {
  const file = parseProvidersFile(
    typeof providers === 'string' ? providers : JSON.stringify(providers ?? {}),
  );
  return (await runtime.prepare?.(file, isNew)) ?? file;
}

function engineOptions({ passphrase, signal, onWarning, ignoreNewer }: OpenOptions): EngineOptions {
  return { passphrase, signal, ignoreNewer, onProblem: ({ message }) => onWarning?.(message) };
}
