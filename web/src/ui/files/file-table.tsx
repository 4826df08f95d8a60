import './file-table.css';
import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useRef } from 'react';
import type { Entry } from '../../engine/index.ts';
import { at } from '../../engine/util/lists.ts';
import { FileRow, type RowActions } from './file-row.tsx';

/** As in file-table.css. */
const ROW_PIXELS = 52;

export function FileTable({ entries, ...actions }: RowActions & { entries: Entry[] }): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PIXELS,
    overscan: 10,
  });
  const rows = virtualizer.getVirtualItems();
  return (
    <div className="file-scroller" ref={scroller}>
      <table className="file-table" aria-rowcount={entries.length + 1}>
        <thead>
          <tr aria-rowindex={1}>
            <th>Name</th>
            <th className="column-size">Size</th>
            <th className="column-modified">Modified</th>
            <th className="column-scheme">Scheme</th>
            <th className="column-health">Survives</th>
            <th className="column-actions">
              <span className="unseen">Actions</span>
            </th>
          </tr>
        </thead>
        <Spacer pixels={rows[0]?.start ?? 0} />
        <tbody>
          {rows.map(({ index }) => {
            const entry = at(entries, index);
            const key = `${entry.type}/${entry.name}`;
            return <FileRow key={key} entry={entry} rowIndex={index + 2} {...actions} />;
          })}
        </tbody>
        <Spacer pixels={virtualizer.getTotalSize() - (rows.at(-1)?.end ?? 0)} />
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
