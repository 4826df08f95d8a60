import { type Entry, joinPath } from '../../engine/index.ts';
import { useVault } from '../drive/use-vault.ts';
import { useOverlays } from '../state/overlays.ts';
import { NameDialog } from './name-dialog.tsx';
import { useOrganiser } from './organiser.ts';

/** Gives a function that asks for a name, and makes that folder. */
export function useNewFolder(): (inside: string, onMade: (made: Entry) => void) => void {
  const vault = useVault();
  const overlays = useOverlays();
  const organiser = useOrganiser();
  return (inside, onMade) => {
    const make = async (name: string): Promise<void> => {
      const made = await vault.makeFolder(joinPath(inside, name));
      organiser.noteNewFolder(made);
      onMade(made);
    };
    overlays.show((close) => (
      <NameDialog title="New folder" verb="Create" onName={make} onClose={close} />
    ));
  };
}
