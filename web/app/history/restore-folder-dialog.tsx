import { type ReactNode, useState } from 'react';
import { nameOfFolder } from '../files/places.ts';
import { Dialog } from '../parts/dialog.tsx';
import { formatTime, quoted } from '../words.ts';

interface Props {
  folder: string;
  time: number;
  onRestore(removeOthers: boolean): void;
  onClose(): void;
}

export function RestoreFolderDialog({ folder, time, onRestore, onClose }: Props): ReactNode {
  const [removeOthers, setRemoveOthers] = useState(false);
  const restore = (): void => {
    onClose();
    onRestore(removeOthers);
  };
  return (
    <Dialog
      title={`Restore ${folder ? quoted(nameOfFolder(folder)) : 'all files'}?`}
      onClose={onClose}
      actions={
        <button type="button" className="button primary" onClick={restore}>
          Restore
        </button>
      }
    >
      <p>
        The files of {formatTime(time)} come back, and you are asked about any that have changed
        since. This is a new change, so History can undo it too.
      </p>
      <label className="check">
        <input
          type="checkbox"
          checked={removeOthers}
          onChange={() => setRemoveOthers(!removeOthers)}
        />
        Also remove what has been added since
      </label>
    </Dialog>
  );
}
