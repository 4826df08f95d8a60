import './transfers.css';
import { FolderUp, History, Play, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import { count, formatBytes, type PendingUpload, sum } from '../../engine/index.ts';
import { useVault } from '../drive/use-vault.ts';
import { Name } from '../files/name.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { FileButton } from '../parts/file-button.tsx';
import { useAction } from '../state/use-action.ts';
import { formatTime } from '../words.ts';
import { PathList } from './skipped-list.tsx';
import type { Unfinished, UnfinishedUploads } from './uploading/records.ts';
import { useUploads } from './uploads.ts';

export function UnfinishedList({ own, others }: UnfinishedUploads): ReactNode {
  return (
    <section className="transfers unfinished card" aria-label="Unfinished uploads">
      <div className="card-heading">
        <h2>Unfinished uploads</h2>
      </div>
      <p>To go on, resume or choose the same files again. What has arrived is not sent twice.</p>
      <ul className="transfer-list">
        {own.map((upload) => (
          <OwnUpload key={upload.id} upload={upload} />
        ))}
        {others.map((upload) => (
          <OtherUpload key={upload.id} upload={upload} />
        ))}
      </ul>
    </section>
  );
}

function OwnUpload({ upload }: { upload: Unfinished }): ReactNode {
  const uploads = useUploads();
  const { isBusy, error, run } = useAction();
  const { id, title, waiting, storedFiles, isInOtherTab, hasHandles } = upload;
  const resume = (files: File[]): Promise<void> => run(async () => uploads.resume(upload, files));
  const areFiles = waiting.every(({ type }) => type === 'file');
  const lacking = `${count(waiting.length, areFiles ? 'file' : 'item')} not stored`;
  const facts = [
    isInOtherTab ? `Running in another tab · ${lacking} yet` : lacking,
    ...(areFiles ? [formatBytes(sum(waiting.map(({ size }) => size)))] : []),
    ...(storedFiles > 0 ? [`${storedFiles.toLocaleString('en-US')} stored`] : []),
  ];
  const isNested = ({ from }: { from: string }): boolean => from.includes('/');
  return (
    <Row title={title} facts={facts} upload={upload} error={error}>
      {!isInOtherTab && (
        <div className="actions">
          {hasHandles && waiting.some(({ type }) => type !== 'unread') && (
            <button
              type="button"
              className="button small primary"
              disabled={isBusy}
              onClick={() => run(() => uploads.resumeKept(upload))}
            >
              <Play size={16} />
              Resume
            </button>
          )}
          {!waiting.every(isNested) && <ChooseFiles onFiles={resume} />}
          {(!areFiles || waiting.some(isNested)) && <ChooseFolder onFiles={resume} />}
          <Discard isBusy={isBusy} onClick={() => run(() => uploads.records.drop(id))} />
        </div>
      )}
      <div className="transfer-more">
        <PathList
          summary="What is not stored"
          items={waiting.map(({ from, cause }) => ({ path: from, cause }))}
        />
      </div>
    </Row>
  );
}

/** Only its checkpoints are known here, and they name its first few files. */
function OtherUpload({ upload }: { upload: PendingUpload }): ReactNode {
  const vault = useVault();
  const uploads = useUploads();
  const { isBusy, error, run } = useAction();
  const { id, names, folder, coding, totalFiles, totalBytes, doneBytes } = upload;
  const resume = (files: File[]): void => uploads.start(files, folder, { coding });
  const [first = ''] = names;
  const title = names.length > 1 ? `${count(totalFiles, 'file')}, such as ${first}` : first;
  const facts = [
    'Begun elsewhere, and perhaps still running',
    `${formatBytes(doneBytes)} of ${formatBytes(totalBytes)}`,
  ];
  return (
    <Row title={title} facts={facts} upload={upload} error={error}>
      <div className="actions">
        <ChooseFiles onFiles={resume} />
        <ChooseFolder onFiles={resume} />
        <Discard isBusy={isBusy} onClick={() => run(() => vault.discardUpload(id))} />
      </div>
    </Row>
  );
}

interface RowProps {
  title: string;
  facts: string[];
  upload: { folder: string; time: number };
  error: unknown;
  children: ReactNode;
}

function Row({ title, facts, upload: { folder, time }, error, children }: RowProps): ReactNode {
  return (
    <li className="unfinished-upload">
      <span className="transfer-icon tone-warn">
        <History size={16} />
      </span>
      <div className="transfer-text">
        <Name of={title} />
        <p>
          {facts.join(' · ')}
          {folder && (
            <>
              {' · in '}
              <Name of={folder} />
            </>
          )}
          {` · ${formatTime(time)}`}
        </p>
      </div>
      {children}
      {error !== undefined && (
        <div className="transfer-more">
          <FailureNotice title="The upload is still unfinished" error={error} />
        </div>
      )}
    </li>
  );
}

function ChooseFiles({ onFiles }: { onFiles(files: File[]): void }): ReactNode {
  return <FileButton icon={Upload} label="Choose files" picks="files" isSmall onFiles={onFiles} />;
}

function ChooseFolder({ onFiles }: { onFiles(files: File[]): void }): ReactNode {
  return (
    <FileButton icon={FolderUp} label="Choose folder" picks="folder" isSmall onFiles={onFiles} />
  );
}

function Discard({ isBusy, onClick }: { isBusy: boolean; onClick(): void }): ReactNode {
  return (
    <button type="button" className="button small" disabled={isBusy} onClick={onClick}>
      Discard
    </button>
  );
}
