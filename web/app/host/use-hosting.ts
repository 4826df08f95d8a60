import { use } from 'react';
import { VaultContext } from '../drive/use-vault.ts';
import { Store, useStore } from '../state/store.ts';
import type { Hosting } from './hosting.ts';

/** Set while this tab has the link of a "strew serve". */
export const hostOfPage = new Store<Hosting | undefined>(undefined);

/** The host of the open vault, if it has one. */
export function useHosting(): Hosting | undefined {
  const hosting = useStore(hostOfPage);
  const vault = use(VaultContext);
  return hosting?.serves(vault?.id) ? hosting : undefined;
}
