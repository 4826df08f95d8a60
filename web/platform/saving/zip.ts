import crc32 from 'crc-32';
import { ByteSplitter } from '../../engine/transfer/index.ts';
import { type Bytes, MIB, timeSlices } from '../../engine/util/index.ts';
import type { Archive } from '../readable-file.ts';
import { safeZipPath } from './names.ts';
import type { Content } from './save.ts';
import {
  centralHeader,
  dataDescriptor,
  ending,
  localHeader,
  type ZipEntry,
} from './zip-records.ts';

/** The checksum runs on the page's thread, which a whole stripe at once would hold up. */
const CHECKSUM_BYTES = MIB;

/** A ZIP that is made while it is read. `data` is the bytes of the files, end to end. */
export async function zipContent(
  archive: Omit<Archive, 'read'>,
  data: AsyncGenerator<Bytes>,
  signal: AbortSignal,
): Promise<Content> {
  const breathe = timeSlices();
  const entries: ZipEntry[] = [];
  const takeName = uniqueNames();
  let offset = 0;
  let centralBytes = 0;
  const add = (name: string, size: number, modified: number): Promise<void> | undefined => {
    signal.throwIfAborted();
    const entry = { name, size, modified, offset, crc: 0 };
    entries.push(entry);
    offset += localHeader(entry).length + size + dataDescriptor(entry).length;
    centralBytes += centralHeader(entry).length;
    return breathe();
  };
  for (const { path, modified } of archive.folders) await add(`${takeName(path)}/`, 0, modified);
  for (const { path, size, modified } of archive.files) await add(takeName(path), size, modified);
  const end = ending(entries.length, offset, centralBytes);

  async function* chunks(): AsyncGenerator<Bytes> {
    const splitter = new ByteSplitter(data);
    try {
      for (const entry of entries) {
        yield localHeader(entry);
        for await (const part of splitter.take(entry.size)) {
          for (let at = 0; at < part.length; at += CHECKSUM_BYTES) {
            const slice = part.subarray(at, at + CHECKSUM_BYTES);
            entry.crc = crc32.buf(slice, entry.crc) >>> 0;
            yield slice;
          }
        }
        yield dataDescriptor(entry);
      }
      for (const entry of entries) yield centralHeader(entry);
      yield end;
    } finally {
      await splitter.close();
    }
  }
  return { name: archive.name, size: offset + centralBytes + end.length, chunks: chunks() };
}

/** A file can have a folder's name in a vault, and two names can be the same once they are safe. */
function uniqueNames(): (path: string) => string {
  const taken = new Set<string>();
  return (path) => {
    const wanted = safeZipPath(path);
    let name = wanted;
    for (let copy = 2; taken.has(name); copy++) {
      name = wanted.replace(/(?<=[^/])(\.[^./]+)?$/, ` (${copy})$1`);
    }
    taken.add(name);
    return name;
  };
}
