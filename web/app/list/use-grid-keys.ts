import { useRef } from 'react';
import { useKeys } from './keys.ts';
import type { Gesture } from './selection.ts';
import type { List } from './use-list.ts';

/** Letters that come within this time spell one name. */
const SPELLING_MS = 800;

interface Target<Item> {
  list: List<Item>;
  grid: HTMLElement | null;
  rowsInSight: number;
  /** For items that lie side by side, as tiles do: the one this many rows further down. */
  below?(index: number, rows: number): number;
  nameOf(item: Item): string;
  reveal(index: number): void;
  open(item: Item): void;
  showMenu(index: number): void;
}

export function gestureOf(event: Pick<KeyboardEvent, 'ctrlKey' | 'metaKey' | 'shiftKey'>): Gesture {
  const isAdding = event.ctrlKey || event.metaKey;
  if (event.shiftKey) return isAdding ? 'add-range' : 'range';
  return isAdding ? 'toggle' : 'only';
}

/** The keys of a file manager. Most also work while the focus is merely near the list. */
export function useGridKeys<Item>(target: Target<Item>): void {
  const { list, grid, rowsInSight, below, nameOf } = target;
  const { items, cursor } = list;
  const spelling = useRef({ text: '', time: -Infinity });
  // When its row has gone, the cursor goes on from where it was.
  const lastCursor = useRef(0);
  if (cursor !== -1) lastCursor.current = cursor;

  const goTo = (wanted: number, gesture: Gesture): void => {
    const index = Math.max(0, Math.min(items.length - 1, wanted));
    list.pick(index, gesture === 'toggle' ? 'point' : gesture);
    target.reveal(index);
    grid?.focus({ preventScroll: true });
  };
  const isSpelling = (time: number): boolean => time - spelling.current.time < SPELLING_MS;
  const spell = ({ key, timeStamp }: KeyboardEvent): void => {
    const text = (isSpelling(timeStamp) ? spelling.current.text : '') + key.toLowerCase();
    spelling.current = { text, time: timeStamp };
    const from = text.length === 1 ? cursor + 1 : cursor;
    const matches = (item: Item): boolean => nameOf(item).toLowerCase().startsWith(text);
    const later = items.findIndex((item, index) => index >= from && matches(item));
    const found = later === -1 ? items.findIndex(matches) : later;
    if (found !== -1) goTo(found, 'only');
  };

  useKeys((key, event) => {
    const focused = event.target as Element;
    const step = (by: number): number => (cursor === -1 ? lastCursor.current : cursor + by);
    const down = (rows: number): number =>
      below && cursor !== -1 ? below(cursor, rows) : step(rows);
    const places: Record<string, number> = {
      ...(below && { ArrowRight: step(1), ArrowLeft: step(-1) }),
      ArrowDown: down(1),
      ArrowUp: down(-1),
      PageDown: down(rowsInSight),
      PageUp: down(-rowsInSight),
      Home: 0,
      End: items.length,
    };
    const place = event.altKey ? undefined : places[event.key];
    const item = items[cursor];
    if (focused.closest('aside, .shell-dock, :popover-open')) return false;
    if (place !== undefined) goTo(place, gestureOf(event));
    else if (key === 'Mod+A') list.selectAll();
    else if (key === 'Escape' && list.selected.length > 0) list.clear();
    else if (focused !== grid && focused !== document.body && focused.tagName !== 'H1')
      return false;
    else if (key === 'Enter' && item) target.open(item);
    else if ((key === 'Shift+F10' || key === 'ContextMenu') && item) target.showMenu(cursor);
    else if (event.key === ' ' && !isSpelling(event.timeStamp)) list.pick(cursor, 'toggle');
    else if (/^(Shift\+)?[^/?]$/u.test(key)) spell(event);
    else return false;
    return true;
  });
}
