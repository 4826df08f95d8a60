import { createCipheriv, createDecipheriv, createHash, createHmac } from 'node:crypto';
import { discard, type Primitives } from '../../web/engine/util/index.ts';

const GCM = 'aes-256-gcm';
const TAG = { authTagLength: 16 };

/** Node's WebCrypto copies each input and sends it to another thread. These block instead. */
export const NODE_PRIMITIVES: Primitives = {
  sha256: async (bytes) => createHash('sha256').update(bytes).digest(),
  hmacSha256: async (key) => async (bytes) => createHmac('sha256', key).update(bytes).digest(),
  aesGcm: async (key) => ({
    async seal(nonce, associatedData, plain, sealed) {
      const cipher = createCipheriv(GCM, key, nonce, TAG).setAAD(associatedData);
      const encrypted = cipher.update(plain);
      cipher.final();
      sealed.set(encrypted);
      sealed.set(cipher.getAuthTag(), plain.length);
      discard(encrypted);
    },
    async open(nonce, associatedData, sealed) {
      try {
        const cipher = createDecipheriv(GCM, key, nonce, TAG).setAAD(associatedData);
        const plain = cipher.update(sealed.subarray(0, -TAG.authTagLength));
        cipher.setAuthTag(sealed.subarray(-TAG.authTagLength)).final();
        // A Buffer's `slice` would not copy.
        return new Uint8Array(plain.buffer, plain.byteOffset, plain.length);
      } catch {
        return undefined;
      }
    },
  }),
};
