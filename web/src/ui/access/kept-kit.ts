import type { Platform, Vault } from '../../engine/index.ts';
import { KitSeal } from '../../engine/vault/kit-seal.ts';
import { forget, type Lifetime, remember } from '../state/remembered.ts';

/** The browser's copy of an open vault's recovery kit. With a passphrase it is only ever sealed. */
export class KeptKit {
  readonly #platform: Platform;
  readonly #vault: Vault;
  readonly #lifetime: Lifetime | undefined;
  #seal: KitSeal | undefined;

  /** Without a lifetime nothing is kept, as in try-out mode. */
  constructor(platform: Platform, vault: Vault, lifetime: Lifetime | undefined, seal?: KitSeal) {
    this.#platform = platform;
    this.#vault = vault;
    this.#lifetime = lifetime;
    this.#seal = seal;
  }

  /** Stores the kit as it is now. Call it when the providers or the passphrase have changed. */
  async renew(newPassphrase?: string): Promise<void> {
    if (!this.#lifetime) return;
    if (newPassphrase !== undefined) {
      this.#seal = await KitSeal.create(this.#platform, newPassphrase);
    }
    const kit = this.#vault.recoveryKit();
    const text = this.#vault.keyless ? kit : await this.#seal?.seal(kit);
    // Another device gave the vault a passphrase, which this one has not been told.
    if (text === undefined) forget('kit');
    else remember('kit', text, this.#lifetime);
  }
}
