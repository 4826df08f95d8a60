import type { Core } from '../core/core.ts';
import { PROVIDER_ID_BYTES } from '../format/fields.ts';
import type { ObjectName } from '../format/names.ts';
import { KeySharing } from '../schemes/key-shares.ts';
import { type Bytes, fromHex, randomBytes, toHex } from '../util/bytes.ts';
import { getOrAdd } from '../util/lists.ts';
import type { VaultKeys } from './keys.ts';
import {
  byGeneration,
  encodeRoot,
  NONCE_BYTES,
  type Root,
  type VaultConfig,
  vaultConfigOf,
  vaultConfigText,
} from './root.ts';

/** One sharing of the vault's secret, with enough of its shares to make every root of it. */
export interface Generation {
  vaultConfig: VaultConfig;
  /** By position in the vault config, with gaps. */
  shares: Bytes[];
}

export function newProviderId(): string {
  return toHex(randomBytes(PROVIDER_ID_BYTES));
}

export function shareAfresh(
  core: Core,
  secret: Bytes,
  terms: Omit<VaultConfig, 'nonce'>,
): Generation {
  const vaultConfig = { ...terms, nonce: toHex(randomBytes(NONCE_BYTES)) };
  return { vaultConfig, shares: sharingOf(core, vaultConfig).share(secret) };
}

/** Still wrapped, in a vault with a passphrase. */
export function secretOf(core: Core, { vaultConfig, shares }: Generation): Bytes {
  return sharingOf(core, vaultConfig).combine(shares);
}

/** In the order of the vault config's providers. */
export function rootsOf(
  core: Core,
  keys: VaultKeys,
  { vaultConfig, shares }: Generation,
): Promise<{ name: ObjectName; bytes: Bytes }[]> {
  const sharing = sharingOf(core, vaultConfig);
  return Promise.all(
    vaultConfig.providers.map((id, i) =>
      encodeRoot(keys, vaultConfig, id, shares[i] ?? sharing.rebuild(shares, i)),
    ),
  );
}

export function sharesIn(roots: readonly Root[]): Bytes[] {
  const shares: Bytes[] = [];
  for (const { providers, provider, share } of roots) {
    shares[providers.indexOf(provider)] = fromHex(share);
  }
  return shares;
}

/** The latest generation that these authentic roots hold k shares of. */
export function generationInForce(roots: readonly Root[]): Generation | undefined {
  const byVaultConfig = new Map<string, { vaultConfig: VaultConfig; alike: Root[] }>();
  for (const root of roots) {
    const create = () => ({ vaultConfig: vaultConfigOf(root), alike: [] });
    getOrAdd(byVaultConfig, vaultConfigText(root), create).alike.push(root);
  }
  return [...byVaultConfig.values()]
    .map(({ vaultConfig, alike }) => ({ vaultConfig, shares: sharesIn(alike) }))
    .filter(({ vaultConfig, shares }) => shares.filter(Boolean).length >= vaultConfig.k)
    .sort((a, b) => byGeneration(a.vaultConfig, b.vaultConfig))
    .at(-1);
}

function sharingOf(core: Core, { k, providers }: VaultConfig): KeySharing {
  return new KeySharing(core, k, providers.length);
}
