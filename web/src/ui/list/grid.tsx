import './grid.css';
import { EllipsisVertical } from 'lucide-react';
import {
  type HTMLAttributes,
  type MouseEvent,
  type ReactNode,
  useEffectEvent,
  useId,
  useLayoutEffect,
  useRef,
} from 'react';
import type { Drive } from '../drive/drive.ts';
import { type Action, type Command, commandsFor } from './commands.ts';
import { GridHead, type HeadProps } from './grid-head.tsx';
import { useCommandKeys } from './keys.ts';
import { showMenu } from './menu-button.tsx';
import { ROW_PIXELS, topToShow, windowOf } from './row-window.ts';
import { gestureOf, useGridKeys } from './use-grid-keys.ts';
import { useViewport, viewportOf } from './use-viewport.ts';

interface Props<Item> extends HeadProps<Item> {
  label: string;
  drive: Drive;
  actions: Action<Item>[];
  /** Gets a button in every row. */
  quick: Action<Item>;
  /** The menu of the space below the rows. */
  backgroundCommands?: Command[];
  nameOf(item: Item): string;
  /** One cell a column. A click on what is marked `data-opens` opens the item. */
  cellsOf(item: Item): ReactNode;
  attributesOf?(item: Item, index: number): HTMLAttributes<HTMLTableRowElement>;
  onOpen(item: Item): void;
}

/**
 * A list of any length, to sort, select in and act on. Rows come and go as it scrolls, so the focus
 * stays on the table, which points to the row that the keyboard is on.
 */
export function Grid<Item>(props: Props<Item>): ReactNode {
  const { label, drive, list, actions, quick, nameOf, onOpen } = props;
  const { items, cursor, cursorKey, selected } = list;
  const scroller = useRef<HTMLDivElement>(null);
  const table = useRef<HTMLTableElement>(null);
  const press = useRef({ isTouch: false, key: '' });
  const cursorId = useId();
  const viewport = useViewport(scroller);
  const { first, end, pixelsAbove, pixelsBelow } = windowOf(items.length, viewport);

  const reveal = (index: number): void => {
    const element = scroller.current as HTMLElement;
    if (index !== -1) element.scrollTop = topToShow(index, items.length, viewportOf(element));
  };
  const revealCursor = useEffectEvent((_key: unknown) => reveal(cursor));
  useLayoutEffect(() => revealCursor(cursorKey), [cursorKey]);

  const showRowMenu = (index: number, anchor: DOMRect): void => {
    const item = items[index] as Item;
    if (!list.has(item)) list.pick(index, 'only');
    const commands = commandsFor(actions, drive, list.has(item) ? selected : [item], items);
    showMenu(drive.overlays, anchor, commands);
  };
  useCommandKeys(commandsFor(actions, drive, selected, items));
  useGridKeys({
    list,
    grid: table.current,
    rowsInSight: Math.max(1, Math.floor(viewport.height / ROW_PIXELS) - 1),
    nameOf,
    reveal,
    open: onOpen,
    showMenu(index) {
      const row = document.getElementById(cursorId) ?? (scroller.current as HTMLElement);
      const { left, top } = row.getBoundingClientRect();
      showRowMenu(index, new DOMRect(left + 4 * ROW_PIXELS, top + ROW_PIXELS / 2));
    },
  });

  const onRowClick = (event: MouseEvent, item: Item, index: number): void => {
    const part = event.target as Element;
    const gesture = gestureOf(event);
    const { isTouch, key } = press.current;
    if (part.closest('button')) return;
    if (part.closest('.column-check')) {
      list.pick(index, event.shiftKey ? 'add-range' : 'toggle');
      return;
    }
    event.preventDefault();
    if (isTouch && selected.length > 0) list.pick(index, 'toggle');
    else if (gesture !== 'only') list.pick(index, gesture);
    else if (event.detail > 1 && !isTouch) {
      // The first click of the two may have opened a folder, and put another row here.
      if (key === list.keyOf(item)) onOpen(item);
    } else if (isTouch || part.closest('[data-opens]')) {
      press.current.key = '';
      onOpen(item);
    } else {
      press.current.key = list.keyOf(item);
      list.pick(index, 'only');
    }
  };
  const onRowMenu = (event: MouseEvent, index: number): void => {
    event.preventDefault();
    // A long press starts a selection.
    if (press.current.isTouch) list.pick(index, 'toggle');
    else showRowMenu(index, new DOMRect(event.clientX, event.clientY));
  };

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: Esc and the list's own menu button do the same
    <div
      className="grid-scroller"
      ref={scroller}
      onPointerDown={({ pointerType }) => {
        press.current.isTouch = pointerType === 'touch';
      }}
      onClick={({ target }) => target === scroller.current && list.clear()}
      onContextMenu={(event) => {
        event.preventDefault();
        if (event.target !== scroller.current) return;
        const anchor = new DOMRect(event.clientX, event.clientY);
        showMenu(drive.overlays, anchor, props.backgroundCommands ?? []);
      }}
    >
      <table
        ref={table}
        className="grid"
        // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: ARIA's own pattern for a table to select in
        role="grid"
        tabIndex={0}
        aria-label={label}
        aria-multiselectable
        aria-rowcount={items.length + 1}
        aria-activedescendant={cursor >= first && cursor < end ? cursorId : undefined}
        onFocus={({ target, currentTarget }) => {
          if (target.closest('tbody')) currentTarget.focus({ preventScroll: true });
        }}
      >
        <GridHead {...props} />
        <Spacer pixels={pixelsAbove} />
        <tbody>
          {items.slice(first, end).map((item, offset) => {
            const index = first + offset;
            const name = nameOf(item);
            return (
              <tr
                key={list.keyOf(item)}
                id={index === cursor ? cursorId : undefined}
                aria-rowindex={index + 2}
                aria-selected={list.has(item)}
                onClick={(event) => onRowClick(event, item, index)}
                onContextMenu={(event) => onRowMenu(event, index)}
                {...props.attributesOf?.(item, index)}
              >
                <td className="column-check">
                  <input
                    type="checkbox"
                    tabIndex={-1}
                    aria-label={`Select ${name}`}
                    checked={list.has(item)}
                    readOnly
                  />
                </td>
                {props.cellsOf(item)}
                <td className="column-actions">
                  <button
                    type="button"
                    className="icon-button quick"
                    tabIndex={-1}
                    aria-label={`${quick.label} ${name}`}
                    title={quick.label}
                    onClick={() => quick.run(drive, [item], items)}
                  >
                    <quick.icon size={17} />
                  </button>
                  <button
                    type="button"
                    className="icon-button"
                    tabIndex={-1}
                    aria-label={`Actions for ${name}`}
                    aria-haspopup="menu"
                    title="Actions"
                    onClick={(event) =>
                      showRowMenu(index, event.currentTarget.getBoundingClientRect())
                    }
                  >
                    <EllipsisVertical size={17} />
                  </button>
                </td>
              </tr>
            );
          })}
        </tbody>
        <Spacer pixels={pixelsBelow} />
      </table>
    </div>
  );
}

/** Takes the room of the rows that are out of sight. */
function Spacer({ pixels }: { pixels: number }): ReactNode {
  return (
    pixels > 0 && (
      <tbody aria-hidden="true">
        <tr style={{ height: pixels }} />
      </tbody>
    )
  );
}
