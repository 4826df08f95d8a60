import { expect, test } from 'vitest';
import { deviceWith, linkWith, reportWith } from '../../../testing/lab-report.ts';
import { toCsv } from './csv.ts';

function csvNamed(name: string): string {
  const report = reportWith();
  return toCsv({ ...report, environment: { ...report.environment, name } });
}

/** Only for text that needs no quotes. */
function rowsOf(csv: string): Record<string, string | undefined>[] {
  const [columns = [], ...rows] = csv
    .trimEnd()
    .split('\r\n')
    .map((line) => line.split(','));
  for (const row of rows) expect(row).toHaveLength(columns.length);
  return rows.map((row) => Object.fromEntries(columns.map((column, i) => [column, row[i]])));
}

test('a row holds one figure, with its parameters, unit and spread', () => {
  const rows = rowsOf(toCsv(reportWith()));
  expect(
    rows.filter((row) => row.measure === 'decode' && row.item === 'all-workers'),
  ).toMatchObject([
    {
      name: 'Laptop',
      scheme: 'aes-rs',
      k: '4',
      z: '0',
      value: '200',
      unit: 'MB/s',
      spread: '0.1',
      samples: '5',
    },
  ]);
  expect(rows.filter((row) => row.measure === 'provider-rate')).toHaveLength(12);
  expect(rows.filter((row) => row.measure === 'stack-limit')).toEqual([]);
});

test('every figure of an emulated device or link is labelled, and no other', () => {
  const real = deviceWith({ 'aes-rs': 100 });
  const report = reportWith({
    devices: [real, { ...real, id: 'phone', emulated: true }],
    links: [linkWith(12, 80), { ...linkWith(20, 20), id: '20', emulated: true }],
  });
  const rows = rowsOf(toCsv(report));
  const emulated = rows.filter((row) => row.emulated === 'emulated');
  expect(emulated).toEqual(rows.filter((row) => row.device === 'phone' || row.link === '20'));
  expect(new Set(emulated.map((row) => row.section))).toEqual(new Set(['device', 'link']));
});

test.each([
  ['Ana’s 電話', 'Ana’s 電話'],
  ['13", old', '"13"", old"'],
  ['two\nlines', '"two\nlines"'],
  ['a;=1', '"a;=1"'],
  ['=1+1', "'=1+1"],
  ['+49', "'+49"],
  ['-x', "'-x"],
  ['@home', "'@home"],
  [' =SUM(1,2)', `"' =SUM(1,2)"`],
])('the name %j stays text', (name, field) => {
  expect(csvNamed(name)).toContain(`\r\n${field},2026-01-02T`);
});

test('a provider’s name stays text too', () => {
  const link = linkWith(12, 80);
  Object.assign(link.up.providers[0] ?? {}, { label: '=A1' });
  expect(toCsv(reportWith({ links: [link] }))).toContain(",'=A1,2,Mbit/s");
});
