import { createContext } from 'react';
import type { Coding, UploadOptions, Vault } from '../../engine/index.ts';
import type { Picked } from '../../platform/picked-files.ts';
import { clashSettler } from '../organise/clashes.tsx';
import { useProvided } from '../state/context.ts';
import type { Overlays } from '../state/overlays.ts';
import { Store } from '../state/store.ts';
import type { Transfers } from './transfers.ts';
import { UploadTransfer } from './upload-transfer.ts';

/** Starts uploads, each in the coding that the user has chosen for it. */
export class Uploads {
  /** Replaces the vault's coding for one upload. */
  readonly nextCoding = new Store<(Coding & Pick<UploadOptions, 'chunking'>) | undefined>(
    undefined,
  );
  readonly #vault: Vault;
  readonly #transfers: Transfers;
  readonly #overlays: Overlays;

  constructor(vault: Vault, transfers: Transfers, overlays: Overlays) {
    this.#vault = vault;
    this.#transfers = transfers;
    this.#overlays = overlays;
  }

  /** `resumed` is the coding of the unfinished upload that this one continues. */
  start(picked: Picked[], folder: string, resumed?: Coding): void {
    const vault = this.#vault;
    const coding = resumed ?? this.nextCoding.get() ?? vault.coding;
    if (!resumed) this.nextCoding.set(undefined);
    const settle = clashSettler(vault, this.#overlays, resumed !== undefined);
    this.#transfers.start(() => new UploadTransfer(vault, { picked, folder, coding, settle }));
  }

  /** For all new files, on every device. */
  async setCoding(coding: Coding): Promise<void> {
    await this.#vault.setCoding(coding);
    this.nextCoding.set(undefined);
  }
}

export const UploadsContext = createContext<Uploads | undefined>(undefined);
export const useUploads = (): Uploads => useProvided(UploadsContext);
