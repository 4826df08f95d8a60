import '../list/grid.css';
import './file-tiles.css';
import { EllipsisVertical } from 'lucide-react';
import {
  memo,
  type ReactNode,
  useEffectEvent,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from 'react';
import { type Entry, type FileEntry, legibleName, thumbnailOf } from '../../engine/index.ts';
import { useVault } from '../drive/use-vault.ts';
import type { useEntryItems } from '../files/use-entry-items.ts';
import { ActionBar } from '../list/action-bar.tsx';
import { type Command, commandsFor } from '../list/commands.ts';
import { SelectAll } from '../list/grid-head.tsx';
import { useCommandKeys } from '../list/keys.ts';
import { showMenu } from '../list/menu-button.tsx';
import type { Order } from '../list/order.ts';
import { type Pressable, pressHandlers, showItemMenu } from '../list/press.ts';
import { useGridKeys } from '../list/use-grid-keys.ts';
import { useScrollMemory } from '../list/use-scroll-memory.ts';
import { useViewport } from '../list/use-viewport.ts';
import { useOverlays } from '../state/overlays.ts';
import { itemBelow, rowOfItem, rowsIn } from './tile-layout.ts';
import { TileFace, TileRows, useTileLayout } from './tiles.tsx';
import { monthsOf } from './timeline.ts';
import { keyOfVersion, VaultThumbnails } from './vault-thumbnails.ts';

interface Props extends Pressable<Entry>, Pick<ReturnType<typeof useEntryItems>, 'attributesOf'> {
  order: Order;
  /** The entries are then files in time order, and get a title for each month. */
  isTimeline: boolean;
  backgroundCommands: Command[];
  place: string;
  scrollTops: Map<string, number>;
}

/** The vault's entries as tiles, with the selection, the keys and the menus of the list. */
export function FileTiles(props: Props): ReactNode {
  const { list, actions, isTimeline } = props;
  const { items, cursor, cursorKey } = list;
  const overlays = useOverlays();
  const thumbnails = VaultThumbnails.of(useVault());
  const scroller = useRef<HTMLDivElement>(null);
  const grid = useRef<HTMLDivElement>(null);
  const cursorId = useId();
  const sections = useMemo(
    () => (isTimeline ? monthsOf(items as FileEntry[]) : [{ count: items.length }]),
    [items, isTimeline],
  );
  const layout = useTileLayout(grid, sections);
  const viewport = useViewport(scroller);
  const isLaidOut = layout.rows.length > 0;
  const [firstRow, endRow] = rowsIn(layout, viewport);
  const cursorRow = cursor === -1 ? -1 : rowOfItem(layout, cursor);

  const reveal = (index: number): void => {
    const element = scroller.current as HTMLElement;
    const row = layout.rows[rowOfItem(layout, index)];
    if (index === -1 || !row) return;
    const least = row.top + row.height - element.clientHeight;
    element.scrollTop = index === 0 ? 0 : Math.min(row.top, Math.max(element.scrollTop, least));
  };
  useScrollMemory(scroller, isLaidOut ? props.place : undefined, props.scrollTops);
  const revealCursor = useEffectEvent((..._causes: unknown[]) => reveal(cursor));
  useLayoutEffect(() => revealCursor(cursorKey, isLaidOut), [cursorKey, isLaidOut]);

  useCommandKeys(commandsFor(actions, list.selected, items));
  useGridKeys({
    list,
    grid: grid.current,
    rowsInSight: Math.max(1, endRow - firstRow - 2),
    below: (index, rows) => itemBelow(layout, index, rows),
    nameOf: ({ name }) => name,
    reveal,
    open: props.onOpen,
    showMenu(index) {
      const tile = document.getElementById(cursorId) ?? (scroller.current as HTMLElement);
      const { x, y, width } = tile.getBoundingClientRect();
      showItemMenu(overlays, props, index, new DOMRect(x + width / 2, y + width / 2));
    },
  });

  const isBackground = (target: EventTarget): boolean => !(target as Element).closest('.tile');
  return (
    <div className="grid-frame tiles-frame">
      <ActionBar {...props} />
      <div className="tiles-head">
        <SelectAll list={list} />
        <span>{isTimeline ? 'By date taken' : `By ${props.order.by}`}</span>
        <span>{layout.rows[firstRow]?.under}</span>
      </div>
      {/* biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: Esc and the folder's menu button do the same */}
      <div
        ref={scroller}
        className="grid-scroller tiles-scroller"
        onClick={({ target }) => isBackground(target) && list.clear()}
        onContextMenu={(event) => {
          event.preventDefault();
          const anchor = new DOMRect(event.clientX, event.clientY);
          if (isBackground(event.target)) showMenu(overlays, anchor, props.backgroundCommands);
        }}
      >
        {/* biome-ignore lint/a11y/useSemanticElements: a table cannot be laid out so */}
        <div
          ref={grid}
          role="grid"
          className="tiles"
          tabIndex={0}
          aria-label={isTimeline ? 'Pictures and films' : 'Files and folders'}
          aria-multiselectable
          aria-rowcount={layout.rows.length}
          aria-activedescendant={cursorRow >= firstRow && cursorRow < endRow ? cursorId : undefined}
          style={{ height: layout.height }}
          onFocus={({ currentTarget }) => currentTarget.focus({ preventScroll: true })}
        >
          <TileRows
            {...{ items, layout, viewport, thumbnails }}
            tileOf={(entry, index) => (
              <FileTile
                key={keyOfVersion(entry)}
                tiles={props}
                index={index}
                id={index === cursor ? cursorId : undefined}
              />
            )}
          />
        </div>
      </div>
    </div>
  );
}

/** Scrolling changes none of its props, so only the tiles that come into sight are drawn. */
const FileTile = memo(function FileTile(props: {
  tiles: Props;
  index: number;
  id: string | undefined;
}): ReactNode {
  const { tiles, index, id } = props;
  const overlays = useOverlays();
  const thumbnails = VaultThumbnails.of(useVault());
  const entry = tiles.list.items[index] as Entry;
  const isSelected = tiles.list.has(entry);
  const isSelecting = tiles.list.selected.length > 0;
  const [isHovered, setIsHovered] = useState(false);
  const name = legibleName(entry.name);
  const seconds = entry.type === 'file' ? thumbnailOf(entry)?.seconds : undefined;
  return (
    // biome-ignore lint/a11y/useSemanticElements lint/a11y/useFocusableInteractive: the grid keeps the focus
    <div
      id={id}
      role="gridcell"
      className="tile"
      aria-label={name}
      aria-selected={isSelected}
      onPointerEnter={({ pointerType }) => setIsHovered(pointerType === 'mouse')}
      onPointerLeave={() => setIsHovered(false)}
      {...pressHandlers(overlays, tiles, index)}
      {...tiles.attributesOf(entry)}
    >
      <div className="tile-face" data-opens={!isSelecting || undefined}>
        <TileFace item={entry} thumbnails={thumbnails} seconds={seconds} />
      </div>
      {(isHovered || isSelecting) && (
        <span className="tile-check" data-selects>
          <input
            type="checkbox"
            tabIndex={-1}
            aria-label={`Select ${name}`}
            checked={isSelected}
            readOnly
          />
        </span>
      )}
      {isHovered && (
        <button
          type="button"
          className="icon-button tile-menu"
          tabIndex={-1}
          aria-label={`Actions for ${name}`}
          aria-haspopup="menu"
          onClick={(event) =>
            showItemMenu(overlays, tiles, index, event.currentTarget.getBoundingClientRect())
          }
        >
          <EllipsisVertical size={17} />
        </button>
      )}
    </div>
  );
});
