import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sleep } from '../../engine/util/async.ts';
import { type Bytes, KIB, MIB, utf8 } from '../../engine/util/bytes.ts';
import { type ReadableFile, readBytes } from '../../platform/readable-file.ts';
import { decodeText } from './decode-text.ts';
import { formatOf } from './kinds.ts';
import { MediaFeed } from './media-feed.ts';

const NEVER = new AbortController().signal;

function fileOf(bytes: Bytes): ReadableFile {
  return {
    name: 'file',
    size: bytes.length,
    async *read({ offset, length }) {
      yield bytes.subarray(offset, offset + length);
    },
  };
}

test('any range of a file has its bytes, and ends where it does', async () => {
  const contents = fc.uint8Array({ maxLength: 30 });
  const property = fc.asyncProperty(
    contents,
    fc.nat(40),
    fc.nat(40),
    async (whole, offset, length) => {
      const bytes = await readBytes(fileOf(whole as Bytes), { offset, length }, NEVER);
      expect(bytes).toEqual(whole.slice(offset, offset + length));
    },
  );
  await fc.assert(property, { seed: 1 });
});

test('a name chooses the viewer, and a page is only ever text', () => {
  const names = [
    'a.JPG',
    'b.tar.pdf',
    'c.mp3',
    'd.mov',
    'e.html',
    'f.xhtml',
    'png',
    'g.constructor',
  ];
  expect(names.map((name) => formatOf(name).kind).join(' ')).toBe(
    'image pdf audio video text text text text',
  );
});

test('text is told from other bytes, in the encodings that people have', () => {
  const text = 'grün\r\n\t€';
  const utf16 = Buffer.from(`\ufeff${text}`, 'utf16le');
  expect(decodeText(utf8(`\ufeff${text}`), true)).toBe(text);
  expect(decodeText(utf16, true)).toBe(text);
  expect(decodeText(utf16.swap16(), true)).toBe(text);
  expect(decodeText(Buffer.from('grün', 'latin1'), true)).toBe('grün');
  expect(decodeText(utf8(text).subarray(0, -1), false)).toBe(text.slice(0, -1));
  expect(decodeText(utf8('PK\x03\x04'), true)).toBeUndefined();
});

test('a player gets growing slices, small ones after a jump, and none while it has enough', async () => {
  const buffered = { length: 0, start: () => 0, end: () => 5 };
  const player = {
    buffered,
    currentTime: 0,
    duration: 16,
    played: { length: 1, start: () => 0, end: () => 2 },
    playbackRate: 1,
    readyState: 4,
    seeking: false,
  };
  const feed = new MediaFeed(fileOf(new Uint8Array(8 * MIB)), player);
  const ask = async (offset: number, length = Infinity): Promise<number> =>
    (await feed.answer({ offset, length }, NEVER)).length / KIB;
  expect([await ask(0), await ask(256 * KIB), await ask(768 * KIB)]).toEqual([256, 512, 1024]);
  expect(await ask(1792 * KIB), 'two seconds').toBe(1024);
  expect([await ask(4 * MIB), await ask(0, KIB), await ask(8 * MIB)]).toEqual([256, 1, 0]);

  buffered.length = 1;
  expect(await ask(MIB), 'a new place is never kept waiting').toBe(256);
  const held = ask(1280 * KIB);
  expect(await Promise.race([held, sleep(250)])).toBeUndefined();
  player.currentTime = 2;
  expect(await held).toBe(512);

  player.currentTime = 0;
  const givenUp = ask(1792 * KIB);
  player.seeking = true;
  expect(await givenUp).toBe(32);
});
