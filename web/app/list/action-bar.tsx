import './action-bar.css';
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from '../parts/icon-button.tsx';
import { commandsFor } from './commands.ts';
import { labelOfKey } from './keys.ts';
import { MenuButton } from './menu-button.tsx';
import type { Pressable } from './press.ts';

/** What can be done with the selection, while there is one. It lies over the columns' titles. */
export function ActionBar<Item>({ list, actions }: Pressable<Item>): ReactNode {
  const { items, selected, clear } = list;
  if (selected.length === 0) return null;
  const inBar = actions.filter(({ isInMenuOnly }) => !isInMenuOnly);
  return (
    <fieldset className="action-bar" aria-label="Selection">
      <strong>
        {selected.length.toLocaleString('en-US')} <span>selected</span>
      </strong>
      {commandsFor(inBar, selected, items).map(({ label, icon: Icon, keys, run }) => (
        <button
          key={label}
          type="button"
          className="icon-button labelled"
          aria-label={label}
          title={keys?.[0] ? `${label} (${labelOfKey(keys[0])})` : label}
          onClick={run}
        >
          <Icon size={16} />
          <span>{label}</span>
        </button>
      ))}
      {inBar.length < actions.length && (
        <MenuButton label="More actions" commands={commandsFor(actions, selected, items)} />
      )}
      <IconButton icon={X} label="Clear the selection" onClick={clear} />
    </fieldset>
  );
}
