import { createContext, useCallback } from 'react';
import type { Survival, Usage, Vault } from '../../engine/index.ts';
import { useProvided } from '../state/context.ts';
import { useStore } from '../state/store.ts';
import { type Current, useCurrent } from '../state/use-current.ts';
import type { VaultStatus, VaultWatch } from './vault-watch.ts';

export const VaultContext = createContext<Vault | undefined>(undefined);
export const useVault = (): Vault => useProvided(VaultContext);

export const VaultWatchContext = createContext<VaultWatch | undefined>(undefined);
export const useVaultWatch = (): VaultWatch => useProvided(VaultWatchContext);

/** Draws the component again after every change to the vault. */
export function useVaultStatus(): VaultStatus {
  return useStore(useVaultWatch().status);
}

/** Runs `load` now, and again after every change to the vault. Wrap it in `useCallback`. */
export function useFromVault<Value>(load: (signal: AbortSignal) => Promise<Value>): Current<Value> {
  return useCurrent(load, useVaultWatch().status);
}

export function useSurvival(): Current<Survival> {
  const vault = useVault();
  return useFromVault(useCallback(() => vault.survival(), [vault]));
}

export function useUsage(): Current<Usage> {
  const vault = useVault();
  return useFromVault(useCallback((signal) => vault.usage({ signal }), [vault]));
}
