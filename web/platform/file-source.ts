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
  const source = blobSource(path, file, modifiedOf(file));
  return {
    ...source,
    async read(offset, target) {
      const isJoined = target.length === file.size && file.size <= SMALL_BYTES;
      if (isJoined && (await readWithOthers({ file, target }))) return;
      // Read alone, only the file that is at fault fails.
      await source.read(offset, target).catch((cause) => explain(file, cause));
    },
  };
}

/** Chromium reports a time of zero as the year 1601. */
export function modifiedOf({ lastModified }: File): number {
  return isNoTime(lastModified) ? 0 : lastModified;
}

/** A stream reports every fault of its file as "network error". A plain read tells them apart. */
async function explain(file: File, cause: unknown): Promise<never> {
  if (!(cause instanceof DOMException || cause instanceof TypeError)) throw cause;
  const fault = await file
    .slice(0, 1)
    .arrayBuffer()
    .catch((error) => error);
  const isGone = [cause, fault].some(({ name }) => name === 'NotFoundError');
  const message = isGone
    ? 'it was moved or deleted after it was chosen'
    : 'it has changed since it was chosen, or may not be read. Choose it again';
  throw new Error(message, { cause });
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
