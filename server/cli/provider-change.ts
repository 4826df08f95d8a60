import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import {
  addressOf,
  comparableAddress,
  count,
  describeRetirement,
  GONE_FOR_GOOD,
  nameFiles,
  type ProviderConfig,
  parseProvidersFile,
  quote,
  requireSound,
  StrewError,
  type Vault,
} from '../../web/engine/index.ts';
import { prepareProviders } from '../platform/local-providers.ts';
import { failingAs, PartlyDone } from './failures.ts';
import { describeKitFile } from './kit-file.ts';
import { withRenewedKit } from './kit-renewal.ts';
import { withMaintenanceProgress } from './maintenance-progress.ts';
import { printResult, warn } from './output.ts';
import { loadProvidersFile, providersPath } from './providers-file.ts';
import { platformFor, type VaultOptions, withVault } from './vault-access.ts';

// What add-provider, replace-provider and retire-provider have in common.

export const OLD_HELP = 'a provider’s name, address or id, as "strew verify" shows them';
export const NEW_HELP = 'an empty folder, or a providers file that lists one provider';
export const KIT_HELP = 'where the new recovery kit goes: a new file, or the providers file in use';

export interface ChangeOptions extends VaultOptions {
  kit: string;
  goneForGood?: boolean;
}

export async function changeProviders(
  typed: { add?: string; retire?: string },
  options: ChangeOptions,
): Promise<void> {
  const { kit, goneForGood, signal } = options;
  const add = typed.add === undefined ? undefined : await loadNewProvider(typed.add);
  await withVault(options, async (vault) => {
    if (add) await readyNewProvider(add, vault, options);
    const retire = typed.retire && (await spelledAsListed(typed.retire, options));
    const before = parseProvidersFile(vault.recoveryKit());
    const renewal = { path: kit, inUse: providersPath(options.providers), before, add };
    let isKitRenewed = false;
    const report = await withRenewedKit(renewal, (writeKit) => {
      const keepKit = async (text: string): Promise<void> => {
        await writeKit(text);
        isKitRenewed = true;
      };
      return withMaintenanceProgress((onProgress) =>
        vault.changeProviders({ add, retire, goneForGood }, { signal, onProgress, keepKit }),
      );
    }).catch((error) => {
      throw isKitRenewed ? unfinished(error, options) : error;
    });
    for (const sentence of report.remaining) warn(sentence);
    const providerCount = vault.limits.providers;
    const { packs: movedPacks, remaining, lostFiles } = report;
    await printResult(options, { providerCount, kitFile: kit, movedPacks, remaining, lostFiles }, [
      ...(goneForGood ? [`Gave up ${quote(typed.retire ?? '')}. ${GONE_FOR_GOOD}`] : []),
      `The vault now has ${count(providerCount, 'provider')}.`,
      ...(retire ? [describeRetirement(report)] : []),
      describeKitFile(kit),
      'Use it as the providers file from now on, on every device, and discard the old kit.',
    ]);
    if (lostFiles.length > 0) {
      throw new PartlyDone(
        `The providers have changed, but ${nameFiles(lostFiles)} cannot be rebuilt.`,
      );
    }
  });
}

/** The vault may by now depend on the new provider, so the user must hear where its kit is. */
function unfinished(error: unknown, { kit, signal }: ChangeOptions): unknown {
  const where = `The new recovery kit is in ${quote(kit)}: keep it.`;
  if (error instanceof StrewError && !signal.aborted) {
    return new StrewError(error.code, `${error.message} ${where}`, { cause: error });
  }
  warn(`The change is unfinished. ${where} Run the same command again to go on.`);
  return error;
}

async function loadNewProvider(path: string): Promise<ProviderConfig> {
  const stats = await stat(path).catch(failingAs(`Cannot use ${quote(path)} as the new provider`));
  if (stats.isDirectory()) return { type: 'folder', path: resolve(path) };
  const { providers } = await loadProvidersFile(path);
  const [config] = providers;
  if (config && providers.length === 1) return config;
  throw new StrewError(
    'invalid',
    `${quote(path)} lists ${count(providers.length, 'provider')}. It must list only the new one.`,
  );
}

/** Unless an earlier try at this change has made it one of the vault's already. */
async function readyNewProvider(
  add: ProviderConfig,
  vault: Vault,
  options: VaultOptions,
): Promise<void> {
  if (vault.providerConfigs.some((it) => comparableAddress(it) === comparableAddress(add))) return;
  // A missing folder may be a disk that is not mounted.
  if (add.type !== 'folder') await prepareProviders({ providers: [add] }, failingAs);
  const platform = await platformFor(options);
  for (const warning of await requireSound(platform, [add], { signal: options.signal }))
    warn(warning);
}

/** A folder may be typed as a relative path, and need not exist any more. */
export async function spelledAsListed(typed: string, options: VaultOptions): Promise<string> {
  const { providers } = await loadProvidersFile(options.providers);
  const path = resolve(typed);
  return providers.some((it) => addressOf(it) === path) ? path : typed;
}
