import { firstIndex } from '../../engine/index.ts';

const GAP_PX = 4;
const LEAST_TILE_PX = { narrow: 96, wide: 150 };
const NARROW_PX = 560;
const TITLE_REM = 2.75;

/** Consecutive items, under a title if it has one. */
export interface Section {
  title?: string | undefined;
  count: number;
}

/** A title, or the tiles from `first` up to `end`. */
export interface TileRow {
  top: number;
  height: number;
  first: number;
  end: number;
  title?: string;
  /** The title that its tiles come under. */
  under?: string | undefined;
}

export interface TileLayout {
  columns: number;
  rows: TileRow[];
  height: number;
}

export function layOut(sections: readonly Section[], width: number, remPx: number): TileLayout {
  const least = (LEAST_TILE_PX[width < NARROW_PX ? 'narrow' : 'wide'] * remPx) / 16;
  const columns = Math.max(2, Math.floor(width / (least + GAP_PX)));
  const tilePx = Math.max(1, Math.round((width + GAP_PX) / columns));
  const rows: TileRow[] = [];
  let [top, first] = [0, 0];
  const add = (row: Omit<TileRow, 'top' | 'first'>): void => {
    rows.push({ ...row, top, first });
    [top, first] = [top + row.height, row.end];
  };
  for (const { title, count } of sections) {
    const end = first + count;
    if (title !== undefined) add({ title, height: Math.round(TITLE_REM * remPx), end: first });
    while (first < end) add({ under: title, height: tilePx, end: Math.min(end, first + columns) });
  }
  return { columns, rows, height: top };
}

/** The indexes of the rows that reach into the viewport: the first, and one past the last. */
export function rowsIn(
  { rows }: TileLayout,
  { top, height }: Pick<TileRow, 'top' | 'height'>,
): [number, number] {
  return [
    firstIndex(rows, (row) => row.top + row.height > top),
    firstIndex(rows, (row) => row.top >= top + height),
  ];
}

export function rowOfItem({ rows }: TileLayout, index: number): number {
  return firstIndex(rows, ({ end }) => end > index);
}

/** The item that lies this many rows of tiles below another, or nearest to there. */
export function itemBelow(layout: TileLayout, index: number, steps: number): number {
  let at = rowOfItem(layout, index);
  let row = layout.rows[at] as TileRow;
  const column = index - row.first;
  for (let left = Math.abs(steps); left > 0; ) {
    at += Math.sign(steps);
    const next = layout.rows[at];
    if (!next) break;
    if (next.title === undefined) [row, left] = [next, left - 1];
  }
  return Math.min(row.first + column, row.end - 1);
}
