import { type ReactNode, useCallback, useSyncExternalStore } from 'react';
import { Notice } from '../../../app/parts/notice.tsx';
import { useStore } from '../../../app/state/store.ts';
import { useTransfers } from '../../../app/transfers/transfers.ts';

export function TransferWarning(): ReactNode {
  const transfers = useTransfers();
  const list = useStore(transfers.list);
  const subscribe = useCallback(
    (listener: () => void) => {
      const stops = list.map(({ transfer }) => transfer.view.subscribe(listener));
      return () => {
        for (const stop of stops) stop();
      };
    },
    [list],
  );
  if (!useSyncExternalStore(subscribe, () => transfers.isBusy)) return null;
  return (
    <Notice tone="warn" title="A transfer is running">
      <p>
        It shares the processor and the link with a test, so the figures will be off until it ends.
      </p>
    </Notice>
  );
}
