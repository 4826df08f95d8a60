import { primitives } from '../util/index.ts';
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

  ...encryptThenCode('aes-gcm', (_core, key) => primitives.aesGcm(key)),
};
