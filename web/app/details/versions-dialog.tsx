import './versions.css';
import { Download, Trash2 } from 'lucide-react';
import { type ReactNode, useCallback } from 'react';
import { count, type FileEntry, formatBytes, splitPath, type Version } from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { IconButton } from '../parts/icon-button.tsx';
import { linkWith } from '../state/address.ts';
import { useOverlays } from '../state/overlays.ts';
import { useAction } from '../state/use-action.ts';
import { useDownloads } from '../transfers/vault-downloads.ts';
import { confirmDeletion } from '../trash/confirm-deletion.ts';
import { formatTime, quoted } from '../words.ts';

interface Props {
  file: FileEntry;
  onClose(): void;
}

export function VersionsDialog({ file: opened, onClose }: Props): ReactNode {
  const vault = useVault();
  const overlays = useOverlays();
  const downloads = useDownloads();
  const find = useCallback(async () => {
    const entries = await vault.list({ path: splitPath(opened.path).folder });
    return entries.find((it): it is FileEntry => it.type === 'file' && it.name === opened.name);
  }, [vault, opened]);
  const file = useFromVault(find).value ?? opened;
  const days = useFromVault(useCallback(() => vault.retention.get(), [vault])).value?.versionDays;
  const { isBusy, error, run } = useAction();
  const change = (work: () => Promise<unknown>): void => {
    if (!isBusy) void run(work);
  };
  const remove = async (version: Version): Promise<void> => {
    const title = `Delete the version of ${formatTime(version.modified)}?`;
    if (await confirmDeletion(vault, overlays, title, 'The other versions stay.')) {
      change(() => vault.versions.delete(file, version));
    }
  };
  return (
    <Dialog title={`Versions of ${quoted(file.name)}`} closeLabel="Close" onClose={onClose}>
      <FailureNotice title="Nothing was changed" error={error} />
      <ul className="versions" aria-label="Versions" aria-busy={isBusy}>
        {[file, ...file.earlier].map((version, index) => (
          <li key={version.id}>
            <div>
              <strong>{formatTime(version.modified)}</strong>
              <small>
                {formatBytes(version.size)} · stored {formatTime(version.stored)}
              </small>
            </div>
            <span className="version-actions">
              {index === 0 ? (
                <span className="badge tone-accent">Current</span>
              ) : (
                <>
                  <button
                    type="button"
                    className="button small"
                    aria-disabled={isBusy}
                    onClick={() => change(() => vault.versions.restore(file, version))}
                  >
                    Restore
                  </button>
                  <IconButton
                    icon={Trash2}
                    label="Delete this version"
                    onClick={() => remove(version)}
                  />
                </>
              )}
              <IconButton
                icon={Download}
                label="Download this version"
                onClick={() => downloads.start([{ ...file, ...version }])}
              />
            </span>
          </li>
        ))}
      </ul>
      <small>
        {file.earlier.length === 0
          ? 'Add a file of the same name, and this one stays as an earlier version.'
          : 'Restoring a version makes it the current one, and keeps all the others.'}
      </small>
      {days !== undefined && (
        <small>
          Earlier versions of all files are kept{' '}
          {days === null ? 'for ever' : `for ${count(days, 'day')}`}.{' '}
          <a
            className="versions-setting lone-link"
            href={linkWith('view', 'settings')}
            onClick={onClose}
          >
            Change that in Settings
          </a>
        </small>
      )}
    </Dialog>
  );
}
