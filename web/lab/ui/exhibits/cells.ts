import * as Plot from '@observablehq/plot';
import { capitalised } from '../../../app/words.ts';
import { count, formatBytes, getOrAdd } from '../../../engine/util/index.ts';
import { LIMIT_WORDS } from '../../model/answer.ts';
import type { Cell, LabReport } from '../../report.ts';
import { OPERATIONS } from '../../settings.ts';
import {
  codingName,
  deviceName,
  formatDeviation,
  formatFigure,
  formatNumber,
  linkName,
  OPERATION_NAMES,
} from '../words.ts';
import type { Chart, Exhibit, Table } from './exhibit.ts';
import { dots, logAxis, logDomain, schemeSeries, seriesAt, whiskerOf } from './marks.ts';
import { type DotRow, dotRowPlot } from './rows.ts';

const TOLERANCE = 0.15;

export function cellExhibits(report: LabReport): Exhibit[] {
  if (report.cells.length === 0) return [];
  return [accuracyChart(report), ...latencyChart(report), cellTable(report)];
}

function placeOf(report: LabReport, { device, link }: Cell): string {
  return `${deviceName(report, device)} · ${linkName(link)}`;
}

function accuracyChart(report: LabReport): Chart {
  const { cells } = report;
  const points = cells.map((cell) => ({
    series: OPERATION_NAMES[cell.operation],
    x: cell.speed.value,
    y: cell.predictedSpeed,
    ...whiskerOf(cell.speed),
    title: `${codingName(cell.coding)} · ${placeOf(report, cell)}: ${formatDeviation(cell.predictedSpeed, cell.speed.value)}`,
    isEmulated: cell.emulated,
  }));
  const within = points.filter(({ x, y }) => Math.abs(y / x - 1) <= TOLERANCE).length;
  const domain = logDomain(points.flatMap(({ x, y }) => [x, y]));
  const isEmulated = cells.some(({ emulated }) => emulated);
  return {
    title: 'Predicted against measured',
    caption:
      `${within} of ${count(cells.length, 'prediction')} came within 15% of the measurement, ` +
      'which is the grey band. The model is fed only by separate tests of coding and of the link.' +
      (isEmulated ? ' Hollow marks are emulated.' : ''),
    isEmulated,
    series: OPERATIONS.flatMap((id, index) =>
      cells.some(({ operation }) => operation === id) ? seriesAt(index, OPERATION_NAMES[id]) : [],
    ),
    plot: () => ({
      height: 380,
      x: logAxis('Measured (MB/s)', domain),
      y: { ...logAxis('Predicted (MB/s)', domain), clamp: false },
      marks: [
        Plot.areaY(domain, {
          x: (x) => x,
          y1: (x) => x * (1 - TOLERANCE),
          y2: (x) => x * (1 + TOLERANCE),
          fillOpacity: 0.15,
          clip: true,
        }),
        Plot.ruleY(points, { y: 'y', x1: 'low', x2: 'high', stroke: 'series' }),
        dots(points, { r: 3 }),
      ],
    }),
  };
}

function latencyChart(report: LabReport): Chart[] {
  const rows = new Map<string, DotRow>();
  for (const cell of report.cells) {
    if (!cell.latencyMs) continue;
    const label = placeOf(report, cell);
    const row = getOrAdd(rows, label, () => ({ label, isEmulated: cell.emulated, figures: [] }));
    row.figures.push({ series: cell.coding.scheme, figure: cell.latencyMs });
  }
  if (rows.size === 0) return [];
  return [
    {
      title: 'Random-read latency over links',
      caption:
        'The time to fetch, check and decode 4 KiB. Lower is better. A line through a mark is as long as its interquartile range.',
      isEmulated: [...rows.values()].some((row) => row.isEmulated),
      series: schemeSeries(report.cells),
      plot: () => dotRowPlot('ms', [...rows.values()]),
    },
  ];
}

function cellTable(report: LabReport): Table {
  return {
    title: 'All measured transfers',
    caption:
      'Medians, ± half the interquartile range where a transfer was repeated. The limit is what the model says of a long transfer.',
    isEmulated: report.cells.some(({ emulated }) => emulated),
    columns: [
      'Device',
      'Link',
      'Scheme',
      'Operation',
      'Limited by',
      'Size',
      'On the wire',
      'Measured (MB/s)',
      'Predicted (MB/s)',
      'Error',
      'Latency (ms)',
    ],
    textColumns: 5,
    rows: report.cells.map((cell) => [
      deviceName(report, cell.device),
      linkName(cell.link),
      codingName(cell.coding),
      OPERATION_NAMES[cell.operation],
      capitalised(LIMIT_WORDS[cell.bottleneck]),
      formatBytes(cell.bytes),
      formatBytes(cell.wireBytes),
      formatFigure(cell.speed),
      formatNumber(cell.predictedSpeed),
      formatDeviation(cell.predictedSpeed, cell.speed.value),
      cell.latencyMs ? formatFigure(cell.latencyMs) : '–',
    ]),
  };
}
