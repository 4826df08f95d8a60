import exifr from 'exifr';
import { takenFromExif } from './dates.ts';

const MOST_BOXES = 32;

/** From a picture's EXIF data. Undefined if it has none that can be read. */
export async function takenOfPicture(
  picture: Blob | Uint8Array<ArrayBuffer>,
): Promise<string | undefined> {
  if (await lacksMetaBox(new Blob([picture]))) return undefined;
  const options = { pick: ['DateTimeOriginal', 'CreateDate'], reviveValues: false };
  const tags = await exifr.parse(picture, options).catch(() => undefined);
  return takenFromExif(tags?.DateTimeOriginal) ?? takenFromExif(tags?.CreateDate);
}

/** In a HEIC or AVIF file, exifr seeks that box for ever once it meets one of length 0. */
async function lacksMetaBox(picture: Blob): Promise<boolean> {
  for (let offset = 0, boxes = 0; boxes < MOST_BOXES; boxes++) {
    const head = await picture.slice(offset, offset + 16).arrayBuffer();
    if (head.byteLength < 16) return true;
    const box = new DataView(head);
    // That is how exifr tells other formats.
    if (offset === 0 && box.getUint16(0) !== 0) return false;
    if (offset > 0 && new TextDecoder().decode(head.slice(4, 8)) === 'meta') return false;
    const length = box.getUint32(0) === 1 ? Number(box.getBigUint64(8)) : box.getUint32(0);
    if (length < 8) return true;
    offset += length;
  }
  return true;
}
