import { type Bytes, sha256 } from './bytes.ts';
import { discard } from './discard.ts';

/** An authenticated cipher, bound to one key. */
export interface Cipher {
  seal(nonce: Bytes, associated: Bytes, plain: Bytes, sealed: Bytes): Promise<void>;
  /** In a buffer of its own. Undefined when the tag does not match. */
  open(nonce: Bytes, associated: Bytes, sealed: Bytes): Promise<Bytes | undefined>;
}

export type Mac = (bytes: Bytes) => Promise<Bytes>;

/** What all of a file's bytes pass through. */
export interface Primitives {
  sha256(bytes: Bytes): Promise<Bytes>;
  hmacSha256(key: Bytes): Promise<Mac>;
  aesGcm(key: Bytes): Promise<Cipher>;
}

export const WEB_CRYPTO: Readonly<Primitives> = {
  sha256,
  async hmacSha256(rawKey) {
    const hmac = { name: 'HMAC', hash: 'SHA-256' };
    const key = await crypto.subtle.importKey('raw', rawKey, hmac, false, ['sign']);
    return async (bytes) => new Uint8Array(await crypto.subtle.sign(hmac.name, key, bytes));
  },
  aesGcm: async (key) =>
    gcmWith(await crypto.subtle.importKey('raw', key, 'AES-GCM', false, ['encrypt', 'decrypt'])),
};

export function gcmWith(key: CryptoKey): Cipher {
  const name = 'AES-GCM';
  return {
    async seal(iv, additionalData, plain, sealed) {
      const result = new Uint8Array(
        await crypto.subtle.encrypt({ name, iv, additionalData }, key, plain),
      );
      sealed.set(result);
      discard(result);
    },
    open: (iv, additionalData, sealed) =>
      crypto.subtle.decrypt({ name, iv, additionalData }, key, sealed).then(
        (plain) => new Uint8Array(plain),
        () => undefined,
      ),
  };
}

/** This thread's. Node replaces them with ones that copy less. */
export const primitives: Primitives = { ...WEB_CRYPTO };
