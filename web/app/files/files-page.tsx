import './files.css';
import { lazy, type ReactNode, Suspense } from 'react';
import { cleanPath, type Entry } from '../../engine/index.ts';
import type { Drive } from '../drive/vault-watch.ts';
import { DriveNotices } from '../drive/drive-notices.tsx';
import { useList } from '../list/use-list.ts';
import { CrashGuard } from '../parts/crash-guard.tsx';
import { useAddressPart } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { UnfinishedCard } from '../transfers/unfinished-card.tsx';
import { DropOverlay } from './drop-overlay.tsx';
import { FilesCard } from './files-card.tsx';
import { keyOfEntry } from './places.ts';
import { useListing, useOrder } from './use-listing.ts';
import { useSpotlight } from './use-spotlight.ts';

const DetailsPanel = lazy(async () => ({
  default: (await import('../details/details-panel.tsx')).DetailsPanel,
}));

const NO_ENTRIES: Entry[] = [];

export function FilesPage({ drive }: { drive: Drive }): ReactNode {
  const folder = folderIn(useAddressPart('folder'));
  const query = useStore(drive.query).trim();
  const showsDetails = useStore(drive.showsDetails);
  const [order, setOrder] = useOrder();
  const { listing, error } = useListing(drive, folder, query, order);
  const list = useList(listing?.entries ?? NO_ENTRIES, keyOfEntry, `${folder}\0${query}`);
  useSpotlight(drive, folder, list);
  return (
    <>
      <DriveNotices drive={drive} />
      <div className="files-page">
        <FilesCard
          drive={drive}
          folder={folder}
          isSearching={query !== ''}
          listing={listing}
          error={error}
          list={list}
          order={order}
          onOrder={setOrder}
        />
        {showsDetails && (
          <CrashGuard>
            <Suspense>
              <DetailsPanel drive={drive} folder={folder} selected={list.selected} />
            </Suspense>
          </CrashGuard>
        )}
      </div>
      <UnfinishedCard drive={drive} />
      <DropOverlay drive={drive} folder={folder} />
    </>
  );
}

/** An address that names no possible folder leads to the top one. */
function folderIn(typed: string): string {
  try {
    return cleanPath(typed);
  } catch {
    return '';
  }
}
