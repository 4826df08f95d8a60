import { type ReactNode, useMemo, useRef } from 'react';
import { type Entry, legibleName } from '../../engine/index.ts';
import { usePageViewport } from '../list/use-viewport.ts';
import type { ThumbnailSource } from './thumbnail-loader.ts';
import { TileFace, TileRows, useTileLayout } from './tiles.tsx';

interface Props<Item> {
  label: string;
  items: readonly Item[];
  thumbnails: ThumbnailSource<Item>;
  secondsOf?(item: Item): number | undefined;
  onOpen(item: Item): void;
}

/** Tiles that open at a click, with nothing to select. It scrolls with the whole page. */
export function Gallery<Item extends Pick<Entry, 'type' | 'name' | 'path' | 'link'>>(
  props: Props<Item>,
): ReactNode {
  const { label, items, thumbnails, secondsOf, onOpen } = props;
  const grid = useRef<HTMLDivElement>(null);
  const layout = useTileLayout(
    grid,
    useMemo(() => [{ count: items.length }], [items]),
  );
  const viewport = usePageViewport(grid);
  return (
    // biome-ignore lint/a11y/useSemanticElements: a table cannot be laid out so
    <div
      ref={grid}
      role="grid"
      className="tiles"
      aria-label={label}
      aria-rowcount={layout.rows.length}
      style={{ height: layout.height }}
    >
      <TileRows
        {...{ items, layout, viewport, thumbnails }}
        tileOf={(item) => (
          // biome-ignore lint/a11y/useSemanticElements lint/a11y/useFocusableInteractive: its button takes the focus
          <div key={`${item.type} ${item.path}`} role="gridcell" className="tile">
            <button
              type="button"
              className="tile-face"
              aria-label={legibleName(item.name)}
              onClick={() => onOpen(item)}
            >
              <TileFace item={item} thumbnails={thumbnails} seconds={secondsOf?.(item)} />
            </button>
          </div>
        )}
      />
    </div>
  );
}
