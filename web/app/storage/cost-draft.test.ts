import { expect, test } from 'vitest';
import { MY_FILES, PAPER_CASE, PRICE_LISTS } from '../../lab/cost/inputs.ts';
import { draftOf, readDraft } from './cost-draft.ts';

const typing = (name, text) => readDraft({ ...draftOf(MY_FILES), [name]: text });

test.each([
  ['storagePrice', '0,005', 0.005],
  ['storagePrice', '$6', 6],
  ['storagePrice', ' 6,99 $', 6.99],
  ['nodePerMonth', '$1,000.50', 1000.5],
  ['nodePerMonth', '1.000,50', 1000.5],
  ['nodePerMonth', '1 000', 1000],
  ['ratio', '1,000,000', 1e6],
  ['keptTB', '2 TB', 2],
  ['keptTB', '500gb', 0.5],
  ['keptTB', '1,5 TiB', 1.649267441664],
  ['restoredTB', '0', 0],
])('%s: %j is %d', (name, text, value) => {
  expect(typing(name, text)).toMatchObject({ inputs: { [name]: expect.closeTo(value, 9) } });
  expect(typing(name, text).faults).toEqual({});
});

test.each([
  ['weeks', '', 'Enter a number'],
  ['weeks', '0x10', 'Enter a number'],
  ['weeks', '1,2,3', 'Enter a number'],
  ['weeks', '1,000', 'Do you mean 1000 or 1?'],
  ['storagePrice', '$', 'Enter a number'],
  ['storagePrice', '$1,250', 'Do you mean 1250 or 1.25?'],
  ['keptTB', '1,500 GB', 'Do you mean 1500 or 1.5?'],
  ['keptTB', '500', 'with its unit'],
  ['keptTB', 'TB', 'with its unit'],
])('%s: %j is asked about', (name, text, question) => {
  expect(typing(name, text).faults).toEqual({ [name]: expect.stringContaining(question) });
});

test('every example reads back as it is', () => {
  for (const prices of Object.values(PRICE_LISTS)) {
    const inputs = { ...PAPER_CASE, ...prices };
    expect(readDraft(draftOf(inputs))).toEqual({ inputs, faults: {} });
  }
});
