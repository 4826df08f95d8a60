import type { Browser, Page } from '@playwright/test';
import type { TryOut } from '../../e2e/support/strew.ts';
import { range } from '../../web/engine/util/index.ts';
import { timeOnce } from '../../web/lab/measure/interleave.ts';
import { pairedRatio, summarize } from '../../web/lab/measure/statistics.ts';
import { launchChromium } from '../harness/chromium.ts';
import type { Measurements, Result } from '../harness/report.ts';
import { withWorkbench } from '../harness/workbench.ts';
import { PeakMemory } from '../transfer/peak-memory.ts';
import { fillVault, openCold, TOP_FOLDERS } from './fill.ts';

const SMALL_FILES = 1000;
const NO_TIMEOUT = { timeout: 0 };

interface Subject {
  files: number;
  tryOut: TryOut;
}

/** With an empty cache, against a vault of 1,000 files. */
export function measureOpening(
  browser: Browser,
  files: number,
  rounds: number,
): Promise<Measurements> {
  return withVault(SMALL_FILES, (small) =>
    withVault(files, async (large) => {
      const engine = await compare('open-in-engine', [small, large], rounds, timeEngine);
      const page = await compare('open-in-page', [small, large], rounds, (it) =>
        timePage(browser, it),
      );
      const peaks =
        process.platform === 'linux' ? [await peaksOf(small), await peaksOf(large)] : [];
      const largePeak = peaks[1]?.at(-1)?.value;
      return {
        results: [...page.results, ...engine.results, ...peaks.flat()],
        ratios: {
          largeVsSmallOpenInPage: page.ratio,
          largeVsSmallOpenInEngine: engine.ratio,
          ...(largePeak && { largePeakMemoryVs300MB: largePeak / 300 }),
        },
      };
    }),
  );
}

function withVault<Value>(
  files: number,
  task: (subject: Subject) => Promise<Value>,
): Promise<Value> {
  return withWorkbench(async ({ tryOut }) => {
    await fillVault(tryOut, files);
    return task({ files, tryOut });
  });
}

/** The two take turns, after a round that is not counted. */
async function compare(
  name: string,
  subjects: readonly [Subject, Subject],
  rounds: number,
  time: (subject: Subject) => Promise<number>,
): Promise<{ results: Result[]; ratio: number }> {
  const runs = subjects.map((subject) => ({ subject, samples: [] as number[] }));
  for (const round of range(0, rounds + 1)) {
    for (const { subject, samples } of round % 2 === 0 ? runs : runs.toReversed()) {
      const milliseconds = await time(subject);
      if (round > 0) samples.push(milliseconds);
    }
  }
  const results = runs.map(({ subject: { files }, samples }) => ({
    name,
    parameters: { files },
    unit: 'ms',
    ...summarize(samples),
  }));
  const [small = [], large = []] = runs.map(({ samples }) => samples);
  return { results, ratio: pairedRatio(large, small) };
}

/** Without the page's own loading, which costs both vaults the same and so flatters the ratio. */
function timeEngine({ tryOut }: Subject): Promise<number> {
  return timeOnce(async () => {
    const vault = await openCold(tryOut);
    const entries = await vault.list().finally(() => vault.close());
    if (entries.length !== TOP_FOLDERS) throw new Error('The top folder is not as it was stored.');
  });
}

/** In a new profile, from the address to the top folder's first row. */
async function timePage(browser: Browser, { tryOut }: Subject): Promise<number> {
  const page = await browser.newPage();
  try {
    return await timeOnce(() => openPage(page, tryOut));
  } finally {
    await page.close();
  }
}

async function openPage(page: Page, { url }: TryOut): Promise<void> {
  await page.goto(url, { waitUntil: 'commit' });
  await page.waitForFunction(() => document.querySelector('td bdi'), undefined, {
    polling: 10,
    ...NO_TIMEOUT,
  });
}

/** The tab's peak when the folder shows, and when the page has also added up every file below it. */
async function peaksOf({ files, tryOut }: Subject): Promise<Result[]> {
  const browser = await launchChromium();
  const peaks = await PeakMemory.watch(browser);
  try {
    const page = await browser.newPage();
    await openPage(page, tryOut);
    const listed = await peaks.read();
    const lastRow = page.getByRole('row').filter({ hasText: 'project-' }).last();
    await lastRow
      .getByTitle(/loss of any 2 providers/)
      .last()
      .waitFor(NO_TIMEOUT);
    const totalled = await peaks.read();
    const common = { parameters: { files }, unit: 'MB', spread: 0 };
    return [
      { name: 'tab-peak-memory-listed', value: listed.tab, ...common },
      { name: 'tab-peak-memory-totalled', value: totalled.tab, ...common },
    ];
  } finally {
    await peaks.stop();
    await browser.close();
  }
}
