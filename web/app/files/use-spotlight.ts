import { useEffect, useEffectEvent, useRef } from 'react';
import { isWithin } from '../../engine/format/paths.ts';
import type { Entry } from '../../engine/index.ts';
import type { Drive } from '../drive/vault-watch.ts';
import type { List } from '../list/use-list.ts';
import { useStore } from '../state/store.ts';
import { keyOfEntry, trailTo } from './places.ts';

/** Once the list has it, selects the entry that the drive points out, or finds the folder just left. */
export function useSpotlight(drive: Drive, folder: string, list: List<Entry>): void {
  const wanted = useStore(drive.spotlight);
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
    drive.spotlight.set(undefined);
    // Under a finger, a selection would turn the next tap from opening into selecting.
    pick(index, wanted && !matchMedia('(pointer: coarse)').matches ? 'only' : 'point');
  }, [drive, folder, items, wanted]);
}
