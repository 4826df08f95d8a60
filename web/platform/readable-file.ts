import type { ByteRange, FileMeta } from '../engine/format/index.ts';
import type { Bytes } from '../engine/util/index.ts';

/** Each buffer need only last until the next one is asked for. */
export type ReadRange = (range: ByteRange, signal: AbortSignal) => AsyncIterable<Bytes>;

/** All that previews and downloads know of a file, whether it is in a vault or behind a link. */
export interface ReadableFile {
  name: string;
  size: number;
  /** The target, if it is a symbolic link. */
  link?: string | undefined;
  read: ReadRange;
}

export interface ArchivedFolder extends FileMeta {
  path: string;
}

export interface ArchivedFile extends ArchivedFolder {
  size: number;
}

/** What goes into a ZIP. */
export interface Archive {
  /** Ends in ".zip". */
  name: string;
  folders: readonly ArchivedFolder[];
  files: readonly ArchivedFile[];
  /** Of the files end to end, so that small ones can be fetched together. */
  read: ReadRange;
}

/** A range in a buffer of its own, which can be given away. It ends early where the file does. */
export async function readBytes(
  file: ReadableFile,
  { offset, length }: ByteRange,
  signal: AbortSignal,
): Promise<Bytes> {
  const bytes = new Uint8Array(Math.max(0, Math.min(length, file.size - offset)));
  if (bytes.length === 0) return bytes;
  let filled = 0;
  for await (const part of file.read({ offset, length: bytes.length }, signal)) {
    bytes.set(part, filled);
    filled += part.length;
  }
  if (filled < bytes.length)
    throw new Error(`The file ended ${bytes.length - filled} bytes early.`);
  return bytes;
}
