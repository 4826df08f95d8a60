import type { Entry, Totals, Vault } from '../../engine/index.ts';

export type { Totals };

/** Stands for one state of the vault: whatever was loaded through it is loaded again with the next. */
export class Survey {
  readonly #vault: Vault;

  constructor(vault: Vault) {
    this.#vault = vault;
  }

  totalsOf(entry: Entry): Promise<Totals> {
    return this.#vault.totals(entry);
  }

  totalsBelow(path: string): Promise<Totals> {
    return this.#vault.totals({ type: 'folder', path });
  }
}
