import type { Page } from '@playwright/test';

export interface Exif {
  /** As EXIF writes it: "2024:05:01 12:30:00". */
  taken: string;
  /** 6 is a camera that was held upright: the picture is to be turned clockwise. */
  orientation?: number;
}

/** The start of a JPEG with this metadata. It replaces the first two bytes of one that has none. */
export function jpegStart({ taken, orientation = 1 }: Exif): Buffer {
  const tag = (id: number, type: number, count: number, value: number): Buffer => {
    const bytes = Buffer.alloc(12);
    bytes.writeUInt16LE(id);
    bytes.writeUInt16LE(type, 2);
    bytes.writeUInt32LE(count, 4);
    bytes.writeUInt32LE(value, 8);
    return bytes;
  };
  const directory = (...tags: Buffer[]): Buffer =>
    Buffer.concat([Buffer.of(tags.length, 0), ...tags, Buffer.alloc(4)]);
  const [exifAt, dateAt] = [38, 56];
  const body = Buffer.concat([
    Buffer.from('Exif\0\0II*\0\x08\0\0\0', 'latin1'),
    directory(tag(0x0112, 3, 1, orientation), tag(0x8769, 4, 1, exifAt)),
    directory(tag(0x9003, 2, taken.length + 1, dateAt)),
    Buffer.from(`${taken}\0`),
  ]);
  return Buffer.concat([Buffer.of(0xff, 0xd8, 0xff, 0xe1, 0, body.length + 2), body]);
}

/** A JPEG whose pixels are red on the left and blue on the right. */
export async function halvedPhoto(page: Page, exif: Exif, width = 1800): Promise<Buffer> {
  const url = await page.evaluate((width) => {
    const canvas = Object.assign(document.createElement('canvas'), { width, height: width / 1.5 });
    const context = canvas.getContext('2d') as CanvasRenderingContext2D;
    for (const [i, colour] of ['red', 'blue'].entries()) {
      context.fillStyle = colour;
      context.fillRect((i * width) / 2, 0, width / 2, width);
    }
    return canvas.toDataURL('image/jpeg');
  }, width);
  const jpeg = Buffer.from(url.slice(url.indexOf(',') + 1), 'base64');
  return Buffer.concat([jpegStart(exif), jpeg.subarray(2)]);
}

/** The same JPEG, claiming to be this many pixels wide and high. */
export function claimingSide(jpeg: Buffer, pixels: number): Buffer {
  const copy = Buffer.from(jpeg);
  const frame = copy.indexOf(Buffer.of(0xff, 0xc0, 0, 0x11));
  for (const offset of [5, 7]) copy.writeUInt16BE(pixels, frame + offset);
  return copy;
}
