import { expect, test } from 'vitest';
import { DAY_MS } from '../catalog/index.ts';
import { parsePoint } from './point.ts';
import { timelineOf } from './timeline.ts';

const NOW = 100;

/** Of a chain of records that state these days. */
function daysOf(stated: number[], depthOf = (i: number) => i + 1) {
  const rows = stated.map((day, i) => ({
    type: 'change' as const,
    hash: `${i}`,
    depth: depthOf(i),
    time: day * DAY_MS,
    parents: [`${i - 1}`],
  }));
  rows.sort((a, b) => a.depth - b.depth);
  const moments = timelineOf(new Map(rows.map((it) => [it.hash, it])), NOW * DAY_MS);
  expect(moments.map(({ row }) => Number(row.hash))).toEqual([...stated.keys()]);
  return moments.map(({ time }) => time / DAY_MS);
}

test.each([
  ['right clocks', [1, 2, 3], [1, 2, 3]],
  ['one far behind', [10, 20, 0, 30], [10, 20, 30, 30]],
  ['many at once, far behind and last', [10, 0, 0, 0, 0], [10, NOW, NOW, NOW, NOW]],
  ['one that claims to lie between two others', [10, 20, 15], [10, 20, NOW]],
  ['one in the future', [10, 9000, 20], [10, 20, 20]],
  ['one that was in the future', [10, 50, 20, 30], [10, 20, 20, 30]],
])('a wrong clock moves only its own records: %s', (_, stated, expected) => {
  expect(daysOf(stated)).toEqual(expected);
});

test('a record comes after its parents, whatever depth it states', () => {
  expect(daysOf([1, 2, 3, 4], (i) => (i === 2 ? 0 : i + 1))).toEqual([1, 2, 3, 4]);
});

test('a point is a time, an age or an id', () => {
  expect(parsePoint('2026-01-31')).toEqual({ time: new Date(2026, 0, 31).getTime() });
  expect(parsePoint('2026-01-31 14:05')).toEqual({ time: new Date(2026, 0, 31, 14, 5).getTime() });
  for (const text of ['2026-01-31T14:05:00.000Z', '2026-01-31T16:05+02', '2026-01-31T08:35-0530'])
    expect(parsePoint(text)).toEqual({ time: Date.UTC(2026, 0, 31, 14, 5) });
  expect((Date.now() - parsePoint('1234d').time) / DAY_MS).toBeCloseTo(1234);
  expect(parsePoint('12345D')).toEqual({ id: '12345d', isBefore: false });
  expect(parsePoint('before:3fa1c09b')).toEqual({ id: '3fa1c09b', isBefore: true });
  for (const bad of [
    '',
    'before:',
    'before:3d',
    '3fa1',
    '2026-02-30',
    '2026-01-31T25:00',
    Number.NaN,
  ])
    expect(() => parsePoint(bad)).toThrow('no point in history');
});
