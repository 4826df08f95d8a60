import { EllipsisVertical } from 'lucide-react';
import { type HTMLAttributes, type MouseEvent, memo, type ReactNode } from 'react';
import type { Overlays } from '../state/overlays.ts';
import { useOverlays } from '../state/overlays.ts';
import { type Action, commandsFor } from './commands.ts';
import { showMenu } from './menu-button.tsx';
import { gestureOf } from './use-grid-keys.ts';
import type { List } from './use-list.ts';

/** What all the rows of a grid share. */
export interface Rows<Item> {
  list: List<Item>;
  actions: Action<Item>[];
  /** Gets a button in every row. */
  quick: Action<Item>;
  nameOf(item: Item): string;
  /** One cell a column. A click on what is marked `data-opens` opens the item. */
  cellsOf(item: Item): ReactNode;
  attributesOf?(item: Item, index: number): HTMLAttributes<HTMLTableRowElement>;
  onOpen(item: Item): void;
}

/** The grid's latest press. */
export interface Press {
  isTouch: boolean;
  /** Of the row that it selected, which a second click opens. */
  key: string | undefined;
}

interface Props<Item> {
  rows: Rows<Item>;
  index: number;
  id: string | undefined;
  press: Press;
}

/** Shows the selection's menu. A row that is not selected becomes the selection first. */
export function showRowMenu<Item>(
  overlays: Overlays,
  rows: Rows<Item>,
  index: number,
  anchor: DOMRect,
): void {
  const { list, actions } = rows;
  const item = list.items[index] as Item;
  if (!list.has(item)) list.pick(index, 'only');
  const chosen = list.has(item) ? list.selected : [item];
  showMenu(overlays, anchor, commandsFor(actions, chosen, list.items));
}

function Row<Item>({ rows, index, id, press }: Props<Item>): ReactNode {
  const overlays = useOverlays();
  const { list, quick, onOpen } = rows;
  const item = list.items[index] as Item;
  const name = rows.nameOf(item);
  const onClick = (event: MouseEvent): void => {
    const part = event.target as Element;
    const gesture = gestureOf(event);
    const { isTouch, key } = press;
    press.key = undefined;
    if (part.closest('button')) return;
    if (part.closest('.column-check')) {
      list.pick(index, event.shiftKey ? 'add-range' : 'toggle');
      return;
    }
    event.preventDefault();
    if (isTouch && list.selected.length > 0) list.pick(index, 'toggle');
    else if (gesture !== 'only') list.pick(index, gesture);
    else if (event.detail > 1 && !isTouch) {
      // The first click of the two may have opened a folder, and put another row here.
      if (key === list.keyOf(item)) onOpen(item);
    } else if (isTouch || part.closest('[data-opens]')) onOpen(item);
    else {
      press.key = list.keyOf(item);
      list.pick(index, 'only');
    }
  };
  const onContextMenu = ({ clientX, clientY }: MouseEvent): void => {
    // A long press starts a selection.
    if (press.isTouch) list.pick(index, 'toggle');
    else showRowMenu(overlays, rows, index, new DOMRect(clientX, clientY));
  };
  return (
    <tr
      id={id}
      aria-rowindex={index + 2}
      aria-selected={list.has(item)}
      onClick={onClick}
      onContextMenu={onContextMenu}
      {...rows.attributesOf?.(item, index)}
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
      {rows.cellsOf(item)}
      <td className="column-actions">
        <button
          type="button"
          className="icon-button quick"
          tabIndex={-1}
          aria-label={`${quick.label} ${name}`}
          title={quick.label}
          onClick={() => quick.run([item], list.items)}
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
            showRowMenu(overlays, rows, index, event.currentTarget.getBoundingClientRect())
          }
        >
          <EllipsisVertical size={17} />
        </button>
      </td>
    </tr>
  );
}

/** Scrolling changes none of its props, so it draws only the rows that come into sight. */
export const GridRow = memo(Row) as typeof Row;
