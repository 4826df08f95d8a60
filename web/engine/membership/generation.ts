import type { Core } from '../core/index.ts';
import type { ObjectName } from '../format/index.ts';
import { PROVIDER_ID_BYTES } from '../format/index.ts';
import { KeySharing } from '../schemes/index.ts';
import { at, type Bytes, equalBytes, fromHex, randomBytes, subsets, toHex } from '../util/index.ts';
import type { VaultKeys } from './keys.ts';
import { encodeRoot, NONCE_BYTES, type Root, type VaultConfig } from './root.ts';
import {
  earlierShare,
  fitsTable,
  type HeldShare,
  heldIn,
  laterShare,
  makeTable,
} from './share-table.ts';
import { isWholeSecret } from './vault-secret.ts';

/** Enough for any two forged shares among a hundred, or any three among thirty-seven. */
const MAX_SUBSETS = 10_000;

/** One sharing of the vault's secret. */
export interface Generation {
  config: VaultConfig;
  /** By position in the vault config. */
  shares: Bytes[];
}

export function newProviderId(): string {
  return toHex(randomBytes(PROVIDER_ID_BYTES));
}

/** The roots that the providers hold of `before` will also count towards the new generation. */
export async function shareAfresh(
  core: Core,
  secret: Bytes,
  fields: Omit<VaultConfig, 'nonce' | 'table' | 'unknown'>,
  before?: Generation,
): Promise<Generation> {
  const config = { ...fields, nonce: toHex(randomBytes(NONCE_BYTES)), unknown: '' };
  const shares = sharingOf(core, config).share(secret);
  const table = await makeTable(config, shares, (provider) => {
    const share = before?.shares[before.config.providers.indexOf(provider)];
    return before && share && { config: before.config, provider, share };
  });
  return { config: { ...config, table }, shares };
}

/** Combines the shares. In a vault with a passphrase, the key in the secret is still wrapped. */
export function secretOf(core: Core, { config, shares }: Generation): Bytes {
  return sharingOf(core, config).combine(shares);
}

/** The root for each of the generation's providers, in their order. */
export function rootsOf(
  keys: VaultKeys,
  { config, shares }: Generation,
): Promise<{ name: ObjectName; bytes: Bytes }[]> {
  return Promise.all(config.providers.map((id, i) => encodeRoot(keys, config, id, at(shares, i))));
}

export function sharesIn(roots: readonly Root[]): Bytes[] {
  const shares: Bytes[] = [];
  for (const { providers, provider, share } of roots) {
    shares[providers.indexOf(provider)] = fromHex(share);
  }
  return shares;
}

/** The distinct shares of a generation that its `own` roots hold, or that `older` or `later` ones unmask. */
export async function collectShares(
  config: VaultConfig,
  own: readonly Root[],
  older: readonly Root[] = [],
  later: readonly Root[] = [],
): Promise<HeldShare[]> {
  const distinct = new Map(own.map((root) => [root.provider + root.share, heldIn(root)]));
  const fits = await Promise.all([...distinct.values()].map(fitsTable));
  const held = [...distinct.values()].filter((_, i) => fits[i]);
  const add = async (root: Root, unmask: typeof laterShare): Promise<void> => {
    const { provider } = root;
    if (held.some((it) => it.provider === provider)) return;
    const share = await unmask(heldIn(root), config);
    if (share) held.push({ config, provider, share });
  };
  for (const root of older) await add(root, laterShare);
  for (const root of later) await add(root, earlierShare);
  return held;
}

/**
 * Each sharing of a whole secret that k of these shares give. Only in version 1 can there be
 * several, since no table says which share is a provider's.
 */
export async function* sharingsAmong(
  core: Core,
  config: VaultConfig,
  held: readonly HeldShare[],
): AsyncGenerator<Generation> {
  const sharing = sharingOf(core, config);
  const positionOf = ({ provider }: HeldShare): number => config.providers.indexOf(provider);
  const found = new Set<string>();
  let tries = 0;
  for (const subset of subsets(held.length, config.k)) {
    if (++tries > (config.table === null ? MAX_SUBSETS : 1)) return;
    const some: Bytes[] = [];
    for (const it of subset.map((i) => at(held, i))) some[positionOf(it)] = it.share;
    if (some.filter(Boolean).length < config.k) continue;
    const secret = sharing.combine(some);
    if (found.has(toHex(secret)) || !(await isWholeSecret(secret))) continue;
    found.add(toHex(secret));
    const shares = config.providers.map((_, i) => some[i] ?? sharing.rebuild(some, i));
    const fits = config.providers.map((provider, i) =>
      fitsTable({ config, provider, share: at(shares, i) }),
    );
    if (!(await Promise.all(fits)).every(Boolean)) return;
    yield { config, shares };
    if (held.every((it) => equalBytes(it.share, at(shares, positionOf(it))))) return;
  }
}

function sharingOf(core: Core, { k, providers }: Pick<VaultConfig, 'k' | 'providers'>): KeySharing {
  return new KeySharing(core, k, providers.length);
}
