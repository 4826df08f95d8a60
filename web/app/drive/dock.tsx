import './drive.css';
import { type ReactNode, Suspense } from 'react';
import { CrashGuard } from '../parts/crash-guard.tsx';
import { useStore } from '../state/store.ts';
import { TransferPanel } from '../transfers/transfer-panel.tsx';
import type { Drive } from './vault-watch.ts';
import { ToastLine } from './toast-line.tsx';

/** What stays in sight on every page of an open vault. */
export function Dock({ drive }: { drive: Drive }): ReactNode {
  const dialogs = useStore(drive.overlays.dialogs);
  return (
    <>
      <ToastLine store={drive.overlays.toast} />
      <TransferPanel transfers={drive.transfers} />
      {dialogs.map(({ id, content }) => (
        <CrashGuard key={id}>
          <Suspense>{content}</Suspense>
        </CrashGuard>
      ))}
    </>
  );
}
