import './drive.css';
import { type ReactNode, Suspense } from 'react';
import { CrashGuard } from '../parts/crash-guard.tsx';
import { useOverlays } from '../state/overlays.ts';
import { useStore } from '../state/store.ts';
import { TransferPanel } from '../transfers/transfer-panel.tsx';
import { useTransfers } from '../transfers/transfers.ts';
import { ToastLine } from './toast-line.tsx';

/** What stays in sight on every page of an open vault. */
export function Dock(): ReactNode {
  const overlays = useOverlays();
  const transfers = useTransfers();
  const dialogs = useStore(overlays.dialogs);
  return (
    <>
      <ToastLine store={overlays.toast} />
      <TransferPanel transfers={transfers} />
      {dialogs.map(({ id, content }) => (
        <CrashGuard key={id}>
          <Suspense>{content}</Suspense>
        </CrashGuard>
      ))}
    </>
  );
}
