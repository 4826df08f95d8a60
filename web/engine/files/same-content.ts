import {
  type Catalog,
  downloadVersions,
  type FileVersion,
  inStorageOrder,
} from '../catalog/index.ts';
import { isUnreadable } from '../errors.ts';
import { ByteSplitter, type FileSource } from '../transfer/index.ts';
import { type Bytes, concatBytes, equalBytes, MIB, sum } from '../util/index.ts';
import { compareByFingerprints } from './same-chunks.ts';
import { identityOf } from './seen-versions.ts';

const STEP_BYTES = 4 * MIB;
const SMALL_BYTES = MIB;

/** By fingerprints where there are any. Undefined if one of the two cannot be read. */
export async function isSameContent(
  catalog: Catalog,
  version: FileVersion,
  other: FileVersion | FileSource,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  if (version.size !== other.size || version.link !== other.link) return false;
  const timeless = (it: FileVersion): string => identityOf({ ...it, modified: 0 });
  if (!('read' in other) && timeless(version) === timeless(other)) return true;
  if (!('read' in other)) return isSameBytes(catalog, version, other, signal);
  const known = await compareByFingerprints(catalog, new Map([[version, other]]), signal);
  return known.get(other) ?? isSameBytes(catalog, version, other, signal);
}

async function isSameBytes(
  catalog: Catalog,
  version: FileVersion,
  other: FileVersion | FileSource,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const bytesOf = (it: FileVersion): AsyncGenerator<Bytes> => download(catalog, [it], signal);
  const theirs = new ByteSplitter('read' in other ? partsOf(other) : bytesOf(other));
  try {
    for await (const ours of bytesOf(version)) {
      let offset = 0;
      for await (const part of theirs.take(ours.length)) {
        if (!equalBytes(part, ours.subarray(offset, offset + part.length))) return false;
        offset += part.length;
      }
    }
    return true;
  } catch {
    signal.throwIfAborted();
    return undefined;
  } finally {
    await theirs.close();
  }
}

async function* partsOf(source: FileSource): AsyncGenerator<Bytes> {
  const buffer = new Uint8Array(Math.min(source.size, STEP_BYTES));
  for (let offset = 0; offset < source.size; offset += buffer.length) {
    const part = buffer.subarray(0, source.size - offset);
    await source.read(offset, part);
    yield part;
  }
}

/** The sources that equal their versions, which have the same sizes. */
export async function* withSameContent(
  catalog: Catalog,
  pairs: ReadonlyMap<FileVersion, FileSource>,
  signal: AbortSignal,
): AsyncGenerator<FileSource> {
  const known = await compareByFingerprints(catalog, pairs, signal);
  for (const [source, isSame] of known) if (isSame) yield source;
  yield* withSameBytes(catalog, new Map([...pairs].filter(([, it]) => !known.has(it))), signal);
}

/** Small files share requests, and a large one is left at its first difference. */
async function* withSameBytes(
  catalog: Catalog,
  pairs: ReadonlyMap<FileVersion, FileSource>,
  signal: AbortSignal,
): AsyncGenerator<FileSource> {
  const small = inStorageOrder([...pairs.keys()].filter(({ size }) => size <= SMALL_BYTES));
  const compared = new Set<FileVersion>();
  const stream = new ByteSplitter(download(catalog, small, signal));
  try {
    for (const version of small) {
      const source = pairs.get(version) as FileSource;
      const stored: Bytes[] = [];
      for await (const part of stream.take(version.size)) stored.push(part);
      const local = new Uint8Array(source.size);
      const isRead = await source.read(0, local).then(
        () => true,
        () => false,
      );
      compared.add(version);
      if (isRead && equalBytes(local, concatBytes(...stored))) yield source;
    }
  } catch (error) {
    // The others are then tried one by one.
    if (!isUnreadable(error)) throw error;
  } finally {
    await stream.close();
  }
  for (const [version, source] of pairs) {
    if (!compared.has(version) && (await isSameBytes(catalog, version, source, signal)))
      yield source;
  }
}

/** With the catalog's own memory budget: an upload that waits for this may hold all of the vault's. */
function download(
  catalog: Catalog,
  versions: readonly FileVersion[],
  signal: AbortSignal,
): AsyncGenerator<Bytes> {
  const range = { offset: 0, length: sum(versions.map(({ size }) => size)) };
  return downloadVersions(catalog, catalog.view.data.context, versions, range, { signal });
}
