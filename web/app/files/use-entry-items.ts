import type { HTMLAttributes } from 'react';
import type { Entry } from '../../engine/index.ts';
import type { Pressable } from '../list/press.ts';
import { useOrganiser } from '../organise/organiser.ts';
import { useStore } from '../state/store.ts';
import { dragEntries } from './entry-drag.ts';
import { keyOfEntry } from './places.ts';

interface EntryItems extends Pick<Pressable<Entry>, 'onDrag'> {
  attributesOf(entry: Entry): HTMLAttributes<HTMLElement>;
}

/** Lets the rows or tiles of the vault's entries be dragged, take drops, and show their state. */
export function useEntryItems(): EntryItems {
  const organiser = useOrganiser();
  const busy = useStore(organiser.busy);
  const cut = useStore(organiser.clipboard.held)?.cutKeys;
  return {
    onDrag: (entries, event) => dragEntries(organiser, entries, event),
    attributesOf: (entry) => ({
      'aria-busy': busy.has(keyOfEntry(entry)),
      'data-cut': cut?.has(keyOfEntry(entry)) || undefined,
      'data-folder': entry.type === 'folder' ? entry.path : undefined,
    }),
  };
}
