import { FileKey, LockKeyhole, LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Access } from '../access/access.ts';
import { useKeptKit } from '../access/kept-kit.ts';
import { confirm } from '../parts/confirm.tsx';
import { IconButton } from '../parts/icon-button.tsx';
import { useLocalNodes } from '../providers/local-nodes.ts';
import { useOverlays } from '../state/overlays.ts';
import { useTransfers } from '../transfers/transfers.ts';
import { KitDialog } from './kit-dialog.tsx';
import { useVaultStatus } from './use-vault.ts';

export function VaultActions({ access }: { access: Access }): ReactNode {
  const overlays = useOverlays();
  const transfers = useTransfers();
  const keptKit = useKeptKit();
  const nodes = useLocalNodes();
  const { keyless } = useVaultStatus();
  const showKit = (): void => overlays.show((close) => <KitDialog onClose={close} />);
  const lock = async (): Promise<void> => {
    const effect = 'Transfers are still running, and locking stops them.';
    const isSure =
      !transfers.isBusy ||
      (await confirm(overlays, 'Lock the vault now?', 'Stop and lock', effect));
    if (isSure) access.lock();
  };
  const leave = async (): Promise<void> => {
    const unsaved = keptKit.unsaved.get() ? ' You have not saved the current one yet.' : '';
    const effect =
      'It closes in every tab, and unfinished transfers stop. This browser forgets the ' +
      `recovery kit, so you need the file to come back.${unsaved}`;
    if (await confirm(overlays, 'Close the vault?', 'Close and forget', effect)) access.leave();
  };
  return (
    <>
      <button type="button" className="button" onClick={showKit}>
        <FileKey size={16} />
        <span className="unseen-on-phones">Save recovery kit</span>
      </button>
      {!keyless && <IconButton icon={LockKeyhole} size={18} label="Lock vault" onClick={lock} />}
      {!nodes && <IconButton icon={LogOut} size={18} label="Close vault" onClick={leave} />}
    </>
  );
}
