import type { Catalog } from '../catalog/catalog.ts';
import type { FileVersion } from '../catalog/changes.ts';
import { downloadVersions } from '../catalog/download.ts';
import { ByteSplitter } from '../transfer/byte-splitter.ts';
import type { FileSource } from '../transfer/source.ts';
import { type Bytes, equalBytes, MIB } from '../util/bytes.ts';
import { identityOf } from './seen-versions.ts';

const STEP_BYTES = 4 * MIB;

/** Compares byte by byte. Undefined if one of the two cannot be read. */
export async function isSameContent(
  catalog: Catalog,
  version: FileVersion,
  other: FileVersion | FileSource,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const { size } = version;
  if (size !== other.size) return false;
  const timeless = (it: FileVersion): string => identityOf({ ...it, modified: 0 });
  if (!('read' in other) && timeless(version) === timeless(other)) return true;
  // The catalog's own memory budget: an upload that waits for this may hold all of the vault's.
  const bytesOf = (it: FileVersion): AsyncGenerator<Bytes> =>
    downloadVersions(
      catalog,
      catalog.view.data.context,
      [it],
      { offset: 0, length: size },
      { signal },
    );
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
