import { isUtf8 } from 'node:buffer';
import { escapeByte, hasEscapedBytes, nameBytes } from '../../../web/engine/index.ts';

const CHARACTER_LENGTHS = [1, 2, 3, 4];

/** A name on disk as the vault holds it, with the bytes that are not UTF-8 escaped. */
export function decodeName(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let name = '';
  for (let at = 0; at < bytes.length; ) {
    const length = CHARACTER_LENGTHS.find((it) => isUtf8(bytes.subarray(at, at + it)));
    name += length ? bytes.toString('utf8', at, at + length) : escapeByte(bytes.readUInt8(at));
    at += length ?? 1;
  }
  return name;
}

/** What to give Node's file functions for a path whose names may come from `decodeName`. */
export function onDisk(path: string): string | Buffer {
  const isText = process.platform === 'win32' || !hasEscapedBytes(path);
  return isText ? path : Buffer.from(nameBytes(path));
}
