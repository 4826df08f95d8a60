import { type Entry, joinPath } from '../../engine/index.ts';
import type { Drive } from '../drive/vault-watch.ts';
import { NameDialog } from './name-dialog.tsx';

export function askForNewFolder(drive: Drive, inside: string, onMade: (made: Entry) => void): void {
  const make = async (name: string): Promise<void> => {
    onMade(await drive.vault.makeFolder(joinPath(inside, name)));
    drive.look();
  };
  drive.overlays.show((close) => (
    <NameDialog title="New folder" verb="Create" onName={make} onClose={close} />
  ));
}
