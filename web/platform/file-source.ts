import { isNoTime } from '../engine/format/index.ts';
import { blobSource, type FileSource } from '../engine/transfer/index.ts';
import type { Bytes } from '../engine/util/index.ts';
import { at, borrowParts, equalBytes, KIB, nextTask, randomBytes } from '../engine/util/index.ts';

const SMALL_BYTES = 128 * KIB;
/** Follows each file in a joint read. A file that has changed its length would shift its neighbours. */
const FENCE = randomBytes(16);

interface Read {
  file: Blob;
  target: Bytes;
}

let gathering: { reads: Read[]; succeeded: Promise<boolean> } | undefined;

/**
 * As `blobSource`, but small files that are asked for together are read together. Each read is a
 * round trip to the browser's own process, and one a file costs the page five times as much.
 */
export function fileSource(path: string, file: File): FileSource {
  // Chromium reports a time of zero as the year 1601.
  const source = blobSource(path, file, isNoTime(file.lastModified) ? 0 : file.lastModified);
  if (file.size > SMALL_BYTES) return source;
  return {
    ...source,
    async read(offset, target) {
      const isWhole = target.length === file.size;
      // Read alone, only the file that is at fault fails.
      if (!isWhole || !(await readWithOthers({ file, target }))) await source.read(offset, target);
    },
  };
}

function readWithOthers(read: Read): Promise<boolean> {
  if (!gathering) {
    const reads: Read[] = [];
    const succeeded = nextTask().then(() => {
      gathering = undefined;
      return readJointly(reads).catch(() => false);
    });
    gathering = { reads, succeeded };
  }
  gathering.reads.push(read);
  return gathering.succeeded;
}

async function readJointly(reads: Read[]): Promise<boolean> {
  const joined = new Blob(reads.flatMap(({ file }) => [file, FENCE]));
  const fences = reads.map(() => new Uint8Array(FENCE.length));
  const targets = reads.flatMap(({ target }, i) => [target, at(fences, i)]);
  let [index, filled] = [0, 0];
  for await (let part of borrowParts(joined.stream())) {
    while (part.length > 0) {
      const target = targets[index];
      if (!target) return false;
      const fitting = part.subarray(0, target.length - filled);
      target.set(fitting, filled);
      part = part.subarray(fitting.length);
      filled += fitting.length;
      if (filled === target.length) [index, filled] = [index + 1, 0];
    }
  }
  return fences.every((fence) => equalBytes(fence, FENCE));
}
