import './transfers.css';
import { FolderUp, History, Upload } from 'lucide-react';
import { type ReactNode, useCallback, useSyncExternalStore } from 'react';
import type { PendingUpload } from '../../engine/index.ts';
import { count, formatBytes } from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { FileButton } from '../parts/file-button.tsx';
import { useAction } from '../state/use-action.ts';
import type { Transfers } from './transfers.ts';
import { useTransfers } from './transfers.ts';
import { namesOf } from './upload-transfer.ts';
import { useUploads } from './uploads.ts';

const when = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** The vault's pending uploads, apart from those that this tab lists as its own transfers. */
export function UnfinishedCard(): ReactNode {
  const vault = useVault();
  const ownIds = useOwnUploadIds(useTransfers());
  const { value: uploads = [] } = useFromVault(
    useCallback(
      async () => (await vault.pendingUploads()).filter(({ id }) => !ownIds.includes(id)),
      [vault, ownIds],
    ),
  );
  if (uploads.length === 0) return null;
  return (
    <section className="transfers unfinished card" aria-label="Unfinished uploads">
      <div className="card-heading">
        <h2>Unfinished uploads</h2>
      </div>
      <p>
        These stopped, or are still running elsewhere. To resume one, choose the same files again.
        What has arrived is not sent twice.
      </p>
      <ul className="transfer-list">
        {uploads.map((upload) => (
          <UnfinishedItem key={upload.id} upload={upload} />
        ))}
      </ul>
    </section>
  );
}

function UnfinishedItem({ upload }: { upload: PendingUpload }): ReactNode {
  const vault = useVault();
  const uploads = useUploads();
  const { id, names, folder, coding, totalFiles, totalBytes, doneBytes, time } = upload;
  const { isBusy, error, run } = useAction();
  const resume = (files: File[]): Promise<void> =>
    run(async () => {
      const chosen = new Set([...namesOf(files)].map(withoutNumber));
      if (names.some((name) => chosen.has(withoutNumber(name)))) {
        return uploads.start(files, folder, coding);
      }
      throw new Error(`That is not what this upload was storing. Choose “${names[0]}”.`);
    });
  const discard = (): Promise<void> => run(() => vault.discardUpload(id));
  return (
    <li className="unfinished-upload">
      <span className="transfer-icon tone-warn">
        <History size={16} />
      </span>
      <div className="transfer-text">
        <bdi>{names.join(', ')}</bdi>
        <p>
          {formatBytes(doneBytes)} of {formatBytes(totalBytes)} · {count(totalFiles, 'file')}
          {folder && (
            <>
              {' · in '}
              <bdi>{folder}</bdi>
            </>
          )}
          {` · ${when.format(time)}`}
        </p>
      </div>
      <div className="actions">
        <FileButton icon={Upload} label="Choose files" picks="files" isSmall onFiles={resume} />
        <FileButton icon={FolderUp} label="Choose folder" picks="folder" isSmall onFiles={resume} />
        <button type="button" className="button small" disabled={isBusy} onClick={discard}>
          Discard
        </button>
      </div>
      {error !== undefined && (
        <div className="transfer-more">
          <FailureNotice title="The upload is still unfinished" error={error} />
        </div>
      )}
    </li>
  );
}

/** "Keep both" stores a file under another name than it has on the disk. */
function withoutNumber(name: string): string {
  return name.replace(/ \(\d+\)/g, '');
}

/** Joined into one string, which changes only when they do. */
function useOwnUploadIds(transfers: Transfers): string {
  return useSyncExternalStore(transfers.summary.subscribe, () =>
    transfers.list
      .get()
      .map(({ transfer }) => transfer.view.get().uploadId)
      .join(),
  );
}
