import './files.css';
import { lazy, type ReactNode, Suspense, useEffect, useEffectEvent } from 'react';
import { cleanPath, type Entry } from '../../engine/index.ts';
import type { Drive } from '../drive/drive.ts';
import { DriveNotices } from '../drive/drive-notices.tsx';
import { type List, useList } from '../list/use-list.ts';
import { CrashGuard } from '../shell/crash-guard.tsx';
import { useAddressPart } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { UnfinishedCard } from '../transfers/unfinished-card.tsx';
import { DropOverlay } from './drop-overlay.tsx';
import { FilesCard } from './files-card.tsx';
import { keyOfEntry } from './places.ts';
import { useListing, useOrder } from './use-listing.ts';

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
  useSpotlight(drive, list);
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

/** Selects the entry that the drive points out, once the list has it. */
function useSpotlight(drive: Drive, list: List<Entry>): void {
  const wanted = useStore(drive.spotlight);
  const pick = useEffectEvent((index: number) => list.pick(index, 'only'));
  useEffect(() => {
    if (!wanted) return;
    const key = keyOfEntry(wanted);
    const index = list.items.findIndex((entry) => keyOfEntry(entry) === key);
    if (index === -1) return;
    drive.spotlight.set(undefined);
    pick(index);
  }, [drive, list.items, wanted]);
}

/** An address that names no possible folder leads to the top one. */
function folderIn(typed: string): string {
  try {
    return cleanPath(typed);
  } catch {
    return '';
  }
}
