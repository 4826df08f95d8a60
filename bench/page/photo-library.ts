import type { Browser } from '@playwright/test';
import { jpegStart } from '../../e2e/support/photos.ts';
import { type FileEntry, thumbnailOf, type Vault } from '../../web/engine/index.ts';
import { openVault } from '../../web/engine/open.ts';
import { at, type Bytes, chunksOf, range, sum } from '../../web/engine/util/index.ts';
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
/** The page takes a quarter of a second for each, so the others are copies of these. */
const UPLOADED = 200;
/** As the page saves them. */
const THUMBNAILS_AT_ONCE = 256;
const HOURS_APART = 5;
const MOST_STALL_MS = 120_000;

export interface Library {
  photos: number;
  originalBytes: number;
  thumbnailBytes: number;
  /** Through the page, with their thumbnails. */
  uploadedASecond: number;
}

/** Uploads photos through the page, which makes their thumbnails as it does for a user, and copies them. */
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
    const uploaded = Math.min(photos, UPLOADED);
    const starts = range(0, uploaded).map((number) => {
      const date = takenOf(number);
      const taken = `${date.slice(0, 10).replaceAll('-', ':')} ${date.slice(11, 19)}`;
      return { number, name: nameOf(number), bytes: [...jpegStart({ taken })] };
    });
    await input?.evaluate(
      (element: HTMLInputElement, { scenes, starts }) => {
        const chosen = new DataTransfer();
        for (const { number, name, bytes } of starts) {
          const rest = (scenes[number % scenes.length] as Blob).slice(2);
          chosen.items.add(new File([new Uint8Array(bytes), rest], name));
        }
        element.files = chosen.files;
        element.dispatchEvent(new Event('change', { bubbles: true }));
      },
      { scenes, starts },
    );
    await drive.finish(0);
    for (let [made, madeAt] = [0, performance.now()]; made < uploaded; ) {
      await page.waitForTimeout(1000);
      await vault.refresh();
      const { length } = (await photosIn(vault)).filter((it) => thumbnailOf(it)?.size);
      if (length > made) [made, madeAt] = [length, performance.now()];
      if (performance.now() - madeAt > MOST_STALL_MS)
        throw new Error(`Only ${made} of ${uploaded} photos got a thumbnail.`);
    }
    const uploadedASecond = (1000 * uploaded) / (performance.now() - startedAt);
    await addCopies(vault, photos);
    const files = await photosIn(vault);
    return {
      photos,
      originalBytes: sum(files.map(({ size }) => size)),
      thumbnailBytes: sum(files.map((it) => thumbnailOf(it)?.size ?? 0)),
      uploadedASecond,
    };
  } finally {
    await page.close();
    await vault.close();
  }
}

/** Each gets a thumbnail that is stored afresh, so that none is fetched for two. */
async function addCopies(vault: Vault, photos: number): Promise<void> {
  const originals = await photosIn(vault);
  const thumbnails = (await vault.thumbnails.read(originals)) as Bytes[];
  for (const numbers of chunksOf(range(originals.length, photos), THUMBNAILS_AT_ONCE)) {
    const copies = numbers.map((number) => ({
      from: at(originals, number % originals.length).path,
      to: `${FOLDER}/${nameOf(number)}`,
      thumbnail: { bytes: at(thumbnails, number % originals.length), taken: takenOf(number) },
    }));
    await vault.copy(copies);
    const made = copies.map(
      async ({ to, thumbnail }) => [(await vault.find(to)) as FileEntry, thumbnail] as const,
    );
    if (!(await vault.thumbnails.save(await Promise.all(made))))
      throw new Error('The thumbnails were refused.');
  }
}

async function photosIn(vault: Vault): Promise<FileEntry[]> {
  return (await vault.list({ path: FOLDER })).filter((it) => it.type === 'file');
}

function nameOf(number: number): string {
  return `IMG_${String(number).padStart(4, '0')}.jpg`;
}

function takenOf(number: number): string {
  return new Date(Date.UTC(2022, 0, 1, number * HOURS_APART)).toJSON().slice(0, 19);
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
