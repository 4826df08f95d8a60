// Small makers of real media files, so that no test needs an encoder or a stored sample.

import { randomBytes } from 'node:crypto';
import type { Page } from '@playwright/test';

export const FILM_COLOURS = { firstHalf: 'red', secondHalf: 'blue' } as const;
const FRAMES_A_SECOND = 8;
const [WIDTH, HEIGHT] = [64, 48];

/**
 * A WebM film, a second a part, with an index at its end as recorders write it. Its frames are
 * padded to the given rate, which is how an encoder keeps a constant one. The padding is
 * random, since a real film neither compresses nor repeats.
 */
export async function webmFilm(
  page: Page,
  seconds: number,
  bytesASecond: number,
): Promise<Iterable<Buffer>> {
  const red = await vp8Frame(page, FILM_COLOURS.firstHalf);
  const blue = await vp8Frame(page, FILM_COLOURS.secondHalf);
  const cluster = (second: number): Buffer => {
    const picture = second < seconds / 2 ? red : blue;
    const blocks = Array.from({ length: FRAMES_A_SECOND }, (_, i) => {
      const trackTimeAndKeyFlag = Buffer.from([0x81, 0, 0, 0x80]);
      trackTimeAndKeyFlag.writeInt16BE((1000 * i) / FRAMES_A_SECOND, 1);
      const padding = randomBytes(bytesASecond / FRAMES_A_SECOND - picture.length);
      return element('a3', trackTimeAndKeyFlag, picture, padding);
    });
    return element('1f43b675', element('e7', 1000 * second), ...blocks);
  };
  const duration = Buffer.alloc(8);
  duration.writeDoubleBE(1000 * seconds);
  const picture = element('e0', element('b0', WIDTH), element('ba', HEIGHT));
  const track = [element('d7', 1), element('73c5', 1), element('83', 1), element('86', 'V_VP8')];
  const front = (indexAt: number): Buffer =>
    Buffer.concat([
      element('114d9b74', element('4dbb', element('53ab', 0x1c53bb6b), element('53ac', indexAt))),
      element('1549a966', element('2ad7b1', 1_000_000), element('4489', duration)),
      element('1654ae6b', element('ae', ...track, picture)),
    ]);
  const [frontBytes, clusterBytes] = [front(0).length, cluster(0).length];
  const placeOf = (second: number): number => frontBytes + second * clusterBytes;
  const cues = Array.from({ length: seconds }, (_, second) => {
    const place = element('b7', element('f7', 1), element('f1', placeOf(second)));
    return element('bb', element('b3', 1000 * second), place);
  });
  const index = element('1c53bb6b', ...cues);
  return (function* () {
    yield element('1a45dfa3', element('4282', 'webm'), element('4287', 2), element('4285', 2));
    yield elementHead('18538067', placeOf(seconds) + index.length);
    yield front(placeOf(seconds));
    for (let second = 0; second < seconds; second++) yield cluster(second);
    yield index;
  })();
}

/** A lossy WebP is one VP8 key frame in a wrapper. */
async function vp8Frame(page: Page, colour: string): Promise<Buffer> {
  const url = await page.evaluate(
    ({ fillStyle, ...size }) => {
      const canvas = Object.assign(document.createElement('canvas'), size);
      Object.assign(canvas.getContext('2d') as CanvasRenderingContext2D, { fillStyle }).fillRect(
        0,
        0,
        size.width,
        size.height,
      );
      return canvas.toDataURL('image/webp', 0.8);
    },
    { fillStyle: colour, width: WIDTH, height: HEIGHT },
  );
  const webp = Buffer.from(url.slice(url.indexOf(',') + 1), 'base64');
  const start = webp.indexOf('VP8 ') + 8;
  return webp.subarray(start, start + webp.readUInt32LE(start - 4));
}

/** Numbers and lengths have a fixed width, so that places can be worked out beforehand. */
function element(id: string, ...parts: (Buffer | string | number)[]): Buffer {
  const body = Buffer.concat(
    parts.map((part) =>
      typeof part === 'number'
        ? Buffer.from(part.toString(16).padStart(8, '0'), 'hex')
        : Buffer.from(part),
    ),
  );
  return Buffer.concat([elementHead(id, body.length), body]);
}

function elementHead(id: string, length: number): Buffer {
  return Buffer.from(`${id}01${length.toString(16).padStart(14, '0')}`, 'hex');
}

/** Mono, eight bits, 8 kHz. */
export function wavSound(seconds: number): Buffer {
  const samples = Buffer.alloc(8000 * seconds).map((_, i) => 128 + 20 * Math.sin(i / 3));
  const words = (...values: number[]): Buffer => Buffer.from(Uint32Array.from(values).buffer);
  const format = words(16, 0x0001_0001, 8000, 8000, 0x0008_0001);
  const parts = [
    'RIFF',
    words(36 + samples.length),
    'WAVEfmt ',
    format,
    'data',
    words(samples.length),
  ];
  return Buffer.concat([...parts.map((part) => Buffer.from(part)), samples]);
}

/** Each page says "Page N" under a blue square. Opening it runs `script`, where a reader runs any. */
export function pdfDocument(pages: number, script: string): Buffer {
  const pageObjects = Array.from({ length: pages }, (_, i) => {
    const drawing = `0 0 1 rg 100 200 100 100 re f BT /F 24 Tf 100 150 Td (Page ${i + 1}) Tj ET`;
    return [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 300 500] /Contents ${5 + 2 * i} 0 R /Resources << /Font << /F 3 0 R >> >> >>`,
      `<< /Length ${drawing.length} >>\nstream\n${drawing}\nendstream`,
    ];
  });
  const objects = [
    `<< /Type /Catalog /Pages 2 0 R /OpenAction << /S /JavaScript /JS (${script}) >> >>`,
    `<< /Type /Pages /Count ${pages} /Kids [${pageObjects.map((_, i) => `${4 + 2 * i} 0 R`).join(' ')}] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
    ...pageObjects.flat(),
  ];
  let text = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [i, object] of objects.entries()) {
    table += `${String(text.length).padStart(10, '0')} 00000 n \n`;
    text += `${i + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${text.length}\n%%EOF\n`;
  return Buffer.from(text + table + trailer);
}
