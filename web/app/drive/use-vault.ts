import { useCallback } from 'react';
import type { Entry, Survival, Totals, Vault } from '../../engine/index.ts';
import type { Store } from '../state/store.ts';
import { type Current, useCurrent } from '../state/use-current.ts';

export type { Totals };

/** The vault's survival figure, kept up to date as the drive's state changes. */
export function useSurvival({
  vault,
  state,
}: {
  vault: Vault;
  state: Pick<Store<unknown>, 'subscribe'>;
}): Current<Survival> {
  return useCurrent(
    useCallback(() => vault.survival(), [vault]),
    state,
  );
}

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
