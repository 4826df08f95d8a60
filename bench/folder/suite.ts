import type { Page } from '@playwright/test';
import { DrivePage } from '../../e2e/support/drive-page.ts';
import type { TryOut } from '../../e2e/support/strew.ts';
import { at, range } from '../../web/engine/util/index.ts';
import { timeOnce } from '../../web/lab/measure/interleave.ts';
import { openCold, sourceOf } from '../catalog/fill.ts';
import type { Result } from '../harness/report.ts';
import type { Suite } from '../harness/suite.ts';
import { withWorkbench } from '../harness/workbench.ts';

const FRAMES = 300;
const FRAME_MS = 1000 / 60;
const STEP_TIMEOUT_MS = 120_000;

export const folderSuite: Suite = {
  summary: 'scrolling, sorting, selecting and searching in one folder of 100,000 files',
  targets: { longestTaskVs100ms: { atMost: 1 }, slowWheelFrameVs60Hz: { atMost: 1.5 } },

  run({ quick, browser }) {
    const files = quick ? 10_000 : 100_000;
    return withWorkbench(async ({ tryOut }) => {
      await fillFolder(tryOut, files);
      const page = await browser.newPage();
      page.setDefaultTimeout(STEP_TIMEOUT_MS);
      await page.addInitScript(watchLongTasks);
      const results: Result[] = [];
      const note = (name: string, step: string, value: number): number => {
        results.push({ name, parameters: { files, step }, unit: 'ms', value, spread: 0 });
        return value;
      };
      const longest: number[] = [];
      const noteLongest = async (step: string): Promise<void> => {
        longest.push(note('longest-task', step, await page.evaluate(takeLongestTask)));
      };
      for (const [step, perform] of Object.entries(stepsOn(page, tryOut, files))) {
        note('time', step, await timeOnce(perform));
        await noteLongest(step);
      }
      const slowFrames: number[] = [];
      for (const [step, pixels] of Object.entries({ wheel: 100, 'scroll bar': files / 8 })) {
        const frames = await page.evaluate(scrollFrames, { pixels, frames: FRAMES });
        const slow = at(frames, Math.floor(0.95 * FRAMES));
        slowFrames.push(note('frame-at-95th-percentile', step, slow));
        await noteLongest(step);
      }
      const ratios = {
        longestTaskVs100ms: Math.max(...longest) / 100,
        slowWheelFrameVs60Hz: at(slowFrames, 0) / FRAME_MS,
      };
      return { results, ratios };
    });
  },
};

/** File i is the i-th by name, and neither by code point nor by time. */
async function fillFolder(tryOut: TryOut, files: number): Promise<void> {
  const vault = await openCold(tryOut);
  try {
    const sources = range(0, files).map((i) => ({ ...sourceOf(i), path: `IMG_${i}.jpg` }));
    const upload = vault.upload(sources);
    await upload.done;
    await upload.settled;
  } finally {
    await vault.close();
  }
}

/** Each ends when the page shows its outcome. */
function stepsOn(page: Page, { url }: TryOut, files: number): Record<string, () => Promise<void>> {
  const drive = new DrivePage(page);
  const firstIs = (file: number): Promise<void> =>
    drive.names.first().getByText(`IMG_${file}.jpg`).waitFor();
  const newest = range(0, files).reduce((a, b) =>
    sourceOf(b).modified > sourceOf(a).modified ? b : a,
  );
  const after = (start: () => Promise<unknown>, end: () => Promise<void>) => async () => {
    await start();
    await end();
  };
  const shows = (text: string) => () => page.getByText(text, { exact: true }).waitFor();
  const search = page.getByRole('searchbox');
  return {
    open: after(
      () => page.goto(url),
      () => firstIs(0),
    ),
    'sort by time': after(
      () => drive.press('Modified'),
      () => firstIs(newest),
    ),
    'sort by name': after(
      () => drive.press('Name'),
      () => firstIs(0),
    ),
    'select all': after(
      () => page.keyboard.press('Control+A'),
      shows(`${files.toLocaleString('en-US')} selected`),
    ),
    'go to the end': after(() => page.keyboard.press('End'), shows(`IMG_${files - 1}.jpg`)),
    search: after(() => search.fill(`img_${files - 2}.`), shows('1 match')),
    // The list comes back where it was.
    'leave the search': after(() => search.press('Escape'), shows(`IMG_${files - 1}.jpg`)),
  };
}

// These run in the page.

function watchLongTasks(): void {
  new PerformanceObserver((tasks) => {
    for (const { duration } of tasks.getEntries()) performance.mark('long', { detail: duration });
  }).observe({ type: 'longtask' });
}

/** 0 when none took more than 50 ms, below which the browser reports nothing. */
async function takeLongestTask(): Promise<number> {
  if (!PerformanceObserver.supportedEntryTypes.includes('longtask')) {
    throw new Error('This browser does not report long tasks.');
  }
  await new Promise((resolve) => setTimeout(resolve, 200));
  const marks = performance.getEntriesByName('long') as PerformanceMark[];
  performance.clearMarks('long');
  return Math.max(0, ...marks.map(({ detail }) => detail));
}

/** The milliseconds from each frame to the next, in rising order. */
async function scrollFrames({ pixels, frames }: { pixels: number; frames: number }) {
  const scroller = document.querySelector('.grid-scroller') as HTMLElement;
  const gaps: number[] = [];
  scroller.scrollTop = 0;
  for (let last = await new Promise(requestAnimationFrame); gaps.length < frames; ) {
    scroller.scrollTop += pixels;
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps.sort((a, b) => a - b);
}
