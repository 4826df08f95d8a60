import {
  conditionsOf,
  type Streaming,
  steadyState,
  tippingPointMbit,
} from '../../model/ceilings.ts';
import type { DeviceResult, LabReport } from '../../report.ts';
import {
  bandwidthOf,
  type Choice,
  type Focus,
  focusOn,
  isEmulated,
  measuredDevices,
} from '../focus.ts';
import {
  codingName,
  deviceName,
  formatNumber,
  linkName,
  OPERATION_NAMES,
  reportName,
} from '../words.ts';
import type { Chart, Exhibit, Table } from './exhibit.ts';
import { schemeSeries } from './marks.ts';
import { dotRowPlot } from './rows.ts';

/** Among several reports, an emulated device also says what it ran on. */
export function comparedName(report: LabReport, { id, emulated }: DeviceResult): string {
  return emulated ? `${deviceName(report, id)} on ${reportName(report)}` : reportName(report);
}

export function comparison(reports: LabReport[], choice: Choice): Exhibit[] {
  const focuses = reports.flatMap((report) =>
    measuredDevices(report).flatMap(({ id }) => focusOn(report, { ...choice, device: id }) ?? []),
  );
  const [first] = focuses;
  if (!first) return [];
  return [
    speedChart(focuses, 'encode'),
    speedChart(focuses, 'decode'),
    sideBySide(focuses, first.operation),
  ];
}

function speedChart(focuses: Focus[], job: 'encode' | 'decode'): Chart {
  const rows = focuses.map(({ report, device }) => ({
    label: comparedName(report, device),
    isEmulated: device.emulated,
    figures: device.codings.map((it) => ({ series: it.coding.scheme, figure: it[job].allWorkers })),
  }));
  return {
    title: `${job === 'encode' ? 'Encoding' : 'Decoding'} by device`,
    caption: 'With all workers, in the layouts that each run used. Further right is faster.',
    isEmulated: rows.some((row) => row.isEmulated),
    series: schemeSeries(focuses.flatMap(({ device }) => device.codings)),
    plot: () => dotRowPlot('MB/s', rows),
  };
}

function sideBySide(focuses: Focus[], operation: Streaming): Table {
  return {
    title: `Devices side by side: ${OPERATION_NAMES[operation].toLowerCase()}`,
    caption: 'For the chosen scheme and link. A run without them shows others.',
    isEmulated: focuses.some(isEmulated),
    columns: [
      'Device',
      'Scheme',
      'Link',
      'Workers',
      'Coding (MB/s)',
      'Tipping point (Mbit/s)',
      'Bandwidth (Mbit/s)',
      'Expected (MB/s)',
    ],
    textColumns: 3,
    rows: focuses.map(({ report, device, speeds, link }) => {
      const conditions = conditionsOf(device, speeds, link, operation);
      const figures = [
        device.workers,
        conditions.codingSpeed,
        tippingPointMbit(conditions),
        link && bandwidthOf(link, operation),
        link && steadyState(conditions).speed,
      ];
      return [
        comparedName(report, device),
        codingName(speeds.coding),
        link ? linkName(link.id) : 'Not measured',
        ...figures.map(formatNumber),
      ];
    }),
  };
}
