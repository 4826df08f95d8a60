import { join } from 'node:path';
import type { Browser } from '@playwright/test';
import { DrivePage } from '../../e2e/support/drive-page.ts';
import { SlowLinks } from '../../e2e/support/slow-links.ts';
import type { Measurements } from '../harness/report.ts';
import { shapeLink } from '../harness/shape-link.ts';
import { newUserPage } from '../harness/user-page.ts';
import type { Workbench } from '../harness/workbench.ts';
import { PeakMemory } from '../transfer/peak-memory.ts';
import { FOLDER, type Library } from './photo-library.ts';

const LINK = { mbit: 20, roundTripMs: 40 };
const WINDOW = { width: 1440, height: 900 };
/** Two screenfuls a second. */
const SCROLL_PX_A_SECOND = 1500;

/** A new device, with an empty cache, opens a folder of photos as a grid and scrolls through all of it. */
export async function measureGrid(
  browser: Browser,
  { tryOut, scratch }: Workbench,
  library: Library,
): Promise<Measurements> {
  const { photos } = library;
  const lane = { upMbit: null, downMbit: null, roundTripMs: LINK.roundTripMs };
  const providers = tryOut.nodes.map(() => lane);
  const shaped = await shapeLink(tryOut, { upMbit: LINK.mbit, downMbit: LINK.mbit, providers });
  const [links, kit] = [new SlowLinks(), join(scratch, 'photos.json')];
  await links.open(JSON.parse(shaped).providers, kit);
  const page = await newUserPage(browser);
  const memory = await PeakMemory.watch(browser);
  try {
    await page.setViewportSize(WINDOW);
    const drive = new DrivePage(page);
    await drive.openKit(tryOut.origin, kit);
    const givenKitAt = performance.now();
    await drive.press('Grid');
    await page.locator(`.tile[data-folder=${FOLDER}]`).waitFor();
    const firstScreen = await page.evaluate(watchTiles, { opens: FOLDER, until: 0, speed: 0 });
    const sinceKitMs = performance.now() - givenKitAt;
    const halves = [];
    for (const until of [0.5, 1]) {
      const scrolled = await page.evaluate(watchTiles, { until, speed: SCROLL_PX_A_SECOND });
      halves.push({ ...scrolled, peak: (await memory.read()).tab });
    }
    const [first, second] = halves as [(typeof halves)[0], (typeof halves)[0]];
    const seen = new Set([firstScreen, first, second].flatMap((it) => it.seen)).size;
    if (seen !== photos) throw new Error(`Only ${seen} of ${photos} thumbnails were shown.`);
    const framesASecond = (1000 * (first.frames + second.frames)) / (first.ms + second.ms);
    const figures: [string, number, string][] = [
      ['photo-size', library.originalBytes / photos / 1e6, 'MB'],
      ['thumbnail-size', library.thumbnailBytes / photos / 1e3, 'kB'],
      ['photos-stored', library.uploadedASecond, 'a second'],
      ['grid-first-screen', firstScreen.ms, 'ms'],
      ['grid-first-screen-tiles', firstScreen.seen.length, 'tiles'],
      ['grid-first-screen-from-kit', sinceKitMs, 'ms'],
      ['grid-fetched', links.bytesMoved / 1e6, 'MB'],
      ['grid-scroll-time', (first.ms + second.ms) / 1000, 's'],
      ['grid-frames', framesASecond, 'a second'],
      ['grid-longest-frame', Math.max(first.longestMs, second.longestMs), 'ms'],
      ['grid-memory-halfway', first.peak, 'MB'],
      ['grid-memory-at-end', second.peak, 'MB'],
    ];
    return {
      results: figures.map(([name, value, unit]) => ({
        name,
        parameters: { photos },
        value,
        unit,
        spread: 0,
      })),
      ratios: {
        gridFirstScreenVs2s: firstScreen.ms / 2000,
        gridBytesVsOriginals: links.bytesMoved / library.originalBytes,
        gridFramesVs60: framesASecond / 60,
        gridMemoryEndVsHalfway: second.peak / first.peak,
      },
    };
  } finally {
    await memory.stop();
    await page.close();
    links.close();
  }
}

/**
 * Runs in the page. It scrolls until it has come this share of the way and every tile in sight has its
 * picture. It stands still while one has not, so that none is skipped.
 */
async function watchTiles({
  opens,
  until,
  speed,
}: {
  opens?: string;
  until: number;
  speed: number;
}) {
  const startedAt = performance.now();
  if (opens) document.querySelector<HTMLElement>(`[data-folder=${opens}] [data-opens]`)?.click();
  const seen = new Set<string | null>();
  let [frames, longestMs, last, movedAt] = [0, 0, startedAt, startedAt];
  for (;;) {
    const now = await new Promise<number>(requestAnimationFrame);
    const ms = Math.max(0, now - last);
    [frames, longestMs, last] = [frames + 1, Math.max(longestMs, ms), now];
    if (now - movedAt > 60_000) throw new Error('Some tiles never got their pictures.');
    const scroller = document.querySelector('.tiles-scroller');
    if (!scroller) continue;
    const { top, bottom } = scroller.getBoundingClientRect();
    const tiles = [...scroller.querySelectorAll('.tile-row')]
      .filter(
        (row) =>
          row.getBoundingClientRect().bottom > top && row.getBoundingClientRect().top < bottom,
      )
      .flatMap((row) => [...row.children]);
    if (tiles.length === 0 || !tiles.every((it) => it.querySelector('img')?.naturalWidth)) continue;
    for (const tile of tiles) seen.add(tile.ariaLabel);
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    if (scrollTop >= until * (scrollHeight - clientHeight) - 1)
      return { ms: performance.now() - startedAt, frames, longestMs, seen: [...seen] };
    scroller.scrollTop += Math.min(clientHeight / 2, (speed * ms) / 1000);
    movedAt = now;
  }
}
