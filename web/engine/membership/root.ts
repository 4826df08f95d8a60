import * as v from 'valibot';
import type { Argon2Parameters } from '../core/index.ts';
import { newerFormat, StrewError } from '../errors.ts';
import {
  checkFields,
  hashOf,
  hex,
  integer,
  type ObjectName,
  PROVIDER_ID_BYTES,
  parseJson,
  VAULT_ID_BYTES,
} from '../format/index.ts';
import { comparableAddress, type ProviderConfig } from '../providers/index.ts';
import { MAX_PIECES } from '../schemes/index.ts';
import { at, type Bytes, fromHex, getOrAdd, KIB, toHex, utf8 } from '../util/index.ts';
import { isSigned, sign, type VaultKeys } from './keys.ts';

const ROOT_VERSION = 2;
export const CHAIN_KEY_BYTES = 32;
export const SALT_BYTES = 16;
export const NONCE_BYTES = 8;
const TAG_BYTES = 8;
export const MAX_RETIRED = 255;
/** The secret is a key and a checksum; a passphrase adds a nonce and a tag. */
const SHARE_BYTES = { keyless: 48, passphrase: 76 };

export interface Stretching extends Argon2Parameters {
  salt: string;
}

export interface Member {
  id: string;
  /** From `addressTag`. */
  address: string;
}

/** The fields that all roots of one generation have in common. */
export interface VaultConfig {
  vault: string;
  generation: number;
  /** Random, so that two sharings which got one generation at the same time never mix. */
  nonce: string;
  k: number;
  r: number;
  /** Provider ids. The one at position i holds the key share at the point i + 1. */
  providers: string[];
  /** For each provider, the tag of its address. It is how one that lost its root is recognised. */
  addresses: string[];
  /** Former providers. One that returns gets its id back, and with it the history of its packs. */
  retired: Member[];
  /** Null in a keyless vault. */
  passphrase: Stretching | null;
  /** Made by try-out mode, unasked. Until it holds something, creating a vault takes it over. */
  provisional: boolean;
  /** Every provider's share, masked (share-table.ts). Null in version 1, which has none. */
  table: string | null;
  /** The text of the fields that a later release has added. */
  unknown: string;
}

export interface Root extends VaultConfig {
  provider: string;
  share: string;
  mac: string;
}

/** Bounded, because it is read before anything can vouch for it. */
export const stretchingSchema = v.object({
  salt: hex(SALT_BYTES),
  memoryKiB: integer(8 * KIB, 512 * KIB),
  iterations: integer(1, 10),
  parallelism: integer(1, 16),
});

const rootSchema: v.GenericSchema<unknown, Omit<Root, 'table' | 'unknown'>> = v.pipe(
  v.object({
    version: v.picklist([1, ROOT_VERSION]),
    vault: hex(VAULT_ID_BYTES),
    generation: integer(1),
    nonce: hex(NONCE_BYTES),
    k: integer(1, MAX_PIECES),
    r: integer(0, MAX_PIECES),
    providers: v.pipe(v.array(hex(PROVIDER_ID_BYTES)), v.maxLength(MAX_PIECES)),
    addresses: v.array(hex(TAG_BYTES)),
    retired: v.pipe(
      v.array(v.object({ id: hex(PROVIDER_ID_BYTES), address: hex(TAG_BYTES) })),
      v.maxLength(MAX_RETIRED),
    ),
    passphrase: v.nullable(stretchingSchema),
    provisional: v.boolean(),
    provider: hex(PROVIDER_ID_BYTES),
    share: v.union([hex(SHARE_BYTES.keyless), hex(SHARE_BYTES.passphrase)]),
    mac: hex(32),
  }),
  v.check(
    ({ k, r, providers, addresses, provider, passphrase, share }) =>
      k + r <= providers.length &&
      addresses.length === providers.length &&
      providers.includes(provider) &&
      share.length === 2 * (passphrase ? SHARE_BYTES.passphrase : SHARE_BYTES.keyless),
  ),
);

const tableSchema = v.object({ table: v.pipe(v.string(), v.base64()) });

/** The same bytes every time, so that a root which is made again repairs its damaged copy. */
export async function encodeRoot(
  keys: VaultKeys,
  config: VaultConfig,
  provider: string,
  share: Bytes,
): Promise<{ name: ObjectName; bytes: Bytes }> {
  const unsigned = { ...config, provider, share: toHex(share) };
  const mac = toHex(await sign(keys.root, signedBytes(unsigned)));
  const bytes = utf8(`${jsonHead(config)}${jsonTail({ ...unsigned, mac })}\n`);
  return { name: `roots/${await hashOf(bytes)}`, bytes };
}

