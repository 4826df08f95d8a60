import { FileKey, LockKeyhole, LogOut } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Access } from '../access/access.ts';
import { Dialog } from '../parts/dialog.tsx';
import { useStore } from '../state/store.ts';
import type { Drive } from './drive.ts';
import { KitDialog } from './kit-dialog.tsx';

export function VaultActions({ drive, access }: { drive: Drive; access: Access }): ReactNode {
  const [dialog, setDialog] = useState<'kit' | 'lock' | 'leave'>();
  // The vault may gain or lose its passphrase while it is open.
  useStore(drive.state);
  const close = (): void => setDialog(undefined);
  return (
    <>
      <button type="button" className="button" onClick={() => setDialog('kit')}>
        <FileKey size={16} />
        <span className="unseen-on-phones">Save recovery kit</span>
      </button>
      {!drive.vault.keyless && (
        <button
          type="button"
          className="icon-button"
          aria-label="Lock vault"
          title="Lock vault"
          onClick={() => (drive.transfers.isBusy ? setDialog('lock') : access.lock())}
        >
          <LockKeyhole size={18} />
        </button>
      )}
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
      {dialog === 'lock' && (
        <Dialog
          title="Lock the vault now?"
          onClose={close}
          actions={
            <button type="button" className="button primary" onClick={access.lock}>
              Stop and lock
            </button>
          }
        >
          <p>Transfers are still running, and locking stops them.</p>
        </Dialog>
      )}
      {dialog === 'leave' && (
        <Dialog
          title="Close the vault?"
          onClose={close}
          actions={
            <button type="button" className="button primary" onClick={access.leave}>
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
