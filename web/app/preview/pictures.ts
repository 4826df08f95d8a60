import type { ReadableFile } from '../../platform/readable-file.ts';
import { formatOf } from './kinds.ts';
import { memoryUrl } from './memory-url.ts';
import { checkSize, Unshowable } from './viewer.ts';

export const MOST_PICTURE_BYTES = 100_000_000;
/** An SVG is parsed on the page's own thread. */
const MOST_SVG_BYTES = 10_000_000;
/** A small file can claim a size whose decoding would end the tab. Each pixel takes four bytes. */
const MOST_MEGAPIXELS = 210;
/** Larger ones are fetched only when they are asked for. */
const MOST_BYTES_AHEAD = 30_000_000;
/** Those that only some browsers show. */
const RARE_FORMATS: Record<string, string> = {
  'image/heic': 'HEIC',
  'image/jxl': 'JPEG XL',
  'image/tiff': 'TIFF',
};

interface Held {
  image: Promise<HTMLImageElement>;
  holders: number;
  closing: AbortController;
}

const held = new WeakMap<ReadableFile, Held>();

export function undecodable(type: string): Unshowable {
  const format = RARE_FORMATS[type];
  return new Unshowable(`This browser cannot show ${format ? `${format} pictures` : 'this image'}`);
}

/** Loading reads only the picture's header, so this tells its size before anything is decoded. */
export async function measurePicture(url: string, type: string): Promise<HTMLImageElement> {
  const image = new Image();
  await new Promise((resolve, reject) => {
    Object.assign(image, { onload: resolve, onerror: () => reject(undecodable(type)), src: url });
  });
  const megapixels = Math.ceil((image.naturalWidth * image.naturalHeight) / 1e6);
  if (megapixels <= MOST_MEGAPIXELS || type === 'image/svg+xml') return image;
  throw new Unshowable(
    'This picture is too large to preview',
    `Pictures are shown up to ${MOST_MEGAPIXELS} megapixels, and this has ${megapixels}. Download it instead.`,
  );
}

/** The picture, in memory for as long as any caller's signal has not aborted. */
export function holdPicture(file: ReadableFile, signal: AbortSignal): Promise<HTMLImageElement> {
  const picture = held.get(file) ?? load(file);
  picture.holders += 1;
  // A step in the viewer lets go of a picture just before it takes hold again.
  const release = (): void => {
    if (--picture.holders > 0) return;
    if (held.get(file) === picture) held.delete(file);
    picture.closing.abort();
  };
  signal.addEventListener('abort', () => setTimeout(release));
  return picture.image;
}

/** Fetches and decodes the pictures among `others`, once `shown` has arrived. */
export async function holdAhead(
  shown: ReadableFile,
  others: readonly ReadableFile[],
  signal: AbortSignal,
): Promise<void> {
  // A fault is told when its file is shown.
  const hold = (file: ReadableFile): Promise<unknown> => holdPicture(file, signal).catch(() => {});
  const wanted = others.filter((it) => isPicture(it) && it.size <= MOST_BYTES_AHEAD);
  for (const file of wanted) if (held.has(file)) void hold(file);
  if (isPicture(shown)) await hold(shown);
  for (const file of wanted) {
    if (signal.aborted) return;
    await holdPicture(file, signal)
      .then((image) => image.decode())
      .catch(() => {});
  }
}

function isPicture({ name, size, link }: ReadableFile): boolean {
  return size > 0 && link === undefined && formatOf(name).kind === 'image';
}

function load(file: ReadableFile): Held {
  const closing = new AbortController();
  const { type } = formatOf(file.name);
  const open = async (): Promise<HTMLImageElement> => {
    if (type === 'image/svg+xml') checkSize(file, MOST_SVG_BYTES, 'SVG images');
    checkSize(file, MOST_PICTURE_BYTES, 'Images');
    return measurePicture(await memoryUrl(file, type, closing.signal), type);
  };
  const picture = { image: open(), holders: 0, closing };
  held.set(file, picture);
  // So that "Try again" does.
  picture.image.catch(() => held.get(file) === picture && held.delete(file));
  return picture;
}
