/** As in grid.css. */
export const ROW_PIXELS = 48;
/**
 * Firefox lays out nothing taller than 17.9 million pixels, and Chromium 33.5 million of the
 * screen's own. A longer list scrolls within this many slots, and skips rows as it goes.
 */
const MOST_SLOTS = 150_000;
const SPARE_ROWS = 6;

/** The part of the scroller that rows show in. */
export interface Viewport {
  top: number;
  height: number;
}

export interface RowWindow {
  first: number;
  /** One past the last. */
  end: number;
  pixelsAbove: number;
  pixelsBelow: number;
}

function lastTop(rows: number, height: number): number {
  return Math.max(0, Math.min(rows, MOST_SLOTS) * ROW_PIXELS - height);
}

function skippedRows(rows: number, { top, height }: Viewport): number {
  if (rows <= MOST_SLOTS) return 0;
  return Math.round((rows - MOST_SLOTS) * Math.min(1, Math.max(0, top / lastTop(rows, height))));
}

/** The rows that are worth drawing. */
export function windowOf(rows: number, viewport: Viewport): RowWindow {
  const slots = Math.min(rows, MOST_SLOTS);
  const top = Math.min(viewport.top, lastTop(rows, viewport.height));
  const first = Math.max(0, Math.floor(top / ROW_PIXELS) - SPARE_ROWS);
  const end = Math.min(slots, Math.ceil((top + viewport.height) / ROW_PIXELS) + SPARE_ROWS);
  const skipped = skippedRows(rows, viewport);
  return {
    first: first + skipped,
    end: end + skipped,
    pixelsAbove: first * ROW_PIXELS,
    pixelsBelow: (slots - end) * ROW_PIXELS,
  };
}

/** Where to scroll so that a row is in sight. */
export function topToShow(index: number, rows: number, viewport: Viewport): number {
  const { top, height } = viewport;
  const start = (index - skippedRows(rows, viewport)) * ROW_PIXELS;
  const nearest = Math.min(start, Math.max(top, start + ROW_PIXELS - height));
  if (nearest === top || rows <= MOST_SLOTS) return nearest;
  return Math.round((index / (rows - 1)) * lastTop(rows, height));
}
