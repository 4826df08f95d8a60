import { VAULT_ID_BYTES } from '../format/index.ts';
import {
  type Bytes,
  type Cipher,
  deriveBytes,
  gcmWith,
  type Mac,
  primitives,
  randomBytes,
  toHex,
  utf8,
} from '../util/index.ts';

export const VAULT_KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const GCM = { name: 'AES-GCM', length: 256 };
const HMAC = { name: 'HMAC', hash: 'SHA-256', length: 256 };

/** Only a `CryptoKey` can be sent to another tab. */
type SealingKey = Cipher | CryptoKey;

/** Everything that comes from the vault key. */
export interface VaultKeys {
  id: string;
  /** Authenticates roots. */
  root: CryptoKey;
  /** Seals catalog records. */
  record: Cipher;
  /** Seals the values of this device's cache. */
  cache: Cipher;
  /** Names the versions that this device's cache remembers. */
  seen: Mac;
  /** The secret of the vault's default zone. */
  zone: Bytes;
  /** Seals Lamassu's metadata blocks. */
  outer: Bytes;
  /** Keys the chunker and the fingerprints, outside a zone. */
  chunks: Bytes;
  /** Seals the names in the page's address. */
  address: Bytes;
}

export async function deriveKeys(vaultKey: Bytes): Promise<VaultKeys> {
  const { subtle } = crypto;
  const base = await subtle.importKey('raw', vaultKey, 'HKDF', false, ['deriveBits', 'deriveKey']);
  const hkdf = (purpose: string): HkdfParams => ({
    name: 'HKDF',
    hash: 'SHA-256',
    salt: new Uint8Array(0),
    info: utf8(`strew ${purpose}`),
  });
  return {
    id: toHex(new Uint8Array(await subtle.deriveBits(hkdf('vault id'), base, 8 * VAULT_ID_BYTES))),
    root: await subtle.deriveKey(hkdf('root'), base, HMAC, false, ['sign', 'verify']),
    record: await primitives.aesGcm(await deriveBytes(vaultKey, 'strew record')),
    cache: await primitives.aesGcm(await deriveBytes(vaultKey, 'strew cache')),
    seen: await primitives.hmacSha256(await deriveBytes(vaultKey, 'strew seen versions')),
    zone: await deriveBytes(vaultKey, 'strew default zone'),
    outer: await deriveBytes(vaultKey, 'strew outer'),
    chunks: await deriveBytes(vaultKey, 'strew chunks'),
    address: await deriveBytes(vaultKey, 'strew address'),
  };
}

export function importSealingKey(key: Bytes): Promise<CryptoKey> {
  return crypto.subtle.importKey('raw', key, GCM, false, ['encrypt', 'decrypt']);
}

/** A random nonce, then the AES-GCM ciphertext with its tag. */
export async function seal(key: SealingKey, associated: Bytes, plain: Bytes): Promise<Bytes> {
  const nonce = randomBytes(NONCE_BYTES);
  const sealed = new Uint8Array(NONCE_BYTES + plain.length + TAG_BYTES);
  sealed.set(nonce);
  await cipherOf(key).seal(nonce, associated, plain, sealed.subarray(NONCE_BYTES));
  return sealed;
}

/** Undefined when the bytes were not sealed with this key and data. */
export function unseal(
  key: SealingKey,
  associated: Bytes,
  sealed: Bytes,
): Promise<Bytes | undefined> {
  const nonce = sealed.subarray(0, NONCE_BYTES);
  return cipherOf(key).open(nonce, associated, sealed.subarray(NONCE_BYTES));
}

function cipherOf(key: SealingKey): Cipher {
  return 'seal' in key ? key : gcmWith(key);
}

export async function sign(key: CryptoKey, bytes: Bytes): Promise<Bytes> {
  return new Uint8Array(await crypto.subtle.sign(HMAC.name, key, bytes));
}

export function isSigned(key: CryptoKey, signature: Bytes, bytes: Bytes): Promise<boolean> {
  return crypto.subtle.verify(HMAC.name, key, signature, bytes);
}
