import { type Bytes, blobSource, type FileSource } from '../engine/index.ts';
import { equalBytes, KIB, randomBytes } from '../engine/util/bytes.ts';
import { nextTask } from '../engine/util/pace.ts';

const SMALL_BYTES = 128 * KIB;
/** Follows each file in a joint read. A file that has changed its length would shift its neighbours. */
const FENCE = randomBytes(16);

let gathering: { files: Blob[]; contents: Promise<Bytes[] | undefined> } | undefined;

/**
 * As `blobSource`, but small files that are asked for together are read together. Each read is a
 * round trip to the browser's own process, and one a file costs the page five times as much.
 */
export function fileSource(path: string, file: File): FileSource {
  const source = blobSource(path, file, file.lastModified);
  if (file.size > SMALL_BYTES) return source;
  return {
    ...source,
    async read(offset, target) {
      const content = await readWithOthers(file);
      if (content) target.set(content.subarray(offset, offset + target.length));
      // Read alone, only the file that is at fault fails.
      else await source.read(offset, target);
    },
  };
}

async function readWithOthers(file: Blob): Promise<Bytes | undefined> {
  if (!gathering) {
    const files: Blob[] = [];
    const contents = nextTask().then(() => {
      gathering = undefined;
      return readJointly(files).catch(() => undefined);
    });
    gathering = { files, contents };
  }
  const index = gathering.files.push(file) - 1;
  return (await gathering.contents)?.[index];
}

async function readJointly(files: Blob[]): Promise<Bytes[] | undefined> {
  const joined = new Blob(files.flatMap((file) => [file, FENCE]));
  const bytes = new Uint8Array(await joined.arrayBuffer());
  const contents: Bytes[] = [];
  let start = 0;
  for (const { size } of files) {
    const end = start + size;
    if (!equalBytes(bytes.subarray(end, end + FENCE.length), FENCE)) return undefined;
    contents.push(bytes.subarray(start, end));
    start = end + FENCE.length;
  }
  return contents;
}
