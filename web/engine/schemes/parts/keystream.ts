import type { Bytes } from '../../util/index.ts';

/** Each key encrypts one plaintext, so the counter can start at zero. */
const CTR = { name: 'AES-CTR', counter: new Uint8Array(16), length: 64 };

/** AES-256 in counter mode, where encrypting and decrypting are the same. */
export async function applyKeystream(rawKey: Bytes, bytes: Bytes): Promise<Bytes> {
  const key = await crypto.subtle.importKey('raw', rawKey, CTR.name, false, ['encrypt']);
  return new Uint8Array(await crypto.subtle.encrypt(CTR, key, bytes));
}
