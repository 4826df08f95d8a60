import { type ReactNode, useCallback } from 'react';
import type { Picked } from '../../browser/picked-files.ts';
import { cleanPath } from '../../engine/index.ts';
import type { Drive } from '../drive/drive.ts';
import { DriveNotices } from '../drive/drive-notices.tsx';
import { useAddressPart } from '../state/address.ts';
import { UnfinishedCard } from '../transfers/unfinished-card.tsx';
import { DropOverlay } from './drop-overlay.tsx';
import { FilesCard } from './files-card.tsx';

export function FilesPage({ drive }: { drive: Drive }): ReactNode {
  const folder = folderIn(useAddressPart('folder'));
  const upload = useCallback((picked: Picked[]) => drive.upload(picked, folder), [drive, folder]);
  return (
    <>
      <DriveNotices drive={drive} />
      <FilesCard drive={drive} folder={folder} onPicked={upload} />
      <UnfinishedCard drive={drive} />
      <DropOverlay folder={folder} onDrop={upload} />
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
