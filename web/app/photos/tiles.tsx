import './tiles.css';
import { Play } from 'lucide-react';
import {
  type ReactNode,
  type RefObject,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useState,
} from 'react';
import type { Entry } from '../../engine/index.ts';
import { EntryIcon } from '../files/entry-icon.tsx';
import { Name } from '../files/name.tsx';
import type { Viewport } from '../list/row-window.ts';
import { photoKindOf } from './kinds.ts';
import type { ThumbnailSource } from './thumbnail-loader.ts';
import { layOut, rowsIn, type Section, type TileLayout } from './tile-layout.ts';

/** Drawn above and below the viewport, so that their pictures are decoded before they show. */
const SPARE_PX = 200;
/** Thumbnails are fetched ahead in blocks of this many, since one row would not be worth a request. */
const BLOCK = 48;
const MOST_BLANK_MS = 400;

/** Follows the width of the element that the tiles are in. */
export function useTileLayout(
  holder: RefObject<HTMLElement | null>,
  sections: readonly Section[],
): TileLayout {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const element = holder.current as HTMLElement;
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    setWidth(element.clientWidth);
    observer.observe(element);
    return () => observer.disconnect();
  }, [holder]);
  return useMemo(() => {
    const remPx = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
    return layOut(width > 0 ? sections : [], width, remPx);
  }, [sections, width]);
}

interface RowsProps<Item> {
  items: readonly Item[];
  layout: TileLayout;
  viewport: Viewport;
  thumbnails: ThumbnailSource<Item>;
  /** An element with a key, the class "tile" and the role "gridcell". */
  tileOf(item: Item, index: number): ReactNode;
}

/** Those rows of a grid of tiles that are in sight. */
export function TileRows<Item>(props: RowsProps<Item>): ReactNode {
  const { items, layout, viewport, thumbnails, tileOf } = props;
  const around = { top: viewport.top - SPARE_PX, height: viewport.height + 2 * SPARE_PX };
  const [firstRow, endRow] = rowsIn(layout, around);
  const rows = layout.rows.slice(firstRow, endRow);
  const start = BLOCK * Math.floor((rows[0]?.first ?? 0) / BLOCK);
  const end = BLOCK * Math.ceil((rows.at(-1)?.end ?? 0) / BLOCK);
  useEffect(() => {
    const before = items.slice(Math.max(0, start - BLOCK), start);
    thumbnails.expect(end > 0 ? [...items.slice(start, end + BLOCK), ...before] : []);
    return () => thumbnails.expect([]);
  }, [thumbnails, items, start, end]);
  return rows.map(({ top, height, first, end, title }, i) => (
    // biome-ignore lint/a11y/useSemanticElements lint/a11y/useFocusableInteractive: a table cannot be laid out so
    <div
      key={title === undefined ? first : `${first} title`}
      role="row"
      aria-rowindex={firstRow + i + 1}
      className="tile-row"
      style={{ top, height, gridTemplateColumns: `repeat(${layout.columns}, 1fr)` }}
    >
      {title === undefined ? (
        items.slice(first, end).map((item, column) => tileOf(item, first + column))
      ) : (
        // biome-ignore lint/a11y/useSemanticElements lint/a11y/useFocusableInteractive: as its row
        <div role="rowheader" className="tile-title">
          {title}
        </div>
      )}
    </div>
  ));
}

interface FaceProps<Item> {
  item: Item;
  thumbnails: ThumbnailSource<Item>;
  /** A film's length. */
  seconds?: number | undefined;
}

type Shown = Pick<Entry, 'type' | 'name' | 'link'> & { size?: number };

/** An item's thumbnail, or its icon while it has none. Give it another key for other content. */
export function TileFace<Item extends Shown>({
  item,
  thumbnails,
  seconds,
}: FaceProps<Item>): ReactNode {
  const [url, setUrl] = useState<string>();
  // Most pictures come at once, and drawing an icon before each would slow the scrolling.
  const [isBlank, setIsBlank] = useState(photoKindOf(item) !== undefined);
  const load = useEffectEvent((signal: AbortSignal) => thumbnails.get(item, signal));
  useEffect(() => {
    const leaving = new AbortController();
    const waiting = setTimeout(() => setIsBlank(false), MOST_BLANK_MS);
    let made: string | undefined;
    void load(leaving.signal)
      // It gets its icon, and opening the file tells the cause.
      .catch(() => undefined)
      .then((bytes) => {
        if (leaving.signal.aborted) return;
        clearTimeout(waiting);
        made = bytes && URL.createObjectURL(new Blob([bytes], { type: 'image/jpeg' }));
        setUrl(made);
        setIsBlank(false);
      });
    return () => {
      leaving.abort();
      clearTimeout(waiting);
      if (made) URL.revokeObjectURL(made);
    };
  }, []);
  if (isBlank) return null;
  return (
    <>
      {url ? (
        <img
          src={url}
          alt=""
          decoding="async"
          draggable={false}
          onError={() => setUrl(undefined)}
        />
      ) : (
        <EntryIcon entry={item} />
      )}
      <span className="tile-name">
        <Name of={item.name} />
      </span>
      {url && photoKindOf(item) === 'video' && (
        <span className="tile-film">
          <Play size={11} fill="currentColor" />
          {seconds !== undefined && lengthOf(seconds)}
        </span>
      )}
    </>
  );
}

function lengthOf(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;
}
