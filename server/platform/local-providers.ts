import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { ProviderError, StrewError } from '../../web/engine/errors.ts';
import { connectOverHttp } from '../../web/engine/platform.ts';
import type {
  LocalProviderConfig,
  Provider,
  ProviderConfig,
  ProvidersFile,
} from '../../web/engine/providers/index.ts';
import { addressOf, FileTreeProvider } from '../../web/engine/providers/index.ts';
import { createPrivateFolder } from '../node/util/files.ts';
import { FolderProvider } from './folder-provider.ts';
import { RcloneTree } from './rclone/tree.ts';

const PREPARING_MS = 30_000;

/** What Node adds to a `ProviderType` that has no `open`. */
interface LocalType<Config> {
  open(config: Config): Provider;
  /** Makes the entry mean the same from any working folder. Relative paths start at `base`. */
  anchor?(config: Config, base: string): Config;
  /** Readies the place for a new vault. */
  prepare?(config: Config): Promise<void>;
}

/** The compiler demands an entry for each type that the engine cannot open. */
const LOCAL_TYPES: { [Config in LocalProviderConfig as Config['type']]: LocalType<Config> } = {
  folder: {
    open: ({ path }) => new FolderProvider(path),
    anchor: (config, base) => ({
      ...config,
      path: resolve(
        base,
        config.path.replace(/^~(?=\/|$)/, () => homedir()),
      ),
    }),
    prepare: ({ path }) => createFolder(path),
  },
  rclone: { open: ({ remote }) => new FileTreeProvider(new RcloneTree(remote)) },
};

/** Opens a provider of any type. */
export function connect(config: ProviderConfig): Provider {
  return localTypeOf(config)?.open(config) ?? connectOverHttp(config);
}

/** Makes the paths of providers absolute. Relative ones start at `base`, and "~/" at home. */
export function withFoldersFrom(base: string, file: ProvidersFile): ProvidersFile {
  const providers = file.providers.map((it) => localTypeOf(it)?.anchor?.(it, base) ?? it);
  return { ...file, providers };
}

/** Readies the providers for a new vault. `failingAt` words the failure at one address. */
export async function prepareProviders(
  { providers }: ProvidersFile,
  failingAt: (address: string) => (cause: unknown) => never,
): Promise<void> {
  for (const config of providers) {
    const local = localTypeOf(config);
    if (local?.prepare) await local.prepare(config).catch(failingAt(addressOf(config)));
    else await makeFolderAt(config);
  }
}

/** A provider that fails here fails again when it is first used, and is then named with the rest. */
async function makeFolderAt(config: ProviderConfig): Promise<void> {
  const signal = AbortSignal.timeout(PREPARING_MS);
  await connect(config)
    .prepare?.({ signal })
    .catch((error) => {
      if (!(error instanceof ProviderError) && !signal.aborted) throw error;
    });
}

/** Elsewhere, "C:\\strew" would become a folder of that name, beside the providers file. */
async function createFolder(path: string): Promise<void> {
  if (process.platform !== 'win32' && /\/([a-z]:[\\/]|\\\\)/i.test(path)) {
    throw new StrewError(
      'invalid',
      'that is a Windows path, and this computer does not run Windows',
    );
  }
  await createPrivateFolder(path);
}

function localTypeOf({ type }: ProviderConfig): LocalType<ProviderConfig> | undefined {
  const types: Partial<Record<ProviderConfig['type'], LocalType<ProviderConfig>>> = LOCAL_TYPES;
  return types[type];
}
