/** Control characters, but for white space, and the bell, backspace and escape that logs have. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what tells a binary file
const NEVER_IN_TEXT = /[\x00-\x06\x0e-\x19\x1c-\x1e]/;

/** Undefined if it is no text. `isWhole` is false where the bytes may end within a character. */
export function decodeText(bytes: Uint8Array, isWhole: boolean): string | undefined {
  const decode = (encoding: string, fatal = false): string =>
    new TextDecoder(encoding, { fatal }).decode(bytes, { stream: !isWhole });
  const [first, second] = bytes;
  let text: string;
  if (first === 0xff && second === 0xfe) text = decode('utf-16le');
  else if (first === 0xfe && second === 0xff) text = decode('utf-16be');
  else {
    try {
      text = decode('utf-8', true);
    } catch {
      text = decode('windows-1252');
    }
  }
  return NEVER_IN_TEXT.test(text) ? undefined : text;
}
