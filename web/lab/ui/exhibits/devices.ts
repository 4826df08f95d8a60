import { BUILD_NAMES, formatFactor } from '../../../app/words.ts';
import { formatBytes } from '../../../engine/util/index.ts';
import type { LabReport } from '../../report.ts';
import {
  codingName,
  deviceName,
  formatDate,
  formatDeviation,
  formatFigure,
  formatNumber,
  reportName,
} from '../words.ts';
import type { Table } from './exhibit.ts';

export function deviceTables(report: LabReport): Table[] {
  return [codingTable(report), slowdownTable(report), environmentTable(report)].filter(
    ({ rows }) => rows.length > 0,
  );
}

function codingTable(report: LabReport): Table {
  return {
    title: 'Coding in the real workers',
    caption:
      'In MB/s with all workers, span hashing included. Medians, ± half the interquartile range.',
    isEmulated: report.devices.some(({ emulated }) => emulated),
    columns: [
      'Device',
      'Scheme',
      'Encode',
      'Decode',
      'Degraded decode',
      'Encode, one worker',
      'Random read (ms)',
      'Fingerprint, one worker',
      'Compress text, one worker',
    ],
    textColumns: 2,
    rows: report.devices.flatMap(({ id, codings, compress }) =>
      codings.map(({ coding, fingerprint, encode, decode, degradedDecode, randomReadMs }) => [
        deviceName(report, id),
        codingName(coding),
        ...[
          encode.allWorkers,
          decode.allWorkers,
          degradedDecode.allWorkers,
          encode.oneWorker,
          randomReadMs,
          fingerprint,
          compress,
        ].map((it) => (it ? formatFigure(it) : '–')),
      ]),
    ),
  };
}

function slowdownTable(report: LabReport): Table {
  return {
    title: 'Set against calibrated slowdown',
    caption:
      'The calibration is the slowdown that a fixed loop inside a worker really met. The page and the network stack are never slowed.',
    isEmulated: report.devices.some(({ emulated }) => emulated),
    columns: ['Device', 'Kernel', 'Workers', 'Set', 'Calibrated', 'Difference'],
    textColumns: 2,
    rows: report.devices
      .filter(({ emulated }) => emulated)
      .map(({ id, build, workers, slowdown, calibration }) => [
        deviceName(report, id),
        BUILD_NAMES[build],
        String(workers),
        formatFactor(slowdown),
        calibration ? formatFigure(calibration) : '–',
        calibration ? formatDeviation(calibration.value, slowdown) : '–',
      ]),
  };
}

function environmentTable(report: LabReport): Table {
  const { environment, settings, devices } = report;
  const { bytes, seconds, repeats, readMode, roundTripMs } = settings;
  return {
    title: 'Environment',
    caption:
      'MB is a million bytes of your data, never of shares. Mbit is a million bits on the wire.',
    columns: ['What', 'In this run'],
    textColumns: 2,
    rows: Object.entries({
      Device: reportName(report),
      Date: formatDate(environment.date),
      Browser: environment.userAgent,
      Cores: String(environment.cores),
      'Workers at full speed at once': formatNumber(devices[0]?.parallelism),
      Kernel: BUILD_NAMES[environment.build],
      'Size of a transfer':
        bytes === null ? `what moves in about ${seconds} s` : formatBytes(bytes),
      Repeats: String(repeats),
      'Read mode': readMode,
      ...(roundTripMs !== null && { 'Emulated round trip': `${roundTripMs} ms` }),
    }),
  };
}
