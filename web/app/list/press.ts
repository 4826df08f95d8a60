import type { DOMAttributes, MouseEvent, PointerEvent } from 'react';
import type { Overlays } from '../state/overlays.ts';
import { type Action, commandsFor } from './commands.ts';
import { showMenu } from './menu-button.tsx';
import { gestureOf } from './use-grid-keys.ts';
import type { List } from './use-list.ts';

// What the mouse and a finger do to one item of a list, be it a row or a tile.

const HOLD_MS = 450;
/** A press that moves less than this stays a press. */
const SLOP_PIXELS = { mouse: 5, touch: 10 };

export interface Pressable<Item> {
  list: List<Item>;
  actions: Action<Item>[];
  onOpen(item: Item): void;
  /** Called once, when the pointer starts to carry these away. */
  onDrag?(items: Item[], event: globalThis.PointerEvent): void;
}

/** The latest press. */
const press = {
  isTouch: false,
  /** Whether it was held or dragged, so that its end is no click. */
  isSpent: false,
  /** Of the item that it selected, which a second click opens. */
  key: undefined as string | undefined,
  hold: (): void => {},
};

/** Shows the selection's menu. An item that is not selected becomes the selection first. */
export function showItemMenu<Item>(
  overlays: Overlays,
  { list, actions }: Pressable<Item>,
  index: number,
  anchor: DOMRect,
): void {
  const item = list.items[index] as Item;
  if (!list.has(item)) list.pick(index, 'only');
  const chosen = list.has(item) ? list.selected : [item];
  showMenu(overlays, anchor, commandsFor(actions, chosen, list.items));
}

/**
 * For the element of one item. A click on a part that is marked `data-opens` opens it, and one on
 * `data-selects` adds it to the selection. A tap opens it, unless something is selected.
 */
export function pressHandlers<Item>(
  overlays: Overlays,
  target: Pressable<Item>,
  index: number,
): Pick<DOMAttributes<Element>, 'onPointerDown' | 'onClick' | 'onContextMenu' | 'onDragStart'> {
  return {
    onPointerDown: (event) => watch(event, target, index),
    onClick: (event) => click(event, target, index),
    onContextMenu(event) {
      event.preventDefault();
      if (press.isTouch) press.hold();
      else showItemMenu(overlays, target, index, new DOMRect(event.clientX, event.clientY));
    },
    // The browser would drag a picture or a link by itself.
    onDragStart: (event) => event.preventDefault(),
  };
}

function click<Item>(event: MouseEvent, { list, onOpen }: Pressable<Item>, index: number): void {
  const item = list.items[index] as Item;
  const part = event.target as Element;
  const gesture = gestureOf(event);
  const { isTouch, isSpent, key } = press;
  Object.assign(press, { isSpent: false, key: undefined });
  if (isSpent) {
    event.preventDefault();
    return;
  }
  if (part.closest('button')) return;
  if (part.closest('[data-selects]')) {
    list.pick(index, event.shiftKey ? 'add-range' : 'toggle');
    return;
  }
  event.preventDefault();
  if (isTouch && list.selected.length > 0) list.pick(index, 'toggle');
  else if (gesture !== 'only') list.pick(index, gesture);
  else if (event.detail > 1 && !isTouch) {
    // The first click of the two may have opened a folder, and put another item here.
    if (key === list.keyOf(item)) onOpen(item);
  } else if (isTouch || part.closest('[data-opens]')) onOpen(item);
  else {
    press.key = list.keyOf(item);
    list.pick(index, 'only');
  }
}

/** The mouse drags at once. A finger scrolls, unless it is held first, which selects the item. */
function watch<Item>(down: PointerEvent, { list, onDrag }: Pressable<Item>, index: number): void {
  const item = list.items[index] as Item;
  const isTouch = down.pointerType !== 'mouse';
  Object.assign(press, { isTouch, isSpent: false, hold: () => {} });
  if (down.button !== 0 || !down.isPrimary || (down.target as Element).closest('button')) return;
  const watching = new AbortController();
  const { signal } = watching;
  press.hold = () => {
    if (press.isSpent) return;
    press.isSpent = true;
    if (!list.has(item)) list.pick(index, 'toggle');
    // On the element, since it gets the finger's events even after it has scrolled out of the page.
    down.target.addEventListener('touchmove', keepFromScrolling, { passive: false });
  };
  const timer = isTouch ? setTimeout(press.hold, HOLD_MS) : undefined;
  const stop = (): void => {
    clearTimeout(timer);
    watching.abort();
  };
  const move = (event: globalThis.PointerEvent): void => {
    const distance = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY);
    if (distance < SLOP_PIXELS[isTouch ? 'touch' : 'mouse']) return;
    stop();
    if (!onDrag || (isTouch && !press.isSpent)) return;
    press.isSpent = true;
    if (list.has(item)) onDrag(list.selected, event);
    else if (isTouch) onDrag([...list.selected, item], event);
    else {
      list.pick(index, 'only');
      onDrag([item], event);
    }
  };
  addEventListener('pointermove', move, { signal });
  for (const type of ['pointerup', 'pointercancel']) addEventListener(type, stop, { signal });
}

function keepFromScrolling(event: Event): void {
  if (press.isSpent && event.cancelable) event.preventDefault();
}

// A browser lets a touch be kept from scrolling only if a listener was there before it began.
addEventListener('touchmove', keepFromScrolling, { passive: false });
addEventListener(
  'pointerdown',
  () => {
    press.isSpent = false;
  },
  { capture: true },
);
