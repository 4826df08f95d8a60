import { isUtf8 } from 'node:buffer';

// A name on disk is bytes, and one in the vault is text. A byte that is not part of any UTF-8
// character is held as the unpaired surrogate U+DC00 plus its value, as Python does.

const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;
const CHARACTER_LENGTHS = [1, 2, 3, 4];

export function decodeName(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let name = '';
  for (let at = 0; at < bytes.length; ) {
    const length = CHARACTER_LENGTHS.find((it) => isUtf8(bytes.subarray(at, at + it)));
    name += length
      ? bytes.toString('utf8', at, at + length)
      : String.fromCharCode(ESCAPE_BASE + bytes.readUInt8(at));
    at += length ?? 1;
  }
  return name;
}

/** What to give Node's file functions for a path whose names may come from `decodeName`. */
export function onDisk(path: string): string | Buffer {
  if (process.platform === 'win32' || !ESCAPED_BYTE.test(path)) return path;
  const bytesOf = (part: string, i: number): Buffer =>
    i % 2 === 0 ? Buffer.from(part) : Buffer.of(part.charCodeAt(0) - ESCAPE_BASE);
  return Buffer.concat(path.split(ESCAPED_BYTE).map(bytesOf));
}
