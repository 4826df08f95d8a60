import './exhibits.css';
import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { drawChart } from './draw.ts';
import type { Chart, Exhibit, Table } from './exhibit.ts';

interface Props {
  exhibits: Exhibit[];
  /** For charts that are not on the page, and so have no width to follow. */
  width?: number | undefined;
}

export function Exhibits({ exhibits, width }: Props): ReactNode {
  return (
    <div className="exhibits">
      {exhibits.map((exhibit) => (
        <figure key={exhibit.title} className={'rows' in exhibit ? 'exhibit wide' : 'exhibit'}>
          <h3>
            {exhibit.title}{' '}
            {exhibit.isEmulated && <span className="badge tone-warn">emulated</span>}
          </h3>
          {'rows' in exhibit ? (
            <TableView table={exhibit} />
          ) : (
            <ChartView chart={exhibit} width={width} />
          )}
          <figcaption>{exhibit.caption}</figcaption>
        </figure>
      ))}
    </div>
  );
}

function ChartView({ chart, width }: { chart: Chart; width: number | undefined }): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    let drawnWidth = 0;
    const draw = (): void => {
      const wanted = width ?? element.clientWidth;
      if (wanted === drawnWidth) return;
      drawnWidth = wanted;
      element.replaceChildren(...drawChart(chart, wanted));
    };
    draw();
    // Unlike a ResizeObserver, this cannot be set off by the chart's own change of height.
    addEventListener('resize', draw);
    return () => removeEventListener('resize', draw);
  }, [chart, width]);
  return <div ref={frame} className="chart" />;
}

function TableView({ table }: { table: Table }): ReactNode {
  const { title, columns, textColumns, rows } = table;
  const alignment = (column: number) => (column < textColumns ? undefined : 'number');
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <section className="table-frame" aria-label={title} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((heading, column) => (
              <th key={heading} scope="col" className={alignment(column)}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: rows hold no state, and two may be equal
            <tr key={index}>
              {columns.map((heading, column) => (
                <td key={heading} className={alignment(column)}>
                  {row[column]}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
