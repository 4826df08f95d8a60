import { expect, test } from 'vitest';
import { reportWith } from '../../../testing/lab-report.ts';
import { MAX_REPORT_BYTES, readReport } from './read-report.ts';

const report = reportWith();
const json = JSON.stringify(report);
const read = (text: string) => readReport(new File([text], 'phone.json'));

test('an export is read back as it was, also with a byte-order mark or at the size limit', async () => {
  for (const text of [json, `\uFEFF${json}`, json.padEnd(MAX_REPORT_BYTES)]) {
    expect(await read(text)).toEqual(report);
  }
});

test.each([
  ['an empty file', '', 'is empty'],
  ['a CSV file', 'name,date\r\n', 'is not JSON'],
  ['half an export', json.slice(0, 200), 'is not JSON, or was cut short'],
  ['a providers file', '{"providers":[]}', 'is JSON, but not an export of the lab'],
  ['null', 'null', 'is JSON, but not an export of the lab'],
  ['a newer version', json.replace('"version":1', '"version":2'), 'comes from a newer Strew'],
  [
    'a missing field',
    JSON.stringify({ ...report, cells: undefined }),
    'is damaged: cells is missing',
  ],
  [
    'a negative speed',
    json.replace('"value":100', '"value":-1'),
    'is damaged: devices.0.codings.0.encode.oneWorker.value has',
  ],
  ['a huge file', json.padEnd(MAX_REPORT_BYTES + 1), 'is larger than 5 MB'],
])('%s is refused by name and cause', async (_, text, cause) => {
  await expect(read(text)).rejects.toThrow(`"phone.json" ${cause}`);
});
