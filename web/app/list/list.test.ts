import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { range } from '../../engine/util/lists.ts';
import { compareNames, comparisonFor, sortInSlices } from './order.ts';
import { ROW_PIXELS, topToShow, windowOf } from './row-window.ts';
import { type Gesture, NOTHING, select } from './selection.ts';

const { signal } = new AbortController();

describe('selecting', () => {
  const selectedBy = (...steps: [number, Gesture][]): string =>
    [...steps.reduce((now, step) => select(now, [...'abcdef'], String, ...step), NOTHING).keys]
      .sort()
      .join('');

  test('a range swings around its anchor, and Ctrl adds to what is there', () => {
    expect(selectedBy([2, 'only'], [4, 'range'])).toBe('cde');
    expect(selectedBy([2, 'only'], [4, 'range'], [0, 'range'])).toBe('abc');
    expect(selectedBy([0, 'only'], [3, 'toggle'], [5, 'add-range'], [4, 'toggle'])).toBe('adf');
    expect(selectedBy([1, 'only'], [1, 'only'], [3, 'point'])).toBe('b');
  });

  test('a range whose anchor has gone starts anew', () => {
    const before = { keys: new Set(['x']), anchor: 'x' };
    expect(select(before, [...'abc'], String, 1, 'range').keys).toEqual(new Set('b'));
  });
});

describe('sorting', () => {
  test('in slices it gives what a stable sort gives', async () => {
    const lists = fc.array(fc.nat(50), { maxLength: 3000, size: 'max' });
    const property = fc.asyncProperty(lists, async (values) => {
      const items = [...values.entries()];
      const compare = (a: [number, number], b: [number, number]): number => a[1] - b[1];
      expect(await sortInSlices(items, compare, signal)).toEqual(items.toSorted(compare));
    });
    await fc.assert(property, { seed: 7, numRuns: 20 });
  });

  test('a long one lets other tasks run, and one of them can stop it', async () => {
    const stopping = new AbortController();
    setTimeout(() => stopping.abort());
    const names = range(0, 100_000).map((i) => `photo ${(i * 7919) % 100_000}`);
    await expect(sortInSlices(names, compareNames, stopping.signal)).rejects.toThrow(/abort/);
  });

  test('ties stay in the order of their names, also in reverse', () => {
    const columns = [
      { id: 'name', title: '', compare: compareNames },
      { id: 'size', title: '', compare: (a: string, b: string) => a.length - b.length },
    ];
    const compare = comparisonFor(columns, { by: 'size', isDescending: true });
    expect(['b', 'x10', 'a', 'x09'].sort(compare)).toEqual(['x09', 'x10', 'a', 'b']);
  });
});

test.each([1, 30, 100_000, 150_001, 1_000_000])('each of %i rows can be scrolled to', (rows) => {
  const property = fc.property(
    fc.nat(rows - 1),
    fc.nat(rows - 1),
    fc.integer({ min: 100, max: 1500 }),
    fc.constantFrom(1, 2),
    (from, index, usualHeight, scale) => {
      const [height, rowPixels] = [usualHeight * scale, ROW_PIXELS * scale];
      const start = topToShow(from, rows, { top: 0, height, rowPixels });
      const top = topToShow(index, rows, { top: start, height, rowPixels });
      const { first, end, pixelsAbove, pixelsBelow } = windowOf(rows, { top, height, rowPixels });
      const middle = pixelsAbove + (index - first + 0.5) * rowPixels - top;
      expect([first <= index, index < end, end <= rows]).toEqual([true, true, true]);
      expect([middle >= 0, middle <= height]).toEqual([true, true]);
      expect(pixelsAbove + (end - first) * rowPixels + pixelsBelow).toBeLessThan(8e6);
    },
  );
  fc.assert(property, { seed: 7, numRuns: 200 });
});
