import { type Entry, joinPath } from '../../engine/index.ts';
import { useVault } from '../drive/use-vault.ts';
import { useOverlays } from '../state/overlays.ts';
import { NameDialog } from './name-dialog.tsx';

/** Gives a function that asks for a name, and makes that folder. */
export function useNewFolder(): (inside: string, onMade: (made: Entry) => void) => void {
  const vault = useVault();
  const overlays = useOverlays();
  return (inside, onMade) => {
    const make = (name: string): Promise<void> =>
      vault.makeFolder(joinPath(inside, name)).then(onMade);
    overlays.show((close) => (
      <NameDialog title="New folder" verb="Create" onName={make} onClose={close} />
    ));
  };
}
