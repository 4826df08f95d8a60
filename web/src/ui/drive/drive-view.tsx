import './drive.css';
import { lazy, type ReactNode, Suspense, useCallback } from 'react';
import type { Picked } from '../../browser/picked-files.ts';
import { cleanPath } from '../../engine/index.ts';
import { DropOverlay } from '../files/drop-overlay.tsx';
import { FilesCard } from '../files/files-card.tsx';
import { ProtectionCard } from '../protection/protection-card.tsx';
import { ProvidersCard } from '../providers/providers-card.tsx';
import { useAddressPart } from '../state/address.ts';
import { TransfersCard } from '../transfers/transfers-card.tsx';
import { UnfinishedCard } from '../transfers/unfinished-card.tsx';
import { BUILD_NAMES } from '../words.ts';
import type { Drive } from './drive.ts';
import { DriveNotices } from './drive-notices.tsx';

const HealthView = lazy(async () => ({
  default: (await import('../health/health-view.tsx')).HealthView,
}));

export function DriveView({ drive }: { drive: Drive }): ReactNode {
  if (useAddressPart('view') !== 'health') return <FilesView drive={drive} />;
  return (
    <Suspense fallback={<p className="opening">Loading…</p>}>
      <HealthView drive={drive} />
    </Suspense>
  );
}

function FilesView({ drive }: { drive: Drive }): ReactNode {
  const folder = folderIn(useAddressPart('folder'));
  const upload = useCallback((picked: Picked[]) => drive.upload(picked, folder), [drive, folder]);
  return (
    <div className="drive">
      <div className="drive-main">
        <DriveNotices drive={drive} />
        <FilesCard drive={drive} folder={folder} onPicked={upload} />
        <UnfinishedCard drive={drive} />
        <TransfersCard transfers={drive.transfers} />
      </div>
      <div className="drive-side">
        <ProvidersCard drive={drive} />
        <ProtectionCard drive={drive} />
      </div>
      <p className="drive-build">Coded in this browser by the {BUILD_NAMES[drive.build]} kernel</p>
      <DropOverlay folder={folder} onDrop={upload} />
    </div>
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
