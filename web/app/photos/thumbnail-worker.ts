import { expose } from 'comlink';
import { takenOfPicture } from './picture-date.ts';

const SHORT_SIDE_PX = 256;
const MOST_SIDE_PX = 768;
const QUALITY = 0.75;

const tasks = {
  /** A JPEG, turned as the picture's own metadata says. Undefined if it cannot be decoded. */
  async shrink(source: Blob | ImageBitmap): Promise<ArrayBuffer | undefined> {
    const bitmap =
      source instanceof Blob ? await createImageBitmap(source).catch(() => undefined) : source;
    if (!bitmap) return undefined;
    try {
      const sides = [bitmap.width, bitmap.height];
      const scale = Math.min(
        1,
        SHORT_SIDE_PX / Math.min(...sides),
        MOST_SIDE_PX / Math.max(...sides),
      );
      const [width = 1, height = 1] = sides.map((it) => Math.max(1, Math.round(it * scale)));
      const canvas = new OffscreenCanvas(width, height);
      const context = canvas.getContext('2d') as OffscreenCanvasRenderingContext2D;
      context.fillStyle = 'white';
      context.fillRect(0, 0, width, height);
      context.imageSmoothingQuality = 'high';
      context.drawImage(bitmap, 0, 0, width, height);
      return (await canvas.convertToBlob({ type: 'image/jpeg', quality: QUALITY })).arrayBuffer();
    } finally {
      bitmap.close();
    }
  },

  dateTaken: takenOfPicture,
};

export type ThumbnailTasks = typeof tasks;

expose(tasks);
