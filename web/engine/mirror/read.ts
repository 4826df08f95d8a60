import { messageOf, type StrewError } from '../errors.ts';
import { type Bytes, count, equalBytes } from '../util/index.ts';
import { BLOCK_BYTES, damaged, ignoringDamage, NO_KEY } from './format.ts';
import { KeyDigest, type MirrorFile } from './mirror-file.ts';

const MOST_FAULTS_LISTED = 10;

export interface MirrorOptions {
  signal?: AbortSignal | undefined;
  /** Called with each further amount of the plain file that is done. */
  onProgress?: ((bytes: number) => void) | undefined;
}

/** The full check decrypts every data block and derives its key again. The other reads about 1%. */
export type MirrorCheckDepth = 'full' | 'metadata';

/** The plain file, each block checked first. A part lasts until the next is asked for. */
export async function* readMirror(
  file: MirrorFile,
  options: MirrorOptions = {},
): AsyncGenerator<Bytes> {
  for await (const step of walk(file, 'full', options)) {
    if (step instanceof Error) throw step;
    yield step;
  }
}

/** The first few faults, a sentence each; none for a sound mirror. */
export async function checkMirror(
  file: MirrorFile,
  depth: MirrorCheckDepth,
  options: MirrorOptions = {},
): Promise<string[]> {
  const faults: string[] = [];
  for await (const step of walk(file, depth, options)) {
    if (step instanceof Error && faults.push(messageOf(step)) === MOST_FAULTS_LISTED) break;
  }
  return faults;
}

/** The fault of a mirror that ends before its last block. */
export async function truncationOf(file: MirrorFile): Promise<StrewError | undefined> {
  const missing = file.geometry.storedBytes(file.summary.size) - (await file.store.length());
  return missing > 0 ? damaged(`it is ${count(missing, 'byte')} too short`) : undefined;
}

async function* walk(
  file: MirrorFile,
  depth: MirrorCheckDepth,
  { signal, onProgress }: MirrorOptions,
): AsyncGenerator<Bytes | StrewError> {
  const { geometry } = file;
  const { state, size, mark } = file.summary;
  const truncation = await truncationOf(file);
  if (truncation) {
    yield truncation;
    return;
  }
  const buffer = new Uint8Array(depth === 'full' ? geometry.blocksIn(0, size) * BLOCK_BYTES : 0);
  let digest = state === 'settled' ? new KeyDigest() : undefined;
  for (let index = 0; index < geometry.segmentCount(size); index++) {
    signal?.throwIfAborted();
    const segment = await file.readSegment(index).catch((error: StrewError) => {
      ignoringDamage(error);
      return error;
    });
    if (segment instanceof Error) {
      digest = undefined;
      yield segment;
      continue;
    }
    const blocks = geometry.blocksIn(index, size);
    const bytes = Math.min(blocks * BLOCK_BYTES, size - geometry.plainOffset(index));
    await digest?.add(segment.keys.slice(0, blocks));
    if (depth === 'full') {
      const keys = await file.readBlocks(segment, buffer.subarray(0, blocks * BLOCK_BYTES));
      const bad = keys.filter((key) => key === NO_KEY).length;
      const first = geometry.plainOffset(index, keys.indexOf(NO_KEY));
      yield bad > 0
        ? damaged(`it has ${count(bad, 'bad data block')}, from byte ${first} of the content`)
        : buffer.subarray(0, bytes);
    }
    onProgress?.(bytes);
  }
  if (digest && !equalBytes(digest.mark, mark)) {
    yield damaged('its segments are from different versions');
  }
}
