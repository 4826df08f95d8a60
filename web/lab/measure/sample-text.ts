import { at, type Bytes, range } from '../../engine/util/index.ts';

const WORDS = 2000;

/** Made-up words, some common and most rare. Like prose or source code, it shrinks to about a third. */
export function sampleText(length: number): Bytes {
  const letter = (): number => 97 + Math.floor(26 * Math.random() ** 2);
  const words = range(0, WORDS).map((i) => Uint8Array.of(...range(0, 3 + (i % 8)).map(letter), 32));
  const text = new Uint8Array(length);
  for (let filled = 0; filled < length; ) {
    const word = at(words, Math.floor(WORDS ** Math.random()) - 1).subarray(0, length - filled);
    text.set(word, filled);
    filled += word.length;
  }
  return text;
}
