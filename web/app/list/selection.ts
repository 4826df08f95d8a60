/** By key, so that it outlasts a new order or a fresh listing. */
export interface Selection {
  keys: ReadonlySet<string>;
  /** Where a range starts. */
  anchor?: string | undefined;
  /** The row that the keyboard is on. */
  cursor?: string | undefined;
}

export type Gesture =
  /** A plain click. */
  | 'only'
  /** With Ctrl, or on the check box. */
  | 'toggle'
  /** With Shift. */
  | 'range'
  /** With both. */
  | 'add-range'
  /** Moves the cursor, and selects nothing. */
  | 'point';

export const NOTHING: Selection = { keys: new Set() };

export function select<Item>(
  before: Selection,
  items: readonly Item[],
  keyOf: (item: Item) => string,
  index: number,
  gesture: Gesture,
): Selection {
  const item = items[index];
  if (item === undefined) return before;
  const cursor = keyOf(item);
  if (gesture === 'point') return { ...before, cursor };
  const keys = new Set(gesture === 'toggle' || gesture === 'add-range' ? before.keys : []);
  if (gesture === 'only' || gesture === 'toggle') {
    if (!keys.delete(cursor)) keys.add(cursor);
    return { keys, anchor: cursor, cursor };
  }
  const anchor = before.anchor ?? before.cursor;
  const found = items.findIndex((it) => keyOf(it) === anchor);
  const start = found === -1 ? index : found;
  for (const it of items.slice(Math.min(start, index), Math.max(start, index) + 1)) {
    keys.add(keyOf(it));
  }
  return { keys, anchor: found === -1 ? cursor : anchor, cursor };
}
