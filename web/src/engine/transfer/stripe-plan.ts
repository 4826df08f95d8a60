import type { ByteRange } from '../providers/provider.ts';
import type { FileSource } from './source.ts';

/** `length` bytes of a file, from `fileOffset`, that go to `offset` in a stripe. */
export interface FilePart {
  file: FileSource;
  fileOffset: number;
  offset: number;
  length: number;
}

export interface StripePlan {
  length: number;
  parts: FilePart[];
}

/** The parts of a file that are to be sent, in order. */
export type RangesOf = (file: FileSource) => readonly ByteRange[];

/** Lays files end to end and cuts them into stripes. Files that `isDropped` take no more room. */
export function* planStripes(
  files: Iterable<FileSource>,
  stripeBytes: number,
  isDropped: (file: FileSource) => boolean,
  rangesOf: RangesOf = ({ size }) => [{ offset: 0, length: size }],
): Generator<StripePlan> {
  let plan: StripePlan = { length: 0, parts: [] };
  for (const file of files) {
    for (const range of rangesOf(file)) {
      const end = range.offset + range.length;
      for (let fileOffset = range.offset; fileOffset < end && !isDropped(file); ) {
        const length = Math.min(end - fileOffset, stripeBytes - plan.length);
        plan.parts.push({ file, fileOffset, offset: plan.length, length });
        plan.length += length;
        fileOffset += length;
        if (plan.length === stripeBytes) {
          yield plan;
          plan = { length: 0, parts: [] };
        }
      }
    }
  }
  if (plan.length > 0) yield plan;
}
