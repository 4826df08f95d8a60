import './files.css';
import { lazy, type ReactNode, Suspense } from 'react';
import type { Entry } from '../../engine/index.ts';
import { DriveNotices } from '../drive/drive-notices.tsx';
import { useList } from '../list/use-list.ts';
import { CrashGuard } from '../parts/crash-guard.tsx';
import { useAddressPart } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { UnfinishedCard } from '../transfers/unfinished-card.tsx';
import { AddressedPreview } from './addressed-preview.tsx';
import { DropOverlay } from './drop-overlay.tsx';
import { FilesCard } from './files-card.tsx';
import { useFilesView } from './files-view.ts';
import { keyOfEntry, pathIn } from './places.ts';
import { useListing, useOrder } from './use-listing.ts';
import { useSpotlight } from './use-spotlight.ts';
import { useViewMode } from './view-mode.ts';

const DetailsPanel = lazy(async () => ({
  default: (await import('../details/details-panel.tsx')).DetailsPanel,
}));

const NO_ENTRIES: Entry[] = [];

export function FilesPage(): ReactNode {
  const filesView = useFilesView();
  const folder = pathIn(useAddressPart('folder'));
  const query = useAddressPart('search').trim();
  const showsDetails = useStore(filesView.showsDetails);
  const [order, setOrder] = useOrder();
  const { listing, error } = useListing(folder, query, order, useViewMode() === 'timeline');
  const list = useList(listing?.entries ?? NO_ENTRIES, keyOfEntry, `${folder}\0${query}`);
  useSpotlight(folder, list);
  return (
    <>
      <DriveNotices />
      <div className="files-page">
        <FilesCard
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
              <DetailsPanel folder={folder} selected={list.selected} />
            </Suspense>
          </CrashGuard>
        )}
      </div>
      <AddressedPreview
        entries={listing && list.items}
        onMove={(file) => filesView.spotlight.set(file)}
      />
      <UnfinishedCard folder={folder} />
      <DropOverlay folder={folder} />
    </>
  );
}
