import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Drive } from '../drive/drive.ts';
import { IconButton } from '../parts/icon-button.tsx';
import { type Action, commandsFor } from './commands.ts';
import { labelOfKey } from './keys.ts';
import { MenuButton } from './menu-button.tsx';
import type { List } from './use-list.ts';

interface Props<Item> {
  drive: Drive;
  list: List<Item>;
  actions: Action<Item>[];
}

/** What can be done with the selection, while there is one. */
export function ActionBar<Item>({ drive, list, actions }: Props<Item>): ReactNode {
  const { items, selected, clear } = list;
  if (selected.length === 0) return null;
  const inBar = actions.filter(({ isInMenuOnly }) => !isInMenuOnly);
  return (
    <fieldset className="action-bar" aria-label="Selection">
      <IconButton icon={X} label="Clear the selection" onClick={clear} />
      <strong>{selected.length.toLocaleString('en-US')} selected</strong>
      {commandsFor(inBar, drive, selected, items).map(({ label, icon: Icon, keys, run }) => (
        <button
          key={label}
          type="button"
          className="icon-button"
          aria-label={label}
          title={keys?.[0] ? `${label} (${labelOfKey(keys[0])})` : label}
          onClick={run}
        >
          <Icon size={17} />
        </button>
      ))}
      {inBar.length < actions.length && (
        <MenuButton
          label="More actions"
          overlays={drive.overlays}
          commands={commandsFor(actions, drive, selected, items)}
        />
      )}
    </fieldset>
  );
}
