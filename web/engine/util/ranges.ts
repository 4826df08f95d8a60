import { at, firstIndex } from './lists.ts';

interface Range {
  offset: number;
  length: number;
}

/** Keeps `ranges` ascending and apart, joining those that come within `mostGap` of each other. */
export function addRange(ranges: Range[], { offset, length }: Range, mostGap = 0): void {
  let [start, end] = [offset, offset + length];
  const first = firstIndex(ranges, (it) => it.offset + it.length + mostGap >= start);
  const past = firstIndex(ranges, (it) => it.offset > end + mostGap);
  if (first < past) {
    const last = at(ranges, past - 1);
    start = Math.min(start, at(ranges, first).offset);
    end = Math.max(end, last.offset + last.length);
  }
  ranges.splice(first, past - first, { offset: start, length: end - start });
}
