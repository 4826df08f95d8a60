import { useEffect, useEffectEvent, useRef } from 'react';
import type { Entry } from '../../engine/index.ts';
import { isWithin } from '../../engine/index.ts';
import type { List } from '../list/use-list.ts';
import { useStore } from '../state/store.ts';
import { useFilesView } from './files-view.ts';
import { keyOfEntry, trailTo } from './places.ts';

/** Once the list has it, selects the entry in the spotlight, or finds the folder just left. */
export function useSpotlight(folder: string, list: List<Entry>): void {
  const { spotlight } = useFilesView();
  const wanted = useStore(spotlight);
  const lastListed = useRef(folder);
  const pick = useEffectEvent(list.pick);
  const { items } = list;
  useEffect(() => {
    if (items.length === 0) {
      if (isWithin(folder, lastListed.current)) lastListed.current = folder;
      return;
    }
    const trail = trailTo(lastListed.current);
    const left = trail.includes(folder) ? trail[trail.indexOf(folder) + 1] : undefined;
    lastListed.current = folder;
    const entry = wanted ?? (left && { type: 'folder' as const, path: left });
    const key = entry && keyOfEntry(entry);
    const index = key ? items.findIndex((it) => keyOfEntry(it) === key) : -1;
    if (index === -1) return;
    spotlight.set(undefined);
    // On a touch screen, a selection would make the next tap select and not open.
    pick(index, wanted && !matchMedia('(pointer: coarse)').matches ? 'only' : 'point');
  }, [spotlight, folder, items, wanted]);
}
