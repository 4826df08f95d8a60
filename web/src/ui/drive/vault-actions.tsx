import { FileKey, LogOut } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Dialog } from '../parts/dialog.tsx';
import type { Drive } from './drive.ts';
import { KitDialog } from './kit-dialog.tsx';

export function VaultActions({ drive, onLeave }: { drive: Drive; onLeave(): void }): ReactNode {
  const [dialog, setDialog] = useState<'kit' | 'leave'>();
  const close = (): void => setDialog(undefined);
  return (
    <>
      <button type="button" className="button" onClick={() => setDialog('kit')}>
        <FileKey size={16} />
        Save recovery kit
      </button>
      {!drive.nodes && (
        <button
          type="button"
          className="icon-button"
          aria-label="Close vault"
          title="Close vault"
          onClick={() => setDialog('leave')}
        >
          <LogOut size={18} />
        </button>
      )}
      {dialog === 'kit' && <KitDialog vault={drive.vault} onClose={close} />}
      {dialog === 'leave' && (
        <Dialog
          title="Close the vault?"
          onClose={close}
          actions={
            <button type="button" className="button primary" onClick={onLeave}>
              Close and forget
            </button>
          }
        >
          <p>
            This browser forgets the recovery kit, so you need the file to come back. Unfinished
            transfers are cancelled.
          </p>
        </Dialog>
      )}
    </>
  );
}
