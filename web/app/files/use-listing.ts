import { useCallback, useState } from 'react';
import type { Entry } from '../../engine/index.ts';
import { sleep } from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import {
  type Column,
  compareNames,
  comparisonFor,
  type Order,
  sortInSlices,
} from '../list/order.ts';
import { recall, remember } from '../state/remembered.ts';

const MOST_FOUND = 1000;
const TYPING_MS = 150;

const sizeOf = (entry: Entry): number => (entry.type === 'file' ? entry.size : 0);

export const COLUMNS: Column<Entry>[] = [
  { id: 'name', title: 'Name', compare: (a, b) => compareNames(a.name, b.name) },
  { id: 'size', title: 'Size', compare: (a, b) => sizeOf(a) - sizeOf(b) },
  { id: 'modified', title: 'Modified', compare: (a, b) => a.modified - b.modified },
  { id: 'scheme', title: 'Scheme' },
  { id: 'health', title: 'Safety' },
];

export interface Listing {
  folder: string;
  /** What was searched for, if anything. */
  query: string;
  /** The entries are then the pictures and films, also of the folders below, newest first. */
  isTimeline: boolean;
  entries: Entry[];
  /** Whether a search has more matches than these. */
  isCutShort: boolean;
  /** Whether the folder has been moved or removed. */
  isGone: boolean;
}

/** The order of the files, which this device remembers. */
export function useOrder(): [Order, (order: Order) => void] {
  const [order, setOrder] = useState<Order>(() => {
    const [by, direction] = recall('order')?.split(' ') ?? [];
    const column = COLUMNS.find(({ id, compare }) => id === by && compare);
    return { by: column?.id ?? 'name', isDescending: direction === 'down' };
  });
  const choose = (chosen: Order): void => {
    remember('order', `${chosen.by} ${chosen.isDescending ? 'down' : 'up'}`, 'device');
    setOrder(chosen);
  };
  return [order, choose];
}

/** A folder's entries, or what a search of the whole vault finds. Folders come first. */
export function useListing(
  folder: string,
  query: string,
  order: Order,
  isTimeline: boolean,
): { listing: Listing | undefined; error: unknown } {
  const vault = useVault();
  const load = useCallback(
    async (signal: AbortSignal): Promise<Listing> => {
      let found: Entry[] = [];
      if (query) {
        await sleep(TYPING_MS, signal);
        for await (const it of vault.search(query, { limit: MOST_FOUND + 1, signal }))
          found.push(it);
      } else {
        found = await vault.list({ path: folder });
      }
      const isCutShort = query !== '' && found.length > MOST_FOUND;
      const isGone = !query && found.length === 0 && (await vault.find(folder))?.type !== 'folder';
      const compare = comparisonFor(COLUMNS, order);
      if (isCutShort) found = found.slice(0, MOST_FOUND);
      if (isTimeline) {
        const { inTimeOrder } = await import('../photos/timeline.ts');
        const entries = await inTimeOrder(query ? found : vault.walk({ path: folder }), signal);
        return { folder, query, isTimeline, entries, isCutShort, isGone };
      }
      const entries = await sortInSlices(
        found,
        (a, b) => Number(a.type === 'file') - Number(b.type === 'file') || compare(a, b),
        signal,
      );
      return { folder, query, isTimeline, entries, isCutShort, isGone };
    },
    [vault, folder, query, order, isTimeline],
  );
  const { value, error } = useFromVault(load);
  // While the user types on, the last results stay.
  const isThisPlace = query ? value?.query !== '' : value?.query === '' && value.folder === folder;
  return { listing: isThisPlace && value?.isTimeline === isTimeline ? value : undefined, error };
}
