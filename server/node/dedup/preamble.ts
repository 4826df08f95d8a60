import { createHash } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';
import { Refusal } from '../../../web/engine/providers/index.ts';
import { KIB, MIB } from '../../../web/engine/util/index.ts';
import { readAt } from '../util/files.ts';

// Containers and lists both start with a checksummed table. See docs/format.md.

const VERSION = 1;
const AT = { version: 4, tableBytes: 8, table: 12 };
const CHECKSUM_BYTES = 32;
const MAX_TABLE_BYTES = 2 * MIB;
/** Holds most preambles, so that they take one read. */
const FIRST_READ_BYTES = 8 * KIB;

type Magic = 'STRC' | 'STRL';

interface Preamble {
  table: Buffer;
  /** Where the rest of the file starts. */
  end: number;
}

/** The checksum covers the file's `id` too, so a file under another's name is damaged. */
export function encodePreamble(magic: Magic, id: string, table: Buffer): Buffer {
  const header = Buffer.alloc(AT.table);
  header.write(magic);
  header.writeUint8(VERSION, AT.version);
  header.writeUint32BE(table.length, AT.tableBytes);
  const covered = Buffer.concat([header, table]);
  return Buffer.concat([covered, checksum(covered, id)]);
}

/** Undefined if it is damaged. A newer version is believed only under a sound checksum. */
export async function readPreamble(
  file: FileHandle,
  magic: Magic,
  id: string,
): Promise<Preamble | undefined> {
  let bytes = await readStart(file, FIRST_READ_BYTES);
  if (bytes.length < AT.table || bytes.toString('latin1', 0, AT.version) !== magic) return;
  const tableBytes = bytes.readUint32BE(AT.tableBytes);
  if (tableBytes > MAX_TABLE_BYTES) return;
  const tableEnd = AT.table + tableBytes;
  const end = tableEnd + CHECKSUM_BYTES;
  if (end > bytes.length) bytes = await readStart(file, end);
  if (!checksum(bytes.subarray(0, tableEnd), id).equals(bytes.subarray(tableEnd, end))) return;
  const version = bytes.readUint8(AT.version);
  if (version > VERSION) throw new Refusal('newer-format', `shared data has version ${version}`);
  return version === VERSION ? { table: bytes.subarray(AT.table, tableEnd), end } : undefined;
}

async function readStart(file: FileHandle, length: number): Promise<Buffer> {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, await readAt(file, buffer, 0));
}

function checksum(covered: Buffer, id: string): Buffer {
  return createHash('sha256').update(covered).update(id, 'hex').digest();
}
