import { expect, test, vi } from 'vitest';
import { jpegStart } from '../../../e2e/support/photos.ts';
import { FUZZ_CONFIG, fuzz, orRefuse } from '../../testing/fuzz.ts';
import { takenOfFilm } from './dates.ts';
import { takenOfPicture } from './picture-date.ts';

vi.setConfig(FUZZ_CONFIG);

const DATE = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d$/;
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const number = (value) => hex(value.toString(16).padStart(8, '0'));

function box(type, ...parts) {
  const body = Buffer.concat(parts.map((it) => Buffer.from(it)));
  return Buffer.concat([number(8 + body.length), Buffer.from(type), body]);
}

const jpeg = Buffer.concat([jpegStart({ taken: '2024:05:01 12:30:00' }), Buffer.alloc(32)]);
const exif = Buffer.concat([number(6), jpeg.subarray(jpeg.indexOf('Exif'))]);
const heicStart = (exifAt) =>
  Buffer.concat([
    box('ftyp', 'heic', number(0), 'mif1heic'),
    box('free', number(0), number(0)),
    box(
      'meta',
      number(0),
      box('iinf', hex('00000000 0001'), box('infe', hex('02000000 0001 0000'), 'Exif\0')),
      box('iloc', hex('00000000 4400 0001 0001 0000 0001'), number(exifAt), number(exif.length)),
    ),
  ]);
const heic = Buffer.concat([heicStart(heicStart(0).length + 8), box('mdat', exif)]);

test.each(Object.entries({ jpeg, heic }))('the date of a %s picture', async (name, sound) => {
  // exifr warns of some damage.
  vi.spyOn(console, 'warn').mockImplementation(() => {});
  expect(await takenOfPicture(new Uint8Array(sound))).toBe('2024-05-01T12:30:00');
  await fuzz(name, 150, async (mutator) => {
    expect(orRefuse(await takenOfPicture(mutator.bytes(sound)))).toMatch(DATE);
  });
});

test('a HEIC picture of which only the start was written has no date', async () => {
  expect(await takenOfPicture(new Uint8Array(heic).fill(0, 24))).toBeUndefined();
});

test('the date of a film', async () => {
  const header = box('mvhd', number(0), number(3_797_411_400), Buffer.alloc(20));
  const sound = Buffer.concat([box('ftyp', 'isom'), box('mdat', 'frames'), box('moov', header)]);
  await fuzz('film', 150, async (mutator) => {
    const bytes = mutator.bytes(sound);
    const read = ({ offset, length }) => [bytes.subarray(offset, offset + length)];
    expect(orRefuse(await takenOfFilm({ size: bytes.length, read }))).toMatch(DATE);
  });
});
