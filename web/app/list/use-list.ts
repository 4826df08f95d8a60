import { useMemo, useState } from 'react';
import { type Gesture, NOTHING, type Selection, select } from './selection.ts';

/** Rows, and which of them are selected. */
export interface List<Item> {
  items: readonly Item[];
  keyOf(item: Item): string;
  selected: Item[];
  /** The row that the keyboard is on, or -1. */
  cursor: number;
  /** Changes whenever the user moves the cursor, as opposed to rows moving under it. */
  cursorKey: string | undefined;
  has(item: Item): boolean;
  pick(index: number, gesture: Gesture): void;
  selectAll(): void;
  clear(): void;
}

/** Another `place` starts with nothing selected. */
export function useList<Item>(
  items: readonly Item[],
  keyOf: (item: Item) => string,
  place: string,
): List<Item> {
  const [state, setState] = useState({ place, selection: NOTHING });
  if (state.place !== place) setState({ place, selection: NOTHING });
  const { keys, cursor: cursorKey } = state.selection;
  const change = (next: (before: Selection) => Selection): void =>
    setState((before) => ({ place, selection: next(before.selection) }));
  const selected = useMemo(
    () => (keys.size === 0 ? [] : items.filter((item) => keys.has(keyOf(item)))),
    [items, keys, keyOf],
  );
  const cursor = useMemo(
    () => (cursorKey === undefined ? -1 : items.findIndex((item) => keyOf(item) === cursorKey)),
    [items, cursorKey, keyOf],
  );
  // Drops the keys of rows that have left the list, so that they do not come back selected.
  if (keys.size > selected.length) {
    change((before) => ({ ...before, keys: new Set(selected.map(keyOf)) }));
  }
  return {
    items,
    keyOf,
    selected,
    cursor,
    cursorKey,
    has: (item) => keys.has(keyOf(item)),
    pick: (index, gesture) => change((before) => select(before, items, keyOf, index, gesture)),
    selectAll: () => change((before) => ({ ...before, keys: new Set(items.map(keyOf)) })),
    clear: () => change(({ cursor }) => ({ keys: NOTHING.keys, cursor })),
  };
}
