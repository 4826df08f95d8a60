import { VAULT_ID_BYTES } from '../format/index.ts';
import { type Bytes, concatBytes, deriveBytes, randomBytes, toHex, utf8 } from '../util/index.ts';

export const VAULT_KEY_BYTES = 32;
const NONCE_BYTES = 12;
const GCM = { name: 'AES-GCM', length: 256 };
const HMAC = { name: 'HMAC', hash: 'SHA-256', length: 256 };

/** Everything that comes from the vault key. */
export interface VaultKeys {
  id: string;
  /** Authenticates roots. */
  root: CryptoKey;
  /** Seals catalog records. */
  record: CryptoKey;
  /** Seals the values of this device's cache. */
  cache: CryptoKey;
  /** Names the versions that this device's cache remembers. */
  seen: CryptoKey;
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
    record: await subtle.deriveKey(hkdf('record'), base, GCM, false, ['encrypt', 'decrypt']),
    cache: await subtle.deriveKey(hkdf('cache'), base, GCM, false, ['encrypt', 'decrypt']),
    seen: await subtle.deriveKey(hkdf('seen versions'), base, HMAC, false, ['sign']),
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
export async function seal(key: CryptoKey, additionalData: Bytes, plain: Bytes): Promise<Bytes> {
  const iv = randomBytes(NONCE_BYTES);
  const sealed = await crypto.subtle.encrypt({ name: GCM.name, iv, additionalData }, key, plain);
  return concatBytes(iv, new Uint8Array(sealed));
}

/** Undefined when the bytes were not sealed with this key and data. */
export function unseal(
  key: CryptoKey,
  additionalData: Bytes,
  sealed: Bytes,
): Promise<Bytes | undefined> {
  const iv = sealed.subarray(0, NONCE_BYTES);
  return crypto.subtle
    .decrypt({ name: GCM.name, iv, additionalData }, key, sealed.subarray(NONCE_BYTES))
    .then(
      (plain) => new Uint8Array(plain),
      () => undefined,
    );
}

export async function sign(key: CryptoKey, bytes: Bytes): Promise<Bytes> {
  return new Uint8Array(await crypto.subtle.sign(HMAC.name, key, bytes));
}

export function isSigned(key: CryptoKey, signature: Bytes, bytes: Bytes): Promise<boolean> {
  return crypto.subtle.verify(HMAC.name, key, signature, bytes);
}
