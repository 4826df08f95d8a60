import './shortcuts.css';
import type { ReactNode } from 'react';
import type { Command } from '../list/commands.ts';
import { labelOfKey } from '../list/keys.ts';
import { Dialog } from '../parts/dialog.tsx';
import { useFileActions } from './use-file-actions.tsx';

type Shortcut = [what: string, ...keys: string[]];

const groupsWith = (actions: Pick<Command, 'label' | 'keys'>[]): Record<string, Shortcut[]> => ({
  'Getting around': [
    ['Next or previous row', 'ArrowDown', 'ArrowUp'],
    ['First or last row', 'Home', 'End'],
    ['Jump to a name', 'a–z'],
    ['Open', 'Enter'],
    ['Up one folder', 'Backspace'],
    ['Search', '/', 'Mod+K'],
  ],
  Selecting: [
    ['Extend the selection', 'Shift+ArrowDown', 'Shift+ArrowUp'],
    ['Move without selecting', 'Mod+ArrowDown', 'Mod+ArrowUp'],
    ['Select or deselect the row', 'Space'],
    ['Select all', 'Mod+A'],
    ['Select nothing', 'Escape'],
    ['Show the menu', 'Shift+F10'],
  ],
  'With the selection': actions.flatMap<Shortcut>(({ label, keys }) =>
    keys ? [[label, ...keys]] : [],
  ),
  'In the folder': [
    ['Upload files', 'Alt+U'],
    ['Paste, also files from other programs', 'Mod+V'],
    ['New folder', 'Alt+N'],
    ['Show or hide the details', 'Alt+I'],
    ['Undo', 'Mod+Z'],
    ['Show this list', '?'],
  ],
});

export function ShortcutsDialog({ onClose }: { onClose(): void }): ReactNode {
  const groups = groupsWith(useFileActions().all);
  return (
    <Dialog title="Keyboard shortcuts" isWide closeLabel="Close" onClose={onClose}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it from here */}
      <div className="shortcuts" tabIndex={0}>
        {Object.entries(groups).map(([title, shortcuts]) => (
          <section key={title}>
            <h3>{title}</h3>
            <dl>
              {shortcuts.map(([what, ...keys]) => (
                <div key={what}>
                  <dt>{what}</dt>
                  {keys.map((key) => (
                    <dd key={key}>
                      <kbd>{labelOfKey(key)}</kbd>
                    </dd>
                  ))}
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Dialog>
  );
}
