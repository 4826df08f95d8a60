// The records of an uncompressed ZIP, after PKWARE's APPNOTE. They are written here because the
// libraries that can tell a ZIP's length beforehand keep times only to two seconds of local time,
// and write no ZIP64 count for 65,536 small files.
//
// A file's checksum is known only after its data. Streaming readers, such as Java's, accept that
// only for the method "deflated", so the data goes into deflate's uncompressed blocks.

import { hasEscapedBytes, nameBytes } from '../../engine/format/index.ts';
import { type Bytes, concatBytes } from '../../engine/util/index.ts';

export interface ZipEntry {
  /** A folder's ends in "/". */
  name: string;
  size: number;
  modified: number;
  mode?: number | undefined;
  /** The target of a symbolic link, which is the entry's data. */
  link?: Bytes | undefined;
  /** Where its local header starts. */
  offset: number;
  crc: number;
}

/** A field that is full says that the value is in a ZIP64 record. */
const FULL_16 = 0xffff;
const FULL_32 = 0xffff_ffff;
const VERSION = { plain: 20, zip64: 45 };
const MADE_ON_UNIX = 3 << 8;
const SUM_FOLLOWS = 0x0008;
const IS_UTF8 = 0x0800;
const KINDS = {
  file: { type: 0o100000, mode: 0o644, dos: 0 },
  folder: { type: 0o040000, mode: 0o755, dos: 0x10 },
  link: { type: 0o120000, mode: 0o777, dos: 0 },
};
const DOS_TIMES = { first: new Date(1980, 0, 1), last: new Date(2107, 11, 31) };
const METHOD = { stored: 0, deflated: 8 };
export const BLOCK_BYTES = 0xffff;
const BLOCK_HEADER_BYTES = 5;
const NOTHING = new Uint8Array(0);

type Field = [bytes: 1 | 2 | 4 | 8, value: number];

/** Whether its data goes into blocks. Any other entry has its `crc` from the start. */
export function isStreamed({ size, link }: ZipEntry): boolean {
  return size > 0 && !link;
}

/** Goes before `length` bytes of data. An empty block is the last. */
export function blockHeader(length: number): Bytes {
  return pack([1, length === 0 ? 1 : 0], [2, length], [2, FULL_16 - length]);
}

/** The length of its data in the archive. */
export function packedSize(entry: ZipEntry): number {
  const blocks = isStreamed(entry) ? Math.ceil(entry.size / BLOCK_BYTES) + 1 : 0;
  return entry.size + blocks * BLOCK_HEADER_BYTES;
}

export function localHeader(entry: ZipEntry): Bytes {
  const name = nameBytes(entry.name);
  const isLarge = packedSize(entry) >= FULL_32;
  // The sizes come after the data. An empty ZIP64 field says that they take eight bytes there.
  const extra = concatBytes(isLarge ? zip64Field([0, 0]) : NOTHING, timeField(entry));
  const known = isStreamed(entry) ? { size: 0, crc: 0 } : entry;
  const size = isLarge ? FULL_32 : known.size;
  const fixed = pack(
    [4, 0x04034b50],
    ...commonFields(entry),
    [4, known.crc],
    [4, size],
    [4, size],
    [2, name.length],
    [2, extra.length],
  );
  return concatBytes(fixed, name, extra);
}

export function dataDescriptor(entry: ZipEntry): Bytes {
  if (!isStreamed(entry)) return NOTHING;
  const packed = packedSize(entry);
  const width = packed >= FULL_32 ? 8 : 4;
  return pack([4, 0x08074b50], [4, entry.crc], [width, packed], [width, entry.size]);
}

