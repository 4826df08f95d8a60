import { type ReadableFile, readBytes } from '../../platform/readable-file.ts';

/** From 1904, where a film's times start, to 1970. */
const FILM_EPOCH_SECONDS = 2_082_844_800;
const MOST_BOXES = 32;
/** A camera whose clock was never set gives zero, in one calendar or another. */
const FIRST_YEAR = 1826;
const UNSET_DAYS = /^(1904-01-01|1969-12-31|1970-01-01)/;

/** EXIF writes "2024:05:01 12:30:00". Undefined for anything that is no true date. */
export function takenFromExif(text: unknown): string | undefined {
  const [, year, month, day, time] =
    /^(\d{4})[:-](\d\d)[:-](\d\d)[ T](\d\d:\d\d:\d\d)/.exec(String(text)) ?? [];
  const taken = `${year}-${month}-${day}T${time}`;
  const isTrue = Number(year) >= FIRST_YEAR && new Date(`${taken}Z`).toJSON()?.startsWith(taken);
  return isTrue && !UNSET_DAYS.test(taken) ? taken : undefined;
}

/** From the header of an MP4 or QuickTime film. That has no time zone, so this device's is taken. */
export async function takenOfFilm(
  file: ReadableFile,
  signal: AbortSignal,
): Promise<string | undefined> {
  for (let offset = 0, boxes = 0; boxes < MOST_BOXES; boxes++) {
    const bytes = await readBytes(file, { offset, length: 20 }, signal);
    if (bytes.length < 20) return undefined;
    const box = new DataView(bytes.buffer);
    const type = String.fromCharCode(...bytes.subarray(4, 8));
    if (type === 'mvhd') {
      const seconds = bytes[8] === 1 ? Number(box.getBigUint64(12)) : box.getUint32(12);
      const date = new Date((seconds - FILM_EPOCH_SECONDS) * 1000);
      if (!takenFromExif(date.toJSON())) return undefined;
      return takenFromExif(new Date(+date - date.getTimezoneOffset() * 60_000).toJSON());
    }
    const isLong = box.getUint32(0) === 1;
    const length = isLong ? Number(box.getBigUint64(8)) : box.getUint32(0);
    if (length < 8 || !/^[\w ]{4}$/.test(type)) return undefined;
    offset += type === 'moov' ? (isLong ? 16 : 8) : length;
  }
  return undefined;
}
