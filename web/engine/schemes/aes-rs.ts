import { discard } from '../util/index.ts';
import { encryptThenCode } from './parts/encrypt-then-code.ts';
import type { Scheme } from './scheme.ts';

export const aesRs: Scheme<'aes-rs'> = {
  id: 'aes-rs',
  code: 1,
  title: 'AES with Reed-Solomon',
  summary: 'Encrypts with AES-256-GCM, then adds parity. The key stays in the vault.',
  family: 'encryption',
  leastK: 1,
  keyHolder: 'catalog',

  ...encryptThenCode('aes-gcm', async (_core, { key: rawKey, associatedData }) => {
    const { subtle } = crypto;
    const key = await subtle.importKey('raw', rawKey, 'AES-GCM', false, ['encrypt', 'decrypt']);
    const gcm = { name: 'AES-GCM', additionalData: associatedData };
    return {
      async seal(iv, plain, sealed) {
        const result = new Uint8Array(await subtle.encrypt({ ...gcm, iv }, key, plain));
        sealed.set(result);
        discard(result);
      },
      open: (iv, sealed) =>
        subtle.decrypt({ ...gcm, iv }, key, sealed).then(
          (plain) => new Uint8Array(plain),
          () => undefined,
        ),
    };
  }),
};
