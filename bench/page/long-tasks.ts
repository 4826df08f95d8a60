import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Browser, Download } from '@playwright/test';
import type { DrivePage } from '../../e2e/support/drive-page.ts';
import { digestTree, unzip, writeTree } from '../../e2e/support/files.ts';
import { range } from '../../web/engine/util/index.ts';
import type { Measurements, Result } from '../harness/report.ts';
import { checkSample, openDrive, type Workbench, writeSample } from '../harness/workbench.ts';

const SMALL_FILE_BYTES = 4096;
/** Browsers report no task shorter than this. */
const LEAST_REPORTED_MS = 50;
/** The list is drawn again after a transfer, which belongs to it. */
const AFTERMATH_MS = 1000;

/** The longest task on the page's thread, by the browser's own report, during four transfers. */
export async function measureLongTasks(
  browser: Browser,
  { scratch, tryOut }: Workbench,
  bytes: number,
  files: number,
): Promise<Measurements> {
  const large = await writeSample(scratch, bytes);
  const tree = range(0, files).map((i) => [`file-${i}.bin`, randomBytes(SMALL_FILE_BYTES)]);
  const folder = writeTree(join(scratch, 'many'), Object.fromEntries(tree));
  const drive = await openDrive(browser, tryOut.url);
  const { page } = drive;
  const download = async (name: string, parameters: Result['parameters']) => {
    // Found beforehand: Playwright's search for an element is itself a long task on that thread.
    const button = await drive.downloadButton(name).elementHandle();
    const started: Promise<Download> = page.waitForEvent('download', { timeout: 0 });
    const results = await watch(drive, parameters, () => button?.dispatchEvent('click'));
    return { results, path: await (await started).path() };
  };

  const input = await page.getByLabel('Upload files').elementHandle();
  const up = await watch(drive, { transfer: 'upload', bytes }, () =>
    input?.setInputFiles(large.path),
  );
  const down = await download(large.name, { transfer: 'download', bytes });
  await checkSample(down.path, large);
  const drop = await watch(drive, { transfer: 'drop', files }, () => drive.drop(folder));
  const zip = await download('many', { transfer: 'zip', files });
  const restored = join(unzip(zip.path, join(scratch, 'restored')), 'many');
  if (!isDeepStrictEqual(digestTree(restored), digestTree(folder))) {
    throw new Error('The ZIP differs from the folder.');
  }
  await page.close();
  await rm(large.path);

  const results = [...up, ...down.results, ...drop, ...zip.results];
  const longest = results.flatMap(({ name, value }) => (name === 'longest-task' ? value : []));
  return { results, ratios: { longestTaskVs100Ms: Math.max(...longest) / 100 } };
}

async function watch(
  drive: DrivePage,
  parameters: Result['parameters'],
  start: () => Promise<void> | undefined,
): Promise<Result[]> {
  const { page } = drive;
  const durations = await page.evaluateHandle(() => {
    const seen: number[] = [];
    const observer = new PerformanceObserver((list) => {
      seen.push(...list.getEntries().map(({ duration }) => duration));
    });
    observer.observe({ type: 'longtask' });
    return seen;
  });
  const startedAt = performance.now();
  await start();
  await page.waitForFunction(
    () => document.querySelector('.transfer:is([data-phase=done], [data-phase=failed])'),
    undefined,
    { polling: 100, timeout: 0 },
  );
  const seconds = (performance.now() - startedAt) / 1000;
  await page.waitForTimeout(AFTERMATH_MS);
  const longest = Math.max(LEAST_REPORTED_MS, ...(await durations.jsonValue()));
  await drive.finish();
  return [
    { name: 'longest-task', parameters, value: longest, unit: 'ms', spread: 0 },
    { name: 'transfer-time', parameters, value: seconds, unit: 's', spread: 0 },
  ];
}
