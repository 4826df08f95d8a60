import type { ReactNode } from 'react';
import { count, splitPath } from '../../../engine/index.ts';
import { Dialog } from '../../parts/dialog.tsx';
import { quoted } from '../../words.ts';

export type LostFolderChoice = 'make-again' | 'skip';

interface Props {
  folder: string;
  items: number;
  onAnswer(choice: LostFolderChoice | undefined): void;
}

export function LostFolderDialog({ folder, items, onAnswer }: Props): ReactNode {
  return (
    <Dialog
      title={`${quoted(splitPath(folder).name)} is no longer there`}
      closeLabel="Cancel the upload"
      onClose={() => onAnswer(undefined)}
      actions={
        <>
          <button type="button" className="button" onClick={() => onAnswer('skip')}>
            Skip {items === 1 ? 'it' : 'them'}
          </button>
          <button
            type="button"
            className="button primary"
            data-focus-first
            onClick={() => onAnswer('make-again')}
          >
            Make the folder again
          </button>
        </>
      }
    >
      <p>
        The folder was deleted or moved, with {count(items, 'item')} still to be uploaded into it.
        What had arrived went with it.
      </p>
    </Dialog>
  );
}
