import { type ReactNode, useSyncExternalStore } from 'react';
import { Notice } from '../../../app/parts/notice.tsx';
import { useTransfers } from '../../../app/transfers/transfers.ts';

export function TransferWarning(): ReactNode {
  const transfers = useTransfers();
  if (!useSyncExternalStore(transfers.summary.subscribe, () => transfers.isBusy)) return null;
  return (
    <Notice tone="warn" title="A transfer is running">
      <p>
        It shares the processor and the link with a test, so the figures will be off until it ends.
      </p>
    </Notice>
  );
}
