import crc32 from 'crc-32';
import { type FileMeta, nameBytes } from '../../engine/format/index.ts';
import { ByteSplitter } from '../../engine/transfer/index.ts';
import { type Bytes, MIB, timeSlices } from '../../engine/util/index.ts';
import type { Archive, ArchivedFile } from '../readable-file.ts';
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
  const add = (
    name: string,
    size: number,
    { modified, mode }: FileMeta,
    link?: Bytes,
  ): Promise<void> | undefined => {
    signal.throwIfAborted();
    const entry = { name, size, modified, mode, link, offset, crc: 0 };
    entries.push(entry);
    offset += localHeader(entry).length + size + dataDescriptor(entry).length;
    centralBytes += centralHeader(entry).length;
    return breathe();
  };
  for (const folder of archive.folders) await add(`${takeName(folder.path)}/`, 0, folder);
  const links: [file: ArchivedFile, target: Bytes][] = [];
  for (const file of archive.files) {
    if (file.link !== undefined && file.size === 0) links.push([file, nameBytes(file.link)]);
    else await add(takeName(file.path), file.size, file);
  }
  // Last, so that an unpacker that follows links has no file left to write through one.
  for (const [file, target] of links) await add(takeName(file.path), target.length, file, target);
  const end = ending(entries.length, offset, centralBytes);

  async function* chunks(): AsyncGenerator<Bytes> {
    const splitter = new ByteSplitter(data);
    try {
      for (const entry of entries) {
        yield localHeader(entry);
        for await (const part of entry.link ? [entry.link] : splitter.take(entry.size)) {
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
