import { type Bytes, concatBytes, utf8 } from '../util/index.ts';

// A name on disk is bytes, and one in the vault is text. A byte that is not part of any UTF-8
// character is held as the unpaired surrogate U+DC00 plus its value, as Python does.

const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTES = /([\udc80-\udcff])/gu;

export function escapeByte(byte: number): string {
  return String.fromCharCode(ESCAPE_BASE + byte);
}

export function hasEscapedBytes(name: string): boolean {
  return name.search(ESCAPED_BYTES) >= 0;
}

/** The bytes that the name had on disk. */
export function nameBytes(name: string): Bytes {
  if (!hasEscapedBytes(name)) return utf8(name);
  const bytesOf = (part: string, i: number): Bytes =>
    i % 2 === 0 ? utf8(part) : Uint8Array.of(part.charCodeAt(0) - ESCAPE_BASE);
  return concatBytes(...name.split(ESCAPED_BYTES).map(bytesOf));
}

/** For showing only: a byte that is not UTF-8 becomes text such as \xE9. */
export function legibleName(name: string): string {
  return name.replace(
    ESCAPED_BYTES,
    (it) => `\\x${(it.charCodeAt(0) - ESCAPE_BASE).toString(16).toUpperCase()}`,
  );
}