export function centralHeader(entry: ZipEntry): Bytes {
  const { size, offset } = entry;
  const name = nameBytes(entry.name);
  const packed = packedSize(entry);
  const large = [size, packed, offset].filter((value) => value >= FULL_32);
  const extra = concatBytes(large.length > 0 ? zip64Field(large) : NOTHING, timeField(entry));
  const fixed = pack(
    [4, 0x02014b50],
    [2, MADE_ON_UNIX | VERSION.zip64],
    ...commonFields(entry),
    [4, entry.crc],
    [4, Math.min(packed, FULL_32)],
    [4, Math.min(size, FULL_32)],
    [2, name.length],
    [2, extra.length],
    [2, 0],
    [2, 0],
    [2, 0],
    [4, attributesOf(entry)],
    [4, Math.min(offset, FULL_32)],
  );
  return concatBytes(fixed, name, extra);
}

/** What follows the central headers, which take `length` bytes from `offset`. */
export function ending(count: number, offset: number, length: number): Bytes {
  const shortCount: Field = [2, Math.min(count, FULL_16)];
  const end = pack(
    [4, 0x06054b50],
    [4, 0],
    shortCount,
    shortCount,
    [4, Math.min(length, FULL_32)],
    [4, Math.min(offset, FULL_32)],
    [2, 0],
  );
  if (count < FULL_16 && offset + length < FULL_32) return end;
  const zip64End = pack(
    [4, 0x06064b50],
    [8, 44],
    [2, MADE_ON_UNIX | VERSION.zip64],
    [2, VERSION.zip64],
    [8, 0],
    [8, count],
    [8, count],
    [8, length],
    [8, offset],
  );
  const locator = pack([4, 0x07064b50], [4, 0], [8, offset + length], [4, 1]);
  return concatBytes(zip64End, locator, end);
}

function kindOf({ name }: ZipEntry): 'file' | 'folder' {
  return name.endsWith('/') ? 'folder' : 'file';
}

/** The Unix type and permissions, above the DOS attributes. An archive carries no set-id bit. */
function attributesOf(entry: ZipEntry): number {
  const kind = entry.link ? 'link' : kindOf(entry);
  const { type, mode, dos } = KINDS[kind];
  return (type | ((entry.link ? mode : (entry.mode ?? mode)) & 0o777)) * 2 ** 16 + dos;
}

/** The version needed, the flags, the method, and the local time and date. */
function commonFields(entry: ZipEntry): Field[] {
  const { offset, modified } = entry;
  const at = new Date(Math.min(Math.max(modified, +DOS_TIMES.first), +DOS_TIMES.last));
  return [
    [2, Math.max(packedSize(entry), offset) >= FULL_32 ? VERSION.zip64 : VERSION.plain],
    [2, (isStreamed(entry) ? SUM_FOLLOWS : 0) | (hasEscapedBytes(entry.name) ? 0 : IS_UTF8)],
    [2, isStreamed(entry) ? METHOD.deflated : METHOD.stored],
    [2, (at.getHours() << 11) | (at.getMinutes() << 5) | (at.getSeconds() >> 1)],
    [2, ((at.getFullYear() - 1980) << 9) | ((at.getMonth() + 1) << 5) | at.getDate()],
  ];
}

function zip64Field(values: number[]): Bytes {
  return pack([2, 0x0001], [2, 8 * values.length], ...values.map((it): Field => [8, it]));
}

/** Info-ZIP's extended timestamp: to the second, in any time zone. Readers disagree past 2038. */
function timeField({ modified }: ZipEntry): Bytes {
  const seconds = Math.floor(modified / 1000);
  return seconds >= 0 && seconds < 2 ** 31
    ? pack([2, 0x5455], [2, 5], [1, 1], [4, seconds])
    : NOTHING;
}

/** Little-endian. */
function pack(...fields: Field[]): Bytes {
  const bytes = new Uint8Array(fields.reduce((total, field) => total + field[0], 0));
  let at = 0;
  for (const field of fields) {
    for (let rest = field[1], end = at + field[0]; at < end; rest = Math.floor(rest / 256)) {
      bytes[at++] = rest % 256;
    }
  }
  return bytes;
}