export function decodeRoot(bytes: Bytes): Root {
  const json = parseJson(bytes);
  if (v.is(v.object({ version: integer(ROOT_VERSION + 1) }), json)) {
    throw newerFormat('The vault', json.version);
  }
  const root = { ...checkFields(rootSchema, json), table: null, unknown: '' };
  if (v.is(v.object({ version: v.literal(1) }), json)) return root;
  const { table } = checkFields(tableSchema, json);
  if (atob(table).length !== root.providers.length * (CHAIN_KEY_BYTES + root.share.length / 2)) {
    throw new StrewError('damaged', 'its table is not valid');
  }
  const text = new TextDecoder().decode(bytes).trimEnd();
  const [head, tail] = [jsonHead({ ...root, table }), jsonTail(root)];
  if (!text.startsWith(head) || !text.endsWith(tail)) {
    throw new StrewError('damaged', 'its fields are out of order');
  }
  return { ...root, table, unknown: text.slice(head.length, -tail.length) };
}

export function isAuthentic(keys: VaultKeys, root: Root): Promise<boolean> {
  return isSigned(keys.root, fromHex(root.mac), signedBytes(root));
}

/** The vault config alone, with its fields in the order that roots are written in. */
export function vaultConfigOf(root: VaultConfig): VaultConfig {
  const { vault, generation, nonce, k, r, providers, addresses, passphrase: p, provisional } = root;
  const { table, unknown } = root;
  const retired = root.retired.map(({ id, address }) => ({ id, address }));
  const passphrase = p && {
    salt: p.salt,
    memoryKiB: p.memoryKiB,
    iterations: p.iterations,
    parallelism: p.parallelism,
  };
  return {
    vault,
    generation,
    nonce,
    k,
    r,
    providers,
    addresses,
    retired,
    passphrase,
    provisional,
    table,
    unknown,
  };
}

const texts = new WeakMap<VaultConfig, string>();

/** Equal for two roots exactly when their vault configs are. */
export function configText(config: VaultConfig): string {
  return getOrAdd(texts, config, () => textOf(config));
}

function textOf(config: VaultConfig): string {
  if (config.table !== null) return jsonHead(config);
  const { vault, generation, nonce, k, r, providers, addresses, passphrase: p } = config;
  return [
    ...[1, vault, generation, nonce, k, r, providers.join(), addresses.join()],
    config.retired.flatMap(({ id, address }) => [id, address]).join(),
    stretchingText(p),
    config.provisional,
  ].join(' ');
}

export function stretchingText(it: Stretching | null): string {
  return it ? [it.salt, it.memoryKiB, it.iterations, it.parallelism].join() : 'keyless';
}

/** Oldest first; 0 for the roots of one vault config. */
export function byGeneration(a: VaultConfig, b: VaultConfig): number {
  const compare = (x: string, y: string): number => Number(x > y) - Number(x < y);
  // A forged generation may copy the number and the nonce of a real one.
  return (
    a.generation - b.generation ||
    compare(a.nonce, b.nonce) ||
    compare(configText(a), configText(b))
  );
}

export function membersOf({ providers, addresses }: VaultConfig): Member[] {
  return providers.map((id, i) => ({ id, address: at(addresses, i) }));
}

/** Stands for an address in a root, where the other providers must not read it. */
export async function addressTag(keys: VaultKeys, config: ProviderConfig): Promise<string> {
  const mac = await sign(keys.root, utf8(`address ${comparableAddress(config)}`));
  return toHex(mac.subarray(0, TAG_BYTES));
}

function signedBytes(root: Omit<Root, 'mac'>): Bytes {
  if (root.table !== null) return utf8(jsonHead(root) + jsonShare(root));
  return utf8(`${configText(root)} ${root.provider} ${root.share}`);
}

/** A root's text, up to the fields in which the roots of one generation differ. */
function jsonHead(config: VaultConfig): string {
  const { table, unknown, ...common } = vaultConfigOf(config);
  const fields =
    table === null ? { version: 1, ...common } : { version: ROOT_VERSION, ...common, table };
  return JSON.stringify(fields).slice(0, -1) + unknown;
}

function jsonShare({ provider, share }: Pick<Root, 'provider' | 'share'>): string {
  return `,"provider":"${provider}","share":"${share}"`;
}

function jsonTail(root: Pick<Root, 'provider' | 'share' | 'mac'>): string {
  return `${jsonShare(root)},"mac":"${root.mac}"}`;
}

/** The providers beyond the k + r that a vault needs, once it has been changed. */
export function spareProviderIds({ generation, providers, k, r }: VaultConfig): string[] {
  return generation > 1 ? providers.slice(k + r) : [];
}
