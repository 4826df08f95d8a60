import type { ReactNode } from 'react';
import { formatBytes, sum } from '../../engine/index.ts';
import { useFilesView } from '../files/files-view.ts';
import { nameOfFolder } from '../files/places.ts';
import { Notice } from '../parts/notice.tsx';
import { nameOrCount, quoted } from '../words.ts';
import { sharedFiles } from './shared-files.ts';
import { useUploads } from './uploads.ts';

/** Any site can post files to the app's address, so none is stored unasked. */
export function SharedNotice({ files, folder }: { files: File[]; folder: string }): ReactNode {
  const uploads = useUploads();
  const filesView = useFilesView();
  const close = (): void => sharedFiles.set(undefined);
  const dismiss = { label: 'Store none of the shared files', onClick: close };
  if (files.length === 0) {
    return (
      <Notice tone="warn" title="No shared files have arrived" dismiss={dismiss}>
        <p>Share them again. Strew takes files, and neither text nor links.</p>
      </Notice>
    );
  }
  const store = (): void => {
    filesView.leaveSearch();
    uploads.start(files, folder);
    close();
  };
  return (
    <Notice tone="info" title={`Shared with Strew: ${nameOrCount(files)}`} dismiss={dismiss}>
      <p>
        {formatBytes(sum(files.map(({ size }) => size)))}, not stored yet. You can open another
        folder first.
      </p>
      <button type="button" className="button small primary" onClick={store}>
        Store in {quoted(nameOfFolder(folder))}
      </button>
    </Notice>
  );
}
