import { EllipsisVertical } from 'lucide-react';
import { type HTMLAttributes, memo, type ReactNode } from 'react';
import { useOverlays } from '../state/overlays.ts';
import type { Action } from './commands.ts';
import { type Pressable, pressHandlers, showItemMenu } from './press.ts';

/** What all the rows of a grid share. */
export interface Rows<Item> extends Pressable<Item> {
  /** Gets a button in every row. */
  quick: Action<Item>;
  nameOf(item: Item): string;
  /** One cell a column. A click on what is marked `data-opens` opens the item. */
  cellsOf(item: Item): ReactNode;
  attributesOf?(item: Item, index: number): HTMLAttributes<HTMLTableRowElement>;
}

interface Props<Item> {
  rows: Rows<Item>;
  index: number;
  id: string | undefined;
}

function Row<Item>({ rows, index, id }: Props<Item>): ReactNode {
  const overlays = useOverlays();
  const { list, quick } = rows;
  const item = list.items[index] as Item;
  const name = rows.nameOf(item);
  return (
    <tr
      id={id}
      aria-rowindex={index + 2}
      aria-selected={list.has(item)}
      {...pressHandlers(overlays, rows, index)}
      {...rows.attributesOf?.(item, index)}
    >
      <td className="column-check" data-selects>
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
            showItemMenu(overlays, rows, index, event.currentTarget.getBoundingClientRect())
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
