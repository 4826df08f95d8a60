import type { Cell, DeviceResult, Figure, LabReport, LinkResult, Survey } from '../../report.ts';

const COLUMNS = [
  'name',
  'date',
  'section',
  'measure',
  'emulated',
  'device',
  'link',
  'scheme',
  'k',
  'r',
  'z',
  'operation',
  'workers',
  'item',
  'value',
  'unit',
  'spread',
  'samples',
] as const;

type Field = string | number | boolean | null | undefined;
type Row = Partial<Record<(typeof COLUMNS)[number], Field>>;

/** A spreadsheet runs text that starts like this as a formula, quoted or not. */
const FORMULA_START = /^(\s*[=+\-@]|[\t\r\n])/;

/** One figure a row, in RFC 4180's form. */
export function toCsv(report: LabReport): string {
  const { name, date, cores, build, userAgent } = report.environment;
  const rows: Row[] = [
    { section: 'environment', measure: 'cores', value: cores },
    { section: 'environment', measure: 'build', item: build },
    { section: 'environment', measure: 'user-agent', item: userAgent },
    ...report.notes.map((item) => ({ section: 'environment', measure: 'note', item })),
    ...(report.survey ? surveyRows(report.survey) : []),
    ...report.devices.flatMap(deviceRows),
    ...report.links.flatMap(linkRows),
    ...report.cells.flatMap(cellRows),
  ];
  const lines = rows
    .map((row): Row => ({ name, date, emulated: 'real', ...row }))
    .map((row) => COLUMNS.map((column) => formatField(row[column])).join(','));
  return `${[COLUMNS.join(','), ...lines].join('\r\n')}\r\n`;
}

function formatField(field: Field): string {
  if (typeof field !== 'string') return String(field ?? '');
  const text = FORMULA_START.test(field) ? `'${field}` : field;
  // In some countries a spreadsheet splits at semicolons.
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** No row for a figure that is null. */
function figure(about: Row, measure: string, amount: Figure | number | null, unit: string): Row[] {
  if (amount === null) return [];
  return [
    { ...about, measure, unit, ...(typeof amount === 'number' ? { value: amount } : amount) },
  ];
}

function label(isEmulated: boolean): Row {
  return { emulated: isEmulated ? 'emulated' : 'real' };
}

function surveyRows({ primitives, kernels, scaling, byK }: Survey): Row[] {
  const about = { section: 'survey', device: 'this-device', workers: 1 };
  return [
    ...primitives.map((it) =>
      figure({ ...about, item: it.primitive }, 'primitive', it.speed, 'MB/s'),
    ),
    ...kernels.map((it) => figure({ ...about, item: it.build }, 'kernel', it.speed, 'MB/s')),
    ...scaling.map((it) => figure({ ...about, workers: it.workers }, 'scaling', it.speed, 'MB/s')),
    ...byK.flatMap((it) => {
      const layout = { ...about, ...it.coding };
      return [
        figure(layout, 'encode', it.encode, 'MB/s'),
        figure(layout, 'decode', it.decode, 'MB/s'),
        figure(layout, 'degraded-decode', it.degradedDecode, 'MB/s'),
        figure(layout, 'random-read', it.randomReadMs, 'ms'),
      ];
    }),
  ].flat();
}

function deviceRows(device: DeviceResult): Row[] {
  const about = {
    section: 'device',
    device: device.id,
    workers: device.workers,
    ...label(device.emulated),
  };
  return [
    [{ ...about, measure: 'build', item: device.build }],
    figure(about, 'slowdown', device.slowdown, 'factor'),
    figure(about, 'calibrated-slowdown', device.calibration, 'factor'),
    figure(about, 'parallelism', device.parallelism, 'workers'),
    figure({ ...about, workers: 1 }, 'compress', device.compress ?? null, 'MB/s'),
    ...device.codings.flatMap(
      ({ coding, fingerprint, encode, decode, degradedDecode, randomReadMs }) => {
        const layout = { ...about, ...coding };
        const jobs = Object.entries({ encode, decode, 'degraded-decode': degradedDecode });
        return [
          ...jobs.flatMap(([job, { allWorkers, oneWorker, cold }]) => [
            figure({ ...layout, item: 'all-workers' }, job, allWorkers, 'MB/s'),
            figure({ ...layout, item: 'one-worker', workers: 1 }, job, oneWorker, 'MB/s'),
            figure({ ...layout, item: 'cold', workers: 1 }, job, cold, 'MB/s'),
          ]),
          figure({ ...layout, workers: 1 }, 'fingerprint', fingerprint ?? null, 'MB/s'),
          figure(layout, 'random-read', randomReadMs, 'ms'),
        ];
      },
    ),
  ].flat();
}

function linkRows({ id, emulated, up, down }: LinkResult): Row[] {
  return Object.entries({ up, down }).flatMap(([operation, direction]) => {
    const about = { section: 'link', link: id, operation, ...label(emulated) };
    return [
      figure(about, 'shaped-rate', direction.shapedMbit, 'Mbit/s'),
      figure(about, 'probed-rate', direction.rate ?? direction.totalMbit, 'Mbit/s'),
      figure(about, 'link-limit', direction.linkMbit, 'Mbit/s'),
      figure(about, 'stack-limit', direction.stackMbit, 'Mbit/s'),
      figure(about, 'request-cost', direction.requestMs, 'ms'),
      ...direction.providers.flatMap(
        ({ label: item, mbit, rate, isSlow, limitMbit, latencyMs }) => [
          figure({ ...about, item }, 'provider-rate', rate ?? mbit, 'Mbit/s'),
          isSlow ? [{ ...about, item, measure: 'slow-provider' }] : [],
          figure({ ...about, item }, 'provider-limit', limitMbit, 'Mbit/s'),
          figure({ ...about, item }, 'provider-latency', latencyMs, 'ms'),
        ],
      ),
    ].flat();
  });
}

function cellRows(cell: Cell): Row[] {
  const { device, link, operation, coding, emulated } = cell;
  const about = { section: 'cell', device, link, operation, ...coding, ...label(emulated) };
  return [
    figure(about, 'speed', cell.speed, 'MB/s'),
    figure(about, 'predicted-speed', cell.predictedSpeed, 'MB/s'),
    figure(about, 'latency', cell.latencyMs, 'ms'),
    figure(about, 'size', cell.bytes, 'bytes'),
    figure(about, 'wire-size', cell.wireBytes, 'bytes'),
    [{ ...about, measure: 'bottleneck', item: cell.bottleneck }],
  ].flat();
}
