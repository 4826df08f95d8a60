import type { Core } from '../core/index.ts';
import type { ObjectName } from '../format/index.ts';
import { PROVIDER_ID_BYTES } from '../format/index.ts';
import { KeySharing } from '../schemes/index.ts';
import { type Bytes, fromHex, getOrAdd, randomBytes, toHex } from '../util/index.ts';
import type { VaultKeys } from './keys.ts';
import {
  byGeneration,
  configText,
  encodeRoot,
  NONCE_BYTES,
  type Root,
  type VaultConfig,
  vaultConfigOf,
} from './root.ts';

/** One sharing of the vault's secret, with enough of its shares to make every root of it. */
export interface Generation {
  config: VaultConfig;
  /** By position in the vault config, with gaps. */
  shares: Bytes[];
}

export function newProviderId(): string {
  return toHex(randomBytes(PROVIDER_ID_BYTES));
}

export function shareAfresh(
  core: Core,
  secret: Bytes,
  fields: Omit<VaultConfig, 'nonce'>,
): Generation {
  const config = { ...fields, nonce: toHex(randomBytes(NONCE_BYTES)) };
  return { config, shares: sharingOf(core, config).share(secret) };
}

/** Combines the shares. In a vault with a passphrase, the key in the secret is still wrapped. */
export function secretOf(core: Core, { config, shares }: Generation): Bytes {
  return sharingOf(core, config).combine(shares);
}

/** The root for each of the generation's providers, in their order. */
export function rootsOf(
  core: Core,
  keys: VaultKeys,
  { config, shares }: Generation,
): Promise<{ name: ObjectName; bytes: Bytes }[]> {
  const sharing = sharingOf(core, config);
  return Promise.all(
    config.providers.map((id, i) =>
      encodeRoot(keys, config, id, shares[i] ?? sharing.rebuild(shares, i)),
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
  const byConfig = new Map<string, { config: VaultConfig; alike: Root[] }>();
  for (const root of roots) {
    const create = () => ({ config: vaultConfigOf(root), alike: [] });
    getOrAdd(byConfig, configText(root), create).alike.push(root);
  }
  return [...byConfig.values()]
    .map(({ config, alike }) => ({ config, shares: sharesIn(alike) }))
    .filter(({ config, shares }) => shares.filter(Boolean).length >= config.k)
    .sort((a, b) => byGeneration(a.config, b.config))
    .at(-1);
}

function sharingOf(core: Core, { k, providers }: VaultConfig): KeySharing {
  return new KeySharing(core, k, providers.length);
}
