import { aesRs } from './aes-rs.ts';
import type { Scheme } from './scheme.ts';

/** Krawczyk's "secret sharing made short". */
export const ssms: Scheme<'ssms'> = {
  ...aesRs,
  id: 'ssms',
  code: 3,
  title: 'Secret sharing made short',
  summary: 'Encrypts with AES-256-GCM and adds parity. The key is shared out with the data.',
  leastK: 2,
  keyHolder: 'packs',

  describe: (layout) => ({
    ...aesRs.describe(layout),
    readers: `Any ${layout.k} providers together, even without the passphrase.`,
    safeFrom: layout.k - 1,
  }),
};
