import '../list/list.css';
import './history.css';
import type { ReactNode } from 'react';
import { DriveNotices } from '../drive/drive-notices.tsx';
import { pathIn } from '../files/places.ts';
import { useAddressPart } from '../state/address.ts';
import { ChangesCard } from './changes-card.tsx';
import { PastCard } from './past-card.tsx';

export function HistoryPage(): ReactNode {
  const path = pathIn(useAddressPart('path'));
  const at = useAddressPart('at');
  const isTrash = useAddressPart('in') === 'trash';
  return (
    <>
      <DriveNotices />
      {at ? (
        <PastCard key={at} at={at} path={path} isTrash={isTrash} />
      ) : (
        <ChangesCard key={path} path={path} />
      )}
    </>
  );
}
