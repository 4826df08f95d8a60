import { encryptThenCode, TAG_BYTES } from './parts/encrypt-then-code.ts';
import type { Scheme } from './scheme.ts';

export const chachaRs: Scheme<'chacha-rs'> = {
  id: 'chacha-rs',
  code: 2,
  title: 'ChaCha20 with Reed-Solomon',
  summary: 'Encrypts with ChaCha20-Poly1305, which needs no AES hardware, then adds parity.',
  family: 'encryption',
  leastK: 1,
  keyHolder: 'catalog',

  ...encryptThenCode('chacha20-poly1305', async (core, key) => ({
    async seal(nonce, associatedData, plain, sealed) {
      core.chachaSeal(key, nonce, associatedData, plain, sealed);
    },
    async open(nonce, associatedData, sealed) {
      const plain = new Uint8Array(sealed.length - TAG_BYTES);
      return core.chachaOpen(key, nonce, associatedData, sealed, plain) ? plain : undefined;
    },
  })),
};
