import { expect, test } from 'vitest';
import { at } from '../../engine/util/lists.ts';
import { reportWith } from '../../testing/lab-report.ts';
import { PARTIAL_NOTE } from '../notes.ts';
import { Library } from './library.ts';

const first = reportWith();
const second = reportWith({
  environment: { ...first.environment, date: '2026-02-01T00:00:00.000Z' },
});

const namesIn = ({ results }: Library) =>
  results.get().map(({ report }) => report.environment.name);

test('two devices of one name are told apart, and neither is loaded twice', () => {
  const library = new Library();
  const added = [first, second, first, second].map((report) => library.add(report, 'b.json'));
  expect(added).toEqual([true, true, false, false]);
  expect(namesIn(library)).toEqual(['Laptop', 'Laptop (2)']);
});

test('a cancelled run leaves the complete one before it in view, until another is complete', () => {
  const library = new Library();
  const partial = { ...second, notes: [PARTIAL_NOTE] };
  for (const report of [partial, first, partial, partial]) library.setOwn(report);
  expect(namesIn(library)).toEqual(['Laptop', 'Laptop (partial)']);
  expect(library.results.get()[0]).toMatchObject({ id: library.viewedId.get(), report: first });
  library.setOwn(second);
  expect(namesIn(library)).toEqual(['Laptop']);
});

test('a new run replaces the last, and keeps the device’s name and the loaded exports', () => {
  const library = new Library();
  library.setOwn(first);
  library.rename(at(library.results.get(), 0), 'Mine');
  library.add(second, 'b.json');
  library.setOwn(second);
  expect(namesIn(library)).toEqual(['Mine', 'Laptop']);
});
