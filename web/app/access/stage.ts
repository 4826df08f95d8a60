import type { OpenedVault } from './opened-vault.ts';

export interface Locked {
  name: 'passphrase';
  refusal?: string | undefined;
  /** What has become of the passphrase since this browser stored its kit. */
  news?:
    | undefined
    /** It cannot be known while the stored kit is sealed. */
    | 'unknown'
    /** The stored kit does not open with what was typed. */
    | 'maybe-changed'
    /** The stored kit is known to be sealed with an earlier passphrase. */
    | 'seal-outdated'
    /** The stored kit has opened, and the vault wants another passphrase. */
    | 'changed'
    | 'added';
  isChecking: boolean;
}

/** How far opening a vault has come. */
export type Stage =
  | { name: 'opening' }
  | { name: 'welcome'; isSecretRefused: boolean }
  | Locked
  | { name: 'failed'; error: unknown }
  /** Its recovery kit is still to be saved. `codingError` is why its scheme could not be set. */
  | { name: 'created'; opened: OpenedVault; codingError: unknown }
  | { name: 'open'; opened: OpenedVault };
