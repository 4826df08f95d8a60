import type { Core } from '../engine/core/core.ts';
import { createCoder } from '../engine/transfer/coder.ts';

const CHEAP_ARGON2 = { memoryKiB: 8, iterations: 1, parallelism: 1 };

/** A coding worker on this thread, whose Argon2 costs next to nothing. */
export function quickWorker(core: Core) {
  const coder = createCoder(Promise.resolve(core));
  const stretch = (passphrase, salt) => coder.stretch(passphrase, salt, CHEAP_ARGON2);
  return { coder: { ...coder, stretch }, stop() {} };
}
