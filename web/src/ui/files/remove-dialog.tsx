import type { ReactNode } from 'react';
import type { Entry } from '../../engine/index.ts';
import type { Drive } from '../drive/drive.ts';
import { Cause } from '../parts/cause.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { Notice } from '../parts/notice.tsx';
import { useAction } from '../state/use-action.ts';

interface Props {
  drive: Drive;
  entry: Entry;
  onClose(): void;
}

export function RemoveDialog({ drive, entry, onClose }: Props): ReactNode {
  const { isBusy, error, run } = useAction();
  return (
    <Dialog
      title={
        <>
          Remove “<bdi>{entry.name}</bdi>”?
        </>
      }
      onClose={onClose}
      actions={
        <button
          type="button"
          className="button danger"
          disabled={isBusy}
          onClick={() => run(() => drive.remove(entry).then(onClose))}
        >
          {isBusy ? 'Removing…' : 'Remove'}
        </button>
      }
    >
      <p>
        {entry.type === 'folder' ? 'The folder and everything in it leave' : 'The file leaves'} the
        vault, on every device. This cannot be undone. “Free space”, under Health, then deletes its
        data from the providers.
      </p>
      {error !== undefined && (
        <Notice tone="bad" title="It could not be removed">
          <Cause error={error} />
        </Notice>
      )}
    </Dialog>
  );
}
