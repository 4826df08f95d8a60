import {
  type Entry,
  type FileEntry,
  firstIndex,
  isNoTime,
  thumbnailOf,
} from '../../engine/index.ts';
import { compareNames, sortInSlices } from '../list/order.ts';
import { photoKindOf } from './kinds.ts';
import type { Section } from './tile-layout.ts';

const months = new Intl.DateTimeFormat(undefined, { year: 'numeric', month: 'long' });

/** When it was taken or, if it does not say, last modified. Undefined if it has neither. */
export function timeOf(file: FileEntry): number | undefined {
  const taken = thumbnailOf(file)?.taken;
  if (taken) return Date.parse(taken);
  return isNoTime(file.modified) ? undefined : file.modified;
}

/** The pictures and films among these, newest first, and last those with no date. */
export async function inTimeOrder(
  entries: AsyncIterable<Entry> | Iterable<Entry>,
  signal: AbortSignal,
): Promise<Entry[]> {
  const dated: { file: FileEntry; time: number }[] = [];
  for await (const file of entries) {
    signal.throwIfAborted();
    if (file.type === 'file' && photoKindOf(file))
      dated.push({ file, time: timeOf(file) ?? -Infinity });
  }
  const sorted = await sortInSlices(
    dated,
    (a, b) => b.time - a.time || compareNames(b.file.path, a.file.path),
    signal,
  );
  return sorted.map(({ file }) => file);
}

/** The months of files that are in time order. */
export function monthsOf(files: readonly FileEntry[]): Section[] {
  const sections: Section[] = [];
  for (let first = 0; first < files.length; ) {
    const time = timeOf(files[first] as FileEntry);
    const month = monthOf(time);
    const rest = files.slice(first);
    const count = Math.max(
      1,
      firstIndex(rest, (it) => monthOf(timeOf(it)) !== month),
    );
    sections.push({ title: time === undefined ? 'No date' : months.format(time), count });
    first += count;
  }
  return sections;
}

function monthOf(time: number | undefined): number | undefined {
  if (time === undefined) return undefined;
  const date = new Date(time);
  return 12 * date.getFullYear() + date.getMonth();
}
