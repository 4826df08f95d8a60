/** As in grid.css, at the usual size of text. */
export const ROW_PIXELS = 48;
/**
 * Firefox lays out nothing taller than 17.9 million pixels, and Chromium 33.5 million of the
 * screen's own. A longer list scrolls within this height, and skips rows as it goes.
 */
const MOST_PIXELS = 7_200_000;
const SPARE_ROWS = 6;

/** The part of the scroller that rows show in. */
export interface Viewport {
  top: number;
  height: number;
  rowPixels: number;
}

export interface RowWindow {
  first: number;
  /** One past the last. */
  end: number;
  pixelsAbove: number;
  pixelsBelow: number;
}

function slotsOf(rows: number, { rowPixels }: Viewport): number {
  return Math.min(rows, Math.floor(MOST_PIXELS / rowPixels));
}

function lastTop(rows: number, viewport: Viewport): number {
  return Math.max(0, slotsOf(rows, viewport) * viewport.rowPixels - viewport.height);
}

function skippedRows(rows: number, viewport: Viewport): number {
  const extra = rows - slotsOf(rows, viewport);
  if (extra === 0) return 0;
  return Math.round(extra * Math.min(1, Math.max(0, viewport.top / lastTop(rows, viewport))));
}

/** The rows that are worth drawing. */
export function windowOf(rows: number, viewport: Viewport): RowWindow {
  const { rowPixels } = viewport;
  const slots = slotsOf(rows, viewport);
  const top = Math.min(viewport.top, lastTop(rows, viewport));
  const first = Math.max(0, Math.floor(top / rowPixels) - SPARE_ROWS);
  const end = Math.min(slots, Math.ceil((top + viewport.height) / rowPixels) + SPARE_ROWS);
  const skipped = skippedRows(rows, viewport);
  return {
    first: first + skipped,
    end: end + skipped,
    pixelsAbove: first * rowPixels,
    pixelsBelow: (slots - end) * rowPixels,
  };
}

/** Where to scroll so that a row is in sight. */
export function topToShow(index: number, rows: number, viewport: Viewport): number {
  const { top, height, rowPixels } = viewport;
  const start = (index - skippedRows(rows, viewport)) * rowPixels;
  const nearest = Math.min(start, Math.max(top, start + rowPixels - height));
  if (nearest === top || rows === slotsOf(rows, viewport)) return nearest;
  return Math.round((index / (rows - 1)) * lastTop(rows, viewport));
}
