import {
  at,
  type Bytes,
  concatBytes,
  deriveBytes,
  equalBytes,
  fromHex,
  randomBytes,
  sha256,
  utf8,
} from '../util/index.ts';
import { CHAIN_KEY_BYTES, type Root, stretchingText, type VaultConfig } from './root.ts';

// A version 2 root holds every provider's share of its generation, each masked under that
// provider's chain key. That key is hashed whenever k or the passphrase changes. So any root of a
// provider unmasks its share of a later generation, and of an earlier one only if both are the same.

/** These bound what a root with a false generation can ask for. */
const MAX_GENERATIONS_APART = 4096;
const MAX_STEPS = 64;
const STEP = utf8('strew chain step');

/** One provider's part of one generation. */
export interface HeldShare {
  config: VaultConfig;
  provider: string;
  share: Bytes;
}

export function heldIn(root: Root): HeldShare {
  return { config: root, provider: root.provider, share: fromHex(root.share) };
}

/** `earlier` gives a provider's part of the generation before. One without it starts a new chain. */
export async function makeTable(
  config: Omit<VaultConfig, 'table'>,
  shares: readonly Bytes[],
  earlier: (provider: string) => HeldShare | undefined,
): Promise<string> {
  const entries = config.providers.map(async (provider, i) => {
    const before = earlier(provider);
    let key = before ? await chainKeyOf(before) : randomBytes(CHAIN_KEY_BYTES);
    if (before && protectionOf(before.config) !== protectionOf(config)) key = await stepped(key);
    const share = at(shares, i);
    return concatBytes(await maskKey(key, share), await maskShare(share, key, config.nonce));
  });
  return btoa(String.fromCharCode(...concatBytes(...(await Promise.all(entries)))));
}

/** Whether this is the share that the table holds. It takes no key. Version 1 has no such check. */
export async function fitsTable(held: HeldShare): Promise<boolean> {
  if (held.config.table === null) return true;
  const share = await unmask(held.config, held.provider, await chainKeyOf(held));
  return equalBytes(share, held.share);
}

/** The same provider's share of a later generation. Undefined if its chain does not lead there. */
export async function laterShare(held: HeldShare, config: VaultConfig): Promise<Bytes | undefined> {
  const apart = config.generation - held.config.generation;
  if (apart < 1 || apart > MAX_GENERATIONS_APART) return undefined;
  return shareAlongChain(held, config, Math.min(apart, MAX_STEPS));
}

/** The same of an earlier generation. */
export async function earlierShare(
  held: HeldShare,
  config: VaultConfig,
): Promise<Bytes | undefined> {
  return config.generation < held.config.generation ? shareAlongChain(held, config, 0) : undefined;
}

async function shareAlongChain(
  held: HeldShare,
  config: VaultConfig,
  mostSteps: number,
): Promise<Bytes | undefined> {
  const { provider } = held;
  if (config.table === null || !config.providers.includes(provider)) return undefined;
  let key = await chainKeyOf(held);
  for (let steps = 0; steps <= mostSteps; steps++) {
    const share = await unmask(config, provider, key);
    if (await fitsTable({ config, provider, share })) return share;
    key = await stepped(key);
  }
  return undefined;
}

function protectionOf({ k, passphrase }: Pick<VaultConfig, 'k' | 'passphrase'>): string {
  return `${k} ${stretchingText(passphrase)}`;
}

function stepped(key: Bytes): Promise<Bytes> {
  return sha256(concatBytes(STEP, key));
}

function chainKeyOf({ config, provider, share }: HeldShare): Promise<Bytes> {
  const masked =
    config.table === null
      ? new Uint8Array(CHAIN_KEY_BYTES)
      : entryOf(config, provider).subarray(0, CHAIN_KEY_BYTES);
  return maskKey(masked, share);
}

function unmask(config: VaultConfig, provider: string, key: Bytes): Promise<Bytes> {
  return maskShare(entryOf(config, provider).subarray(CHAIN_KEY_BYTES), key, config.nonce);
}

function entryOf({ table, providers }: VaultConfig, provider: string): Bytes {
  const all = atob(table ?? '');
  const length = all.length / providers.length;
  const start = providers.indexOf(provider) * length;
  return Uint8Array.from(all.slice(start, start + length), (it) => it.charCodeAt(0));
}

async function maskKey(key: Bytes, share: Bytes): Promise<Bytes> {
  return xor(key, await deriveBytes(share, 'strew chain key', key.length));
}

async function maskShare(share: Bytes, key: Bytes, nonce: string): Promise<Bytes> {
  return xor(share, await deriveBytes(key, `strew share ${nonce}`, share.length));
}

function xor(bytes: Bytes, mask: Bytes): Bytes {
  return bytes.map((byte, i) => byte ^ (mask[i] as number));
}
