import { createContext } from 'react';
import { type Entry, READ_MODES, type ReadMode, type Vault } from '../../engine/index.ts';
import { useProvided } from '../state/context.ts';
import { recall, remember } from '../state/remembered.ts';
import { Store } from '../state/store.ts';
import { DownloadTransfer } from './download-transfer.ts';
import type { Transfers } from './transfers.ts';
import { type Tree, VaultDownload } from './vault-download.ts';

/** Starts downloads from the vault, in the read mode that this device remembers. */
export class Downloads {
  readonly readMode = new Store<ReadMode>(
    READ_MODES.find((mode) => mode === recall('read-mode')) ?? 'hedged',
  );
  readonly #vault: Vault;
  readonly #transfers: Transfers;

  constructor(vault: Vault, transfers: Transfers) {
    this.#vault = vault;
    this.#transfers = transfers;
  }

  /** One file as it is, and anything else as a ZIP. */
  start(entries: readonly Entry[], tree: Tree = this.#vault): void {
    this.#transfers.start(
      () =>
        new DownloadTransfer(new VaultDownload(this.#vault, tree, entries, this.readMode.get())),
    );
  }

  setReadMode(mode: ReadMode): void {
    remember('read-mode', mode, 'device');
    this.readMode.set(mode);
  }
}

export const DownloadsContext = createContext<Downloads | undefined>(undefined);
export const useDownloads = (): Downloads => useProvided(DownloadsContext);
