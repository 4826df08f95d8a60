import type { Browser } from '@playwright/test';
import { jpegStart } from '../../e2e/support/photos.ts';
import { thumbnailOf } from '../../web/engine/index.ts';
import { openVault } from '../../web/engine/open.ts';
import { chunksOf, range, sum } from '../../web/engine/util/index.ts';
import { inlinePlatform } from '../harness/inline-platform.ts';
import { openDrive, type Workbench } from '../harness/workbench.ts';

export const FOLDER = 'photos';
/** Twelve megapixels, as most phones take. */
const SIZE = { width: 4000, height: 3000 };
/**
 * The photos are these few scenes with metadata of their own, so that the vault need not hold 15 GB.
 * Each still gets its own thumbnail, and those are never deduplicated or compressed.
 */
const SCENES = 6;
const PHOTOS_AN_UPLOAD = 500;
const HOURS_APART = 5;
const MOST_STALL_MS = 120_000;

export interface Library {
  photos: number;
  originalBytes: number;
  thumbnailBytes: number;
  /** From the first upload until the last thumbnail is stored. */
  seconds: number;
}

/** Uploads photos through the page, which makes their thumbnails as it does for a user. */
export async function storeLibrary(
  browser: Browser,
  { tryOut }: Workbench,
  photos: number,
): Promise<Library> {
  const vault = await openVault(await inlinePlatform(), { providers: tryOut.nodes });
  await vault.makeFolder(FOLDER);
  const drive = await openDrive(browser, `${tryOut.url}&folder=${FOLDER}`);
  const { page } = drive;
  try {
    const scenes = await page.evaluateHandle(drawScenes, { ...SIZE, count: SCENES });
    const input = await page.getByLabel('Upload files').elementHandle();
    const startedAt = performance.now();
    for (const numbers of chunksOf(range(0, photos), PHOTOS_AN_UPLOAD)) {
      const starts = numbers.map((number) => {
        const date = new Date(Date.UTC(2022, 0, 1, number * HOURS_APART)).toJSON();
        const taken = `${date.slice(0, 10).replaceAll('-', ':')} ${date.slice(11, 19)}`;
        return { number, bytes: [...jpegStart({ taken })] };
      });
      await input?.evaluate(
        (element: HTMLInputElement, { scenes, starts }) => {
          const chosen = new DataTransfer();
          for (const { number, bytes } of starts) {
            const rest = (scenes[number % scenes.length] as Blob).slice(2);
            const name = `IMG_${String(number).padStart(4, '0')}.jpg`;
            chosen.items.add(new File([new Uint8Array(bytes), rest], name));
          }
          element.files = chosen.files;
          element.dispatchEvent(new Event('change', { bubbles: true }));
        },
        { scenes, starts },
      );
      await drive.finish(0);
    }
    for (let [made, madeAt] = [0, performance.now()]; ; await page.waitForTimeout(2000)) {
      await vault.refresh();
      const files = (await vault.list({ path: FOLDER })).filter((it) => it.type === 'file');
      const sizes = files.flatMap((it) => thumbnailOf(it)?.size || []);
      if (sizes.length === photos) {
        return {
          photos,
          originalBytes: sum(files.map(({ size }) => size)),
          thumbnailBytes: sum(sizes),
          seconds: (performance.now() - startedAt) / 1000,
        };
      }
      if (sizes.length > made) [made, madeAt] = [sizes.length, performance.now()];
      if (performance.now() - madeAt > MOST_STALL_MS)
        throw new Error(`Only ${made} of ${photos} photos got a thumbnail.`);
    }
  } finally {
    await page.close();
    await vault.close();
  }
}

/** Runs in the page. Noise at every scale compresses as badly as foliage does, large or small. */
async function drawScenes({
  width,
  height,
  count,
}: typeof SIZE & { count: number }): Promise<Blob[]> {
  const scenes: Blob[] = [];
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext('2d') as OffscreenCanvasRenderingContext2D;
  while (scenes.length < count) {
    for (const [cell, alpha] of [
      [800, 1],
      [160, 0.4],
      [40, 0.3],
      [14, 0.3],
      [3, 0.15],
    ] as const) {
      const noise = new ImageData(Math.ceil(width / cell), Math.ceil(height / cell));
      for (let i = 0; i < noise.data.length; i++)
        noise.data[i] = i % 4 === 3 ? 255 : 256 * Math.random();
      context.globalAlpha = alpha;
      context.drawImage(await createImageBitmap(noise), 0, 0, width, height);
    }
    scenes.push(await canvas.convertToBlob({ type: 'image/jpeg', quality: 0.88 }));
  }
  return scenes;
}
