import { isNoTime } from '../engine/format/index.ts';
import { blobSource, type FileSource } from '../engine/transfer/index.ts';
import type { Bytes } from '../engine/util/index.ts';
import { at, borrowParts, equalBytes, KIB, nextTask, randomBytes } from '../engine/util/index.ts';

const SMALL_BYTES = 128 * KIB;
/** Follows each file in a joint read. A file that has changed its length would shift its neighbours. */
const FENCE = randomBytes(16);
const CHANGED = 'it has changed since it was chosen, or may not be read. Choose it again';

interface Read {
  file: Blob;
  target: Bytes;
}

let gathering: { reads: Read[]; succeeded: Promise<boolean> } | undefined;

/**
 * As `blobSource`, but small files that are asked for together are read together. Each read is a
 * round trip to the browser's own process, and one a file costs the page five times as much.
 */
export function fileSource(path: string, file: File, signal?: AbortSignal): FileSource {
  const source = blobSource(path, file, modifiedOf(file));
  let lengthCheck: Promise<void> | undefined;
  return {
    ...source,
    async read(offset, target) {
      const isJoined = target.length === file.size && file.size <= SMALL_BYTES;
      if (isJoined && (await readWithOthers({ file, target }))) return;
      // Read alone, only the file that is at fault fails.
      await source.read(offset, target).catch((cause) => explain(file, cause));
      if (offset + target.length < file.size) return;
      lengthCheck ??= checkLength(file, signal).catch((cause) => {
        signal?.throwIfAborted();
        return explain(file, cause);
      });
      await lengthCheck;
    },
  };
}

/** Chromium reports a time of zero as the year 1601. */
export function modifiedOf({ lastModified }: File): number {
  return isNoTime(lastModified) ? 0 : lastModified;
}

/**
 * Other browsers refuse to read a file that has changed. Firefox would give the start of a longer
 * one as if that were all, and only reading it to its end shows that.
 */
async function checkLength(file: File, signal: AbortSignal | undefined): Promise<void> {
  if (!globalThis.navigator?.userAgent?.includes('Firefox/')) return;
  let length = 0;
  for await (const part of borrowParts(file.stream())) {
    signal?.throwIfAborted();
    length += part.length;
  }
  if (length !== file.size) throw new Error(CHANGED);
}

/** A stream reports every fault of its file as "network error". A FileReader tells them apart. */
async function explain(file: File, cause: unknown): Promise<never> {
  if (!(cause instanceof DOMException || cause instanceof TypeError)) throw cause;
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.onloadend = resolve;
    reader.readAsArrayBuffer(file.slice(0, 1));
  });
  const isGone = reader.error?.name === 'NotFoundError';
  throw new Error(isGone ? 'it was moved or deleted after it was chosen' : CHANGED, { cause });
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
