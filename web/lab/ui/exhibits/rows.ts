import * as Plot from '@observablehq/plot';
import type { Figure } from '../../report.ts';
import { formatFigure } from '../words.ts';
import { axis, dots, HALO, logAxis, logDomain, whiskerOf } from './marks.ts';

// Charts with one row for each thing. A row's name stands above it, where a phone has room for it.

interface Row {
  label: string;
  isEmulated?: boolean;
}

export interface Bar extends Row {
  figure: Figure;
}

export interface DotRow extends Row {
  figures: { series: string; figure: Figure }[];
}

export function barPlot(unit: string, bars: Bar[]): Plot.PlotOptions {
  const data = bars.map(({ figure }, y) => ({
    y,
    value: figure.value,
    text: formatFigure(figure),
    ...whiskerOf(figure),
  }));
  return {
    ...rowFrame(bars, 40),
    marginRight: 84,
    x: { ...axis(unit), zero: true, ticks: 4 },
    marks: [
      Plot.ruleY(data, { y: 'y', x1: 0, x2: 'value', stroke: 'var(--series-0)', strokeWidth: 12 }),
      Plot.ruleY(data, { y: 'y', x1: 'low', x2: 'high', strokeWidth: 1.5 }),
      Plot.text(data, { y: 'y', x: 'high', text: 'text', textAnchor: 'start', dx: 6, ...HALO }),
      rowNames(bars),
    ],
  };
}

export function dotRowPlot(unit: string, rows: DotRow[]): Plot.PlotOptions {
  const points = rows.flatMap(({ figures, isEmulated }, y) =>
    figures.map(({ series, figure }) => {
      const title = `${series}: ${formatFigure(figure)} ${unit}${isEmulated ? ' (emulated)' : ''}`;
      return { series, x: figure.value, y, title, isEmulated, ...whiskerOf(figure) };
    }),
  );
  return {
    ...rowFrame(rows, 40),
    x: logAxis(
      unit,
      logDomain(
        points.map(({ x }) => x),
        1.6,
      ),
    ),
    marks: [
      Plot.ruleY(rows.keys(), { strokeOpacity: 0.15 }),
      Plot.ruleY(points, { y: 'y', x1: 'low', x2: 'high', stroke: 'series' }),
      dots(points),
      rowNames(rows),
    ],
  };
}

function rowFrame(rows: Row[], rowHeight: number): Plot.PlotOptions {
  return {
    height: 44 + rowHeight * rows.length,
    marginTop: 4,
    marginLeft: 6,
    y: { type: 'linear', domain: [rows.length - 0.65, -0.65], axis: null },
  };
}

function rowNames(rows: Row[]): Plot.Markish {
  return Plot.text(rows, {
    y: (_, index) => index,
    text: 'label',
    frameAnchor: 'left',
    dy: -16,
    ...HALO,
  });
}
