import { useCallback } from 'react';
import { type LastVerify, NO_ROOT } from '../../engine/index.ts';
import { useFromVault, useVault, useVaultStatus } from '../drive/use-vault.ts';
import { useLocalNodes } from '../providers/local-nodes.ts';
import { recallTryOutNodes } from '../providers/try-out-nodes.ts';
import type { Current } from '../state/use-current.ts';
import { withoutAddresses } from '../words.ts';
import { type Safety, safetyOf } from './safety.ts';

export interface CheckedSafety extends Safety {
  last: LastVerify | undefined;
}

/** `isDamaged` is for a caller that has a report. */
export function useSafety(isDamaged = false): Current<CheckedSafety> {
  const vault = useVault();
  const { providers, outdatedKit } = useVaultStatus();
  const kept = recallTryOutNodes(vault) ?? [];
  const isTryOut = useLocalNodes() !== undefined || providers.some((it) => kept.includes(it.label));
  const { value, error } = useFromVault(
    useCallback(() => Promise.all([vault.survival(), vault.lastVerify()]), [vault]),
  );
  if (!value) return { error };
  const [survival, last] = value;
  const away = providers.filter(({ fault }) => fault).map(({ label }) => withoutAddresses(label));
  const safety = safetyOf({
    survival,
    away,
    isOnlyEmptied: providers.every(({ fault }) => !fault || fault === NO_ROOT),
    isDamaged,
    last,
    isKitLacking: Boolean(outdatedKit?.lacks),
    isTryOut,
    now: Date.now(),
  });
  return { value: { ...safety, last } };
}
