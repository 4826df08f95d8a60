import { lazy, type ReactNode, Suspense, useSyncExternalStore } from 'react';
import { CrashGuard } from '../parts/crash-guard.tsx';
import { useStore } from '../state/store.ts';
import { sharedFiles } from './shared-files.ts';
import { isOver, type TransferView } from './transfer.ts';
import { useTransfers } from './transfers.ts';
import { useUploads } from './uploads.ts';

const UnfinishedList = lazy(async () => ({
  default: (await import('./unfinished-list.tsx')).UnfinishedList,
}));
const SharedNotice = lazy(async () => ({
  default: (await import('./shared-notice.tsx')).SharedNotice,
}));

/** What is not stored, and that the transfer panel does not show. */
export function UnfinishedCard({ folder }: { folder: string }): ReactNode {
  const transfers = useTransfers();
  const { own, others } = useStore(useUploads().records.unfinished);
  const shared = useStore(sharedFiles);
  // Joined into one string, which changes only when they do.
  const inPanel = useSyncExternalStore(transfers.summary.subscribe, () =>
    transfers.list
      .get()
      .map(({ transfer }) => transfer.view.get())
      .flatMap((view) => (standsForRecord(view) ? view.uploadId : []))
      .join(),
  );
  const shown = own.filter(({ id }) => !inPanel.includes(id));
  return (
    <CrashGuard>
      <Suspense>
        {shared && <SharedNotice files={shared} folder={folder} />}
        {shown.length + others.length > 0 && <UnfinishedList own={shown} others={others} />}
      </Suspense>
    </CrashGuard>
  );
}

function standsForRecord({ phase, missing }: TransferView): boolean {
  return !isOver(phase) || phase === 'failed' || (phase === 'done' && missing === 0);
}
