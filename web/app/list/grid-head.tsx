import { ArrowDown, ArrowUp } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Column, nextOrder, type Order } from './order.ts';
import type { List } from './use-list.ts';

export interface HeadProps<Item> {
  list: List<Item>;
  columns: Column<Item>[];
  order: Order;
  onOrder(order: Order): void;
}

export function GridHead<Item>({ list, columns, order, onOrder }: HeadProps<Item>): ReactNode {
  const Arrow = order.isDescending ? ArrowDown : ArrowUp;
  const direction = order.isDescending ? 'descending' : 'ascending';
  return (
    <thead>
      <tr aria-rowindex={1}>
        <th className="column-check">
          <SelectAll list={list} />
        </th>
        {columns.map(({ id, title, compare }) => (
          <th
            key={id}
            className={`column-${id}`}
            aria-sort={order.by === id ? direction : undefined}
          >
            {compare ? (
              <button
                type="button"
                disabled={list.selected.length > 0}
                onClick={() => onOrder(nextOrder(order, id))}
              >
                {title}
                {order.by === id && <Arrow size={13} />}
              </button>
            ) : (
              title
            )}
          </th>
        ))}
        <th className="column-actions">
          <span className="unseen">Actions</span>
        </th>
      </tr>
    </thead>
  );
}

export function SelectAll<Item>({ list }: { list: List<Item> }): ReactNode {
  const isAll = list.selected.length === list.items.length;
  return (
    <label>
      <input
        type="checkbox"
        aria-label="Select all"
        checked={isAll}
        ref={(box) => {
          if (box) box.indeterminate = !isAll && list.selected.length > 0;
        }}
        onChange={isAll ? list.clear : list.selectAll}
      />
    </label>
  );
}
