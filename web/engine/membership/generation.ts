import type { Core } from '../core/core.ts';
import { PROVIDER_ID_BYTES } from '../format/fields.ts';
import type { ObjectName } from '../format/names.ts';
import { KeySharing } from '../schemes/key-shares.ts';
import { type Bytes, fromHex, randomBytes, toHex } from '../util/bytes.ts';
import { getOrAdd } from '../util/lists.ts';
import type { VaultKeys } from './keys.ts';
import {
  byGeneration,
  type Charter,
  charterOf,
  charterText,
  encodeRoot,
  NONCE_BYTES,
  type Root,
} from './root.ts';

/** One sharing of the vault's secret, with enough of its shares to make every root of it. */
export interface Generation {
  charter: Charter;
  /** By position in the charter, with gaps. */
  shares: Bytes[];
}

export function newProviderId(): string {
  return toHex(randomBytes(PROVIDER_ID_BYTES));
}

export function shareAfresh(core: Core, secret: Bytes, terms: Omit<Charter, 'nonce'>): Generation {
  const charter = { ...terms, nonce: toHex(randomBytes(NONCE_BYTES)) };
  return { charter, shares: sharingOf(core, charter).share(secret) };
}

/** Still wrapped, in a vault with a passphrase. */
export function secretOf(core: Core, { charter, shares }: Generation): Bytes {
  return sharingOf(core, charter).combine(shares);
}

/** In the order of the charter's providers. */
export function rootsOf(
  core: Core,
  keys: VaultKeys,
  { charter, shares }: Generation,
): Promise<{ name: ObjectName; bytes: Bytes }[]> {
  const sharing = sharingOf(core, charter);
  return Promise.all(
    charter.providers.map((id, i) =>
      encodeRoot(keys, charter, id, shares[i] ?? sharing.rebuild(shares, i)),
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
  const byCharter = new Map<string, { charter: Charter; alike: Root[] }>();
  for (const root of roots) {
    const create = () => ({ charter: charterOf(root), alike: [] });
    getOrAdd(byCharter, charterText(root), create).alike.push(root);
  }
  return [...byCharter.values()]
    .map(({ charter, alike }) => ({ charter, shares: sharesIn(alike) }))
    .filter(({ charter, shares }) => shares.filter(Boolean).length >= charter.k)
    .sort((a, b) => byGeneration(a.charter, b.charter))
    .at(-1);
}

function sharingOf(core: Core, { k, providers }: Charter): KeySharing {
  return new KeySharing(core, k, providers.length);
}
