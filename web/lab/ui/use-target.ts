import { use, useMemo } from 'react';
import { VaultContext, VaultWatchContext } from '../../app/drive/use-vault.ts';
import { useLocalNodes } from '../../app/providers/local-nodes.ts';
import { TransfersContext } from '../../app/transfers/transfers.ts';
import {
  addressOf,
  isLoopback,
  parseProvidersFile,
  providerTypeOf,
} from '../../engine/providers/index.ts';
import type { LabPlace } from '../run/place.ts';

/** The open vault's providers, as the target of a run. */
export interface Target {
  vaultId: string;
  place(): LabPlace;
  /** Whether the user's own transfers are taking the processor and the link too. */
  isBusy(): boolean;
  /** Aborts when the vault is closed. */
  closing: AbortSignal;
}

/** Undefined while no vault is open, or if it has a provider that a page cannot reach by itself. */
export function useTarget(): Target | undefined {
  const vault = use(VaultContext);
  const closing = use(VaultWatchContext)?.closing;
  const transfers = use(TransfersContext);
  const shapeLink = useLocalNodes()?.shapeLink;
  return useMemo(() => {
    if (!vault || !closing || !transfers) return undefined;
    if (vault.providerConfigs.some((it) => !providerTypeOf(it).open)) return undefined;
    const place = (): LabPlace => ({
      vaultId: vault.id,
      isLocal: vault.providerConfigs.every((it) => isLoopback(addressOf(it))),
      providers: parseProvidersFile(vault.recoveryKit()).providers,
      limits: vault.limits,
      layout: { k: vault.k, r: vault.r },
      shapeLink,
    });
    return { vaultId: vault.id, place, isBusy: () => transfers.isBusy, closing };
  }, [vault, closing, transfers, shapeLink]);
}
