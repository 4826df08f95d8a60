import { makeZip, predictLength } from 'client-zip';
import {
  ByteSplitter,
  type Bytes,
  type FileEntry,
  type FolderEntry,
  type ReadOptions,
  type Vault,
} from '../../engine/index.ts';
import { MIB } from '../../engine/util/bytes.ts';
import { borrowParts } from '../../engine/util/streams.ts';
import { safeZipPath } from './names.ts';
import type { Content } from './save.ts';

const CHUNK_BYTES = 2 * MIB;
/** The ZIP format knows no earlier year. */
const EARLIEST_TIME = new Date(1980, 0, 1).getTime();

/** A folder with all in it, as a ZIP that is made while it is read. */
export async function zipFolder(
  vault: Vault,
  top: FolderEntry,
  options: Omit<ReadOptions, 'range'>,
): Promise<Content> {
  const folders = [top];
  const files: FileEntry[] = [];
  for await (const entry of vault.walk(top)) {
    options.signal?.throwIfAborted();
    if (entry.type === 'file') files.push(entry);
    else folders.push(entry);
  }
  files.sort(byPlaceInStripes);
  const describe = ({ path, modified }: FileEntry | FolderEntry) => ({
    name: safeZipPath(top.name + path.slice(top.path.length)),
    lastModified: new Date(Math.max(modified, EARLIEST_TIME)),
  });
  const folderItems = folders.map(describe);
  const fileItems = files.map((file) => ({ ...describe(file), size: file.size }));

  async function* chunks(): AsyncGenerator<Bytes> {
    const splitter = new ByteSplitter(vault.readAll(files, options));
    function* items() {
      yield* folderItems;
      for (const item of fileItems) yield { ...item, input: inSlices(splitter.take(item.size)) };
    }
    try {
      yield* borrowParts(makeZip(items()) as ReadableStream<Bytes>);
    } finally {
      await splitter.close();
    }
  }
  const size = Number(predictLength([...folderItems, ...fileItems]));
  return { name: `${top.name}.zip`, size, chunks: chunks() };
}

/** Neighbours in a stripe are then fetched together. */
function byPlaceInStripes({ extents: [a] }: FileEntry, { extents: [b] }: FileEntry): number {
  if (!a || !b) return Number(!a) - Number(!b);
  if (a.stripe === b.stripe) return a.offset - b.offset;
  return a.stripe < b.stripe ? -1 : 1;
}

/** The checksum runs on the page's thread, which a whole stripe at once would hold up. */
async function* inSlices(parts: AsyncIterable<Bytes>): AsyncGenerator<Bytes> {
  for await (const part of parts) {
    for (let at = 0; at < part.length; at += CHUNK_BYTES) yield part.subarray(at, at + CHUNK_BYTES);
  }
}
