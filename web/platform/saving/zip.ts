import crc32 from 'crc-32';
import { type FileMeta, nameBytes } from '../../engine/format/index.ts';
import { ByteSplitter } from '../../engine/transfer/index.ts';
import { type Bytes, timeSlices } from '../../engine/util/index.ts';
import type { Archive, ArchivedFile } from '../readable-file.ts';
import { ZipNames } from './names.ts';
import type { Content } from './save.ts';
import {
  BLOCK_BYTES,
  blockHeader,
  centralHeader,
  dataDescriptor,
  ending,
  isStreamed,
  localHeader,
  packedSize,
  type ZipEntry,
} from './zip-records.ts';

/** A ZIP that is made while it is read. `data` is the bytes of the files, end to end. */
export async function zipContent(
  archive: Omit<Archive, 'read'>,
  data: AsyncGenerator<Bytes>,
  signal: AbortSignal,
): Promise<Content> {
  const breathe = timeSlices();
  const entries: ZipEntry[] = [];
  const names = new ZipNames();
  let offset = 0;
  let centralBytes = 0;
  const add = (
    name: string,
    size: number,
    { modified, mode }: FileMeta,
    link?: Bytes,
  ): Promise<void> | undefined => {
    signal.throwIfAborted();
    const crc = link ? crc32.buf(link) >>> 0 : 0;
    const entry = { name, size, modified, mode, link, offset, crc };
    entries.push(entry);
    offset += localHeader(entry).length + packedSize(entry) + dataDescriptor(entry).length;
    centralBytes += centralHeader(entry).length;
    return breathe();
  };
  for (const folder of archive.folders) await add(`${names.ofFolder(folder.path)}/`, 0, folder);
  const links: [file: ArchivedFile, target: Bytes][] = [];
  for (const file of archive.files) {
    if (file.link !== undefined && file.size === 0) links.push([file, nameBytes(file.link)]);
    else await add(names.ofFile(file.path), file.size, file);
  }
  // Last, so that an unpacker that follows links has no file left to write through one.
  for (const [file, target] of links)
    await add(names.ofFile(file.path), target.length, file, target);
  const end = ending(entries.length, offset, centralBytes);

  async function* chunks(): AsyncGenerator<Bytes> {
    const splitter = new ByteSplitter(data);
    try {
      for (const entry of entries) {
        yield localHeader(entry);
        if (entry.link) yield entry.link;
        if (!isStreamed(entry)) continue;
        for (let left = entry.size; left > 0; left -= BLOCK_BYTES) {
          const length = Math.min(left, BLOCK_BYTES);
          yield blockHeader(length);
          for await (const part of splitter.take(length)) {
            entry.crc = crc32.buf(part, entry.crc) >>> 0;
            yield part;
          }
        }
        yield blockHeader(0);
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
