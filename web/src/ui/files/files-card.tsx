import './files.css';
import { FolderUp, Upload } from 'lucide-react';
import { type ReactNode, useCallback, useState } from 'react';
import type { Picked } from '../../browser/picked-files.ts';
import type { Entry } from '../../engine/index.ts';
import type { Drive } from '../drive/drive.ts';
import { Cause } from '../parts/cause.tsx';
import { FileButton } from '../parts/file-button.tsx';
import { Notice } from '../parts/notice.tsx';
import { NextUploadNotice } from '../protection/next-upload-notice.tsx';
import { useStore } from '../state/store.ts';
import { useLoaded } from '../state/use-loaded.ts';
import { Breadcrumbs } from './breadcrumbs.tsx';
import { DropZone } from './drop-zone.tsx';
import { FileTable } from './file-table.tsx';
import { RemoveDialog } from './remove-dialog.tsx';
import { StatusBar } from './status-bar.tsx';

interface Props {
  drive: Drive;
  folder: string;
  onPicked(picked: Picked[]): void;
}

export function FilesCard({ drive, folder, onPicked }: Props): ReactNode {
  const { survey } = useStore(drive.state);
  const { value: listing, error } = useLoaded(
    useCallback(async () => ({ folder, entries: await survey.list(folder) }), [survey, folder]),
  );
  const [removing, setRemoving] = useState<Entry>();
  const download = useCallback((entry: Entry) => drive.download(entry), [drive]);
  return (
    <section className="files card" aria-label="Files">
      <div className="files-bar">
        <Breadcrumbs folder={folder} />
        <div className="actions">
          <FileButton icon={FolderUp} label="Add folder" picks="folder" onFiles={onPicked} />
          <FileButton icon={Upload} label="Add files" picks="files" isPrimary onFiles={onPicked} />
        </div>
      </div>
      <NextUploadNotice drive={drive} />
      {error !== undefined && (
        <Notice tone="bad" title="This folder cannot be listed">
          <Cause error={error} />
        </Notice>
      )}
      {listing?.entries.length === 0 && <DropZone isTop={listing.folder === ''} />}
      {listing && listing.entries.length > 0 && (
        <FileTable
          key={listing.folder}
          entries={listing.entries}
          survey={survey}
          onDownload={download}
          onRemove={setRemoving}
        />
      )}
      {removing && (
        <RemoveDialog drive={drive} entry={removing} onClose={() => setRemoving(undefined)} />
      )}
      <StatusBar drive={drive} />
    </section>
  );
}
