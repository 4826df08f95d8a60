import { type ReactNode, useState } from 'react';
import { count, pieceCount } from '../../engine/index.ts';
import { useVault, useVaultStatus } from '../drive/use-vault.ts';
import { useStore } from '../state/store.ts';
import { useMaintenance } from './maintenance.ts';
import { RecodeDialog } from './recode-dialog.tsx';

export function RecodeCard(): ReactNode {
  const { providers } = useVault().limits;
  const { coding } = useVaultStatus();
  const maintenance = useMaintenance();
  const isBusy = useStore(maintenance.task) !== undefined;
  const [isOpen, setOpen] = useState(false);
  const unfinished = isBusy ? undefined : maintenance.unfinishedRecode;
  return (
    <section className="card side-card" aria-label="Recode">
      <h2>Recode</h2>
      <p>
        New files go to {pieceCount(coding)} of your {count(providers, 'provider')}, and{' '}
        {coding.r || 'none'} may be lost. Recoding changes that for stored files too.
      </p>
      <div className="actions">
        <button type="button" className="button" disabled={isBusy} onClick={() => setOpen(true)}>
          {unfinished ? 'Go on recoding' : 'Recode stored files'}
        </button>
      </div>
      {isOpen && <RecodeDialog initial={unfinished} onClose={() => setOpen(false)} />}
    </section>
  );
}
