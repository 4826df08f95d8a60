import { conditionsOf, tippingPointMbit } from '../../model/ceilings.ts';
import type { DeviceResult, LabReport } from '../../report.ts';
import { bandwidthOf, type Choice, focusOn, isEmulated, measuredDevices } from '../focus.ts';
import {
  codingName,
  deviceName,
  formatNumber,
  linkName,
  OPERATION_NAMES,
  reportName,
} from '../words.ts';
import type { Exhibit } from './exhibit.ts';
import { schemeSeries } from './marks.ts';
import { dotRowPlot } from './rows.ts';

const JOBS = { write: 'encode', read: 'decode', 'greedy-read': 'degradedDecode' } as const;

/** Among several reports, an emulated device also says what it ran on. */
export function comparedName(report: LabReport, { id, emulated }: DeviceResult): string {
  return emulated ? `${deviceName(report, id)} on ${reportName(report)}` : reportName(report);
}

export function comparison(
  reports: LabReport[],
  { scheme, operation = 'write' }: Choice,
): Exhibit[] {
  const focuses = reports.flatMap((report) =>
    measuredDevices(report).flatMap(
      ({ id }) => focusOn(report, { device: id, scheme, operation }) ?? [],
    ),
  );
  if (focuses.length === 0) return [];
  const name = OPERATION_NAMES[operation].toLowerCase();
  const rows = focuses.map(({ report, device }) => ({
    label: comparedName(report, device),
    isEmulated: device.emulated,
    figures: device.codings.map((it) => ({
      series: it.coding.scheme,
      figure: it[JOBS[operation]].allWorkers,
    })),
  }));
  return [
    {
      title: `Coding speed by device: ${name}`,
      caption: 'With all workers, in the layouts that each run used. Further right is faster.',
      isEmulated: rows.some((row) => row.isEmulated),
      series: schemeSeries(focuses.flatMap(({ device }) => device.codings)),
      plot: () => dotRowPlot('MB/s', rows),
    },
    {
      title: `Devices side by side: ${name}`,
      caption:
        'For the scheme and operation chosen above the map. A run without that scheme shows another.',
      isEmulated: focuses.some(isEmulated),
      columns: [
        'Device',
        'Scheme',
        'Link',
        'Workers',
        'Coding (MB/s)',
        'Tipping point (Mbit/s)',
        'Bandwidth (Mbit/s)',
      ],
      textColumns: 3,
      rows: focuses.map(({ report, device, speeds, link }) => {
        const conditions = conditionsOf(device, speeds, link, operation);
        const bandwidth = link && bandwidthOf(link, operation);
        return [
          comparedName(report, device),
          codingName(speeds.coding),
          link ? linkName(link.id) : 'Not measured',
          ...[device.workers, conditions.codingSpeed, tippingPointMbit(conditions), bandwidth].map(
            formatNumber,
          ),
        ];
      }),
    },
  ];
}
