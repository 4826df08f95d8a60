import './drop.css';
import type { Entry } from '../../engine/index.ts';
import type { Organiser } from '../organise/organiser.ts';
import { nameOrCount, quoted } from '../words.ts';
import { canCopyInto, canMoveInto, nameOfFolder } from './places.ts';

// Pointer events carry the entries, since the browser's own dragging leaves out most touch screens.

/** This near to a list's top or bottom, the list scrolls. */
const EDGE_PIXELS = 48;
const PIXELS_PER_MS = 0.9;

/** Follows the pointer until it lets the entries go on whatever is marked `data-folder="PATH"`. */
export function dragEntries(organiser: Organiser, entries: Entry[], start: PointerEvent): void {
  const dragging = new AbortController();
  const listening = { signal: dragging.signal, capture: true };
  const label = document.body.appendChild(document.createElement('div'));
  label.className = 'drag-label';
  const scroller = scrollerAround(start.target as Element);
  let pointer = start;
  let isCopy = false;
  let spot: HTMLElement | undefined;

  const aim = (): void => {
    const { clientX: x, clientY: y } = pointer;
    const under = document.elementFromPoint(x, y)?.closest<HTMLElement>('[data-folder]');
    const folder = under?.dataset.folder;
    const fits = folder !== undefined && (isCopy ? canCopyInto : canMoveInto)(entries, folder);
    if (spot !== under || !fits) spot?.removeAttribute('data-drop-target');
    spot = (fits && under) || undefined;
    spot?.toggleAttribute('data-drop-target', true);
    const where = fits ? ` to ${quoted(nameOfFolder(folder))}` : '';
    label.textContent = `${isCopy ? 'Copy' : 'Move'} ${nameOrCount(entries)}${where}`;
    // Above the pointer, where no finger hides it.
    const left = Math.max(0, Math.min(x + 12, innerWidth - label.offsetWidth));
    label.style.translate = `${left}px ${Math.max(0, y - label.offsetHeight - 24)}px`;
  };
  const follow = (event: PointerEvent | KeyboardEvent): void => {
    if (event instanceof PointerEvent) {
      if (event.pointerId !== start.pointerId) return;
      pointer = event;
    }
    isCopy = event.ctrlKey || event.altKey;
    aim();
  };
  const end = (): void => {
    dragging.abort();
    label.remove();
    spot?.removeAttribute('data-drop-target');
  };
  const drop = (event: PointerEvent): void => {
    if (event.pointerId !== start.pointerId) return;
    follow(event);
    end();
    const folder = spot?.dataset.folder;
    if (folder === undefined) return;
    if (isCopy) organiser.copyInto(entries, folder);
    else organiser.moveInto(entries, folder);
  };
  const onKey = (event: KeyboardEvent): void => {
    // The list's own keys would change what is being carried.
    event.preventDefault();
    if (event.key === 'Escape') end();
    else follow(event);
  };
  const scroll = (last: number, now: number): void => {
    if (dragging.signal.aborted || !scroller) return;
    const speed = pullOf(scroller.getBoundingClientRect(), pointer) * PIXELS_PER_MS;
    if (speed !== 0) {
      scroller.scrollTop += speed * (now - last);
      aim();
    }
    requestAnimationFrame((next) => scroll(now, next));
  };

  addEventListener('pointermove', follow, listening);
  addEventListener('pointerup', drop, listening);
  addEventListener('keydown', onKey, listening);
  addEventListener('keyup', onKey, listening);
  addEventListener('pointercancel', end, listening);
  addEventListener('popstate', end, listening);
  follow(start);
  requestAnimationFrame((now) => scroll(now, now));
}

function scrollerAround(element: Element | null): Element | undefined {
  if (!element) return undefined;
  const scrolls = getComputedStyle(element).overflowY === 'auto';
  return scrolls ? element : scrollerAround(element.parentElement);
}

/** From −1 at the top edge to 1 at the bottom. It is 0 in the middle, and over the breadcrumbs. */
function pullOf({ top, bottom, left, right }: DOMRect, { clientX, clientY }: PointerEvent): number {
  if (clientX < left || clientX > right || clientY < top) return 0;
  const depth = (pixels: number): number => Math.max(0, Math.min(1, 1 - pixels / EDGE_PIXELS));
  return depth(bottom - clientY) - depth(clientY - top);
}
